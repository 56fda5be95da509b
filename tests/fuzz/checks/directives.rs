//! Any directives over one arena, from GCC's arrays through the runtime to an emulated device.
//!
//! Each is carried out or refused. None writes host bytes that it does not copy out, a construct's
//! data is present inside it, and nothing outlives its constructs or the device.

use std::ffi::c_void;
use std::sync::LazyLock;
use std::{env, ptr};

use acc_rs::abi::gcc::clauses::{DirectiveKind, Items};
use acc_rs::address::{HostAddr, HostRange};
use acc_rs::backend::Cpu;
use acc_rs::ids::{DeviceKind, DeviceType, Geometry, QueueId};
use acc_rs::image::Region;
use acc_rs::observe::Construct;
use acc_rs::runtime::clause::{Clause, IfAbsent, PerClause};
use acc_rs::runtime::compute::{self, Compute};
use acc_rs::runtime::data::{self, Directive, Lifetime};
use acc_rs::runtime::selection;
use acc_rs::runtime::waits::Waits;
use arbitrary::{Result, Unstructured};

const ARENA_SIZE: usize = 4096;
/// Items start at multiples of this, in the arena's first half, so that they often meet.
const STEP: usize = 8;
const SIZES: [usize; 10] = [0, 1, 2, 8, 8, 16, 64, 1024, 1025, 2048];
/// The kinds that name data, pointers, structures and values, the commonest twice.
const KINDS: [u8; 22] = [
    0x00, 0x01, 0x01, 0x02, 0x03, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x0b, 0x0c, 0x0d, 0x0f, 0x17,
    0x1c, 0x1d, 0x50, 0x51, 0x82, 0xd1,
];

static ARENA: LazyLock<HostRange> = LazyLock::new(|| {
    // SAFETY: nothing in this program reads the environment but `std::env`, which takes a lock.
    unsafe { env::set_var("ACC_RS_EMULATE", "1") };
    Cpu::host().allocate_range(ARENA_SIZE).unwrap()
});

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Compute,
    BeginRegion,
    EndRegion,
    Enter,
    Exit,
    Update,
}

fn contents() -> Vec<u8> {
    let mut bytes = vec![0; ARENA_SIZE];
    ARENA.read(&mut bytes);
    bytes
}

fn address(input: &mut Unstructured<'_>) -> Result<HostAddr> {
    let offset = input.int_in_range(0..=255)? >> input.int_in_range(0..=5)?;
    Ok(ARENA.start() + offset * STEP)
}

fn clauses(
    input: &mut Unstructured<'_>,
    context: DirectiveKind,
) -> Result<Option<PerClause<Clause>>> {
    let (mut addresses, mut sizes, mut kinds) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..input.int_in_range(1..=6)? {
        let is_null = input.ratio(1, 32)?;
        addresses.push(if is_null {
            ptr::null_mut()
        } else {
            address(input)?.as_ptr()
        });
        sizes.push(*input.choose(&SIZES)?);
        kinds.push(u16::from_le_bytes([
            *input.choose(&KINDS)?,
            input.int_in_range(0..=10)?,
        ]));
    }
    // SAFETY: each item lies in the arena, which is never freed.
    let items = unsafe { Items::new(&addresses, &sizes, &kinds) };
    let mut clauses = PerClause::new();
    Ok(items.decode(context, &mut clauses).ok().map(|()| clauses))
}

fn carry_out(step: Step, clauses: &[Clause], queue: QueueId) -> acc_rs::error::Result {
    extern "C" fn do_nothing(_: *mut c_void) {}
    let waits = &Waits::none();
    let directive = Directive {
        clauses,
        queue,
        waits,
    };
    match step {
        // SAFETY: the region does not touch its arguments.
        Step::Compute => unsafe {
            compute::run(
                &Compute {
                    region: Region::new(do_nothing),
                    host_arguments: HostAddr::NULL,
                    geometry: Geometry::default(),
                    queue,
                    waits,
                    stays_on_host: false,
                },
                |list| {
                    list.extend_from_slice(clauses);
                    Ok(())
                },
            )
        },
        Step::BeginRegion => data::begin_region(Construct::Data, clauses),
        Step::EndRegion => data::end_region(),
        Step::Enter => data::enter_data(directive, Lifetime::Dynamic).map(drop),
        Step::Exit => data::exit_data(directive, Lifetime::Dynamic),
        Step::Update => data::update(directive, data::Origin::Directive),
    }
}

/// Carries out directives until one is refused, as that ends a program, and says whether none was.
fn run_program(input: &mut Unstructured<'_>, open_regions: &mut usize) -> Result<bool> {
    use Step::{BeginRegion, EndRegion, Enter, Exit, Update};
    let mut expected: Vec<_> = contents().into_iter().map(Some).collect();
    let mut has_entered = false;
    for _ in 0..input.int_in_range(1..=8)? {
        let step = *input.choose(&[Step::Compute, BeginRegion, EndRegion, Enter, Exit, Update])?;
        let queue = *input.choose(&[QueueId::Sync, QueueId::Numbered(1)])?;
        let context = if step == Update {
            DirectiveKind::Update
        } else {
            DirectiveKind::Mapping
        };
        let Some(clauses) = clauses(input, context)? else {
            continue;
        };
        let items = clauses.iter().filter_map(|clause| match clause {
            Clause::Data(data) => Some(data),
            _ => None,
        });
        for item in items.clone().filter(|item| item.copy_out || step == Update) {
            expected[item.host.start() - ARENA.start()..][..item.host.len()].fill(None);
        }
        let outcome = carry_out(step, &clauses, queue);
        let mut pairs = contents().into_iter().zip(&expected);
        let changed = pairs.position(|(byte, was)| was.is_some_and(|was| was != byte));
        assert_eq!(changed, None, "a byte changed that is not copied out");
        if outcome.is_err() {
            return Ok(false);
        }
        if matches!(step, BeginRegion | Enter) {
            for item in items.filter(|item| item.if_absent != IfAbsent::Skip) {
                assert!(data::is_present(item.host).unwrap(), "{clauses:x?}");
            }
        }
        has_entered |= step == Enter;
        *open_regions += usize::from(step == BeginRegion);
        *open_regions = open_regions.saturating_sub(usize::from(step == EndRegion));
    }
    if *open_regions == 0 && !has_entered {
        for offset in (0..ARENA_SIZE / 2).step_by(STEP) {
            assert!(!data::is_present(ARENA.part(offset, 1)).unwrap());
        }
    }
    Ok(true)
}

/// Says whether every directive was carried out.
pub fn check(bytes: &[u8]) -> Result<bool> {
    // Every word is a pointer into the arena, so that there is something to attach.
    for offset in (0..ARENA_SIZE).step_by(STEP) {
        let target = ARENA.start() + offset * 5 % 512;
        ARENA.part(offset, STEP).write(&target.0.to_ne_bytes());
    }
    let device = selection::current().unwrap();
    assert_eq!(device.id.kind, DeviceKind::Emulated);
    let mut open_regions = 0;
    let outcome = run_program(&mut Unstructured::new(bytes), &mut open_regions);
    for _ in 0..open_regions {
        // A refusal may have left the region's data in any state.
        let ended = data::end_region();
        assert!(ended.is_ok() || outcome != Ok(true), "{ended:?}");
    }
    selection::shut_down(DeviceType::Nvidia).unwrap();
    let memory = device.description().unwrap().memory;
    assert_eq!(device.free_memory().unwrap(), memory);
    outcome
}
