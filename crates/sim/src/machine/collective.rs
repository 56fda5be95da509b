//! Shuffles and votes, once their lanes have come together.

use acc_ptx::ir::Modifier;

use crate::lanes::{Mask, Registers, Source, WARP, each};
use crate::routine::Collective;

pub fn perform(action: &Collective, registers: &mut Registers<'_>, lanes: Mask) {
    match *action {
        Collective::Meet => {}
        Collective::Shuffle {
            mode,
            to,
            in_range,
            from,
        } => {
            let [values, choices, bounds] = from.map(|source| registers.read(source));
            let is_uniform = |source| matches!(source, Source::Constant(_));
            let is_plain =
                is_uniform(from[1]) && is_uniform(from[2]) && bounds[0] == WARP as u64 - 1;
            let (mut taken, mut found, choice) = (*values, 0u64, choices[0] as usize % WARP);
            match mode {
                // GCC's broadcasts and reductions.
                Modifier::Idx if is_plain => (taken, found) = ([values[choice]; WARP], u64::MAX),
                Modifier::Down if is_plain => {
                    taken[..WARP - choice].copy_from_slice(&values[choice..]);
                    found = (Mask::MAX >> choice).into();
                }
                _ => {
                    for lane in each(lanes) {
                        let partner =
                            partner(mode, lane, choices[lane] as usize, bounds[lane] as usize);
                        taken[lane] = values[partner.unwrap_or(lane) % WARP];
                        found |= u64::from(partner.is_some()) << lane;
                    }
                }
            }
            registers.set(to, lanes, |lane| taken[lane]);
            if let Some(in_range) = in_range {
                registers.set(in_range, lanes, |lane| found >> lane);
            }
        }
        Collective::Vote(mode, to, predicate) => {
            let ayes = registers.holds(predicate, lanes);
            let result = match mode {
                Modifier::All => (ayes == lanes).into(),
                Modifier::Any => (ayes != 0).into(),
                Modifier::Uni => (ayes == lanes || ayes == 0).into(),
                _ => ayes.into(),
            };
            registers.set(to, lanes, |_| result);
        }
    }
}

/// The lane that `lane` reads, if that is within its segment of the warp.
#[inline]
fn partner(mode: Modifier, lane: usize, choice: usize, bounds: usize) -> Option<usize> {
    let (choice, segment) = (choice % WARP, (bounds >> 8) % WARP);
    let bound = lane & segment | (bounds % WARP) & !segment;
    let partner = match mode {
        Modifier::Up => return lane.checked_sub(choice).filter(|&partner| partner >= bound),
        Modifier::Down => lane + choice,
        Modifier::Bfly => lane ^ choice,
        _ => lane & segment | choice & !segment,
    };
    (partner <= bound).then_some(partner)
}
