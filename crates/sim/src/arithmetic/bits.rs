//! Logic, shifts and fields of bits.

use acc_ptx::ir::{Modifier, Op, Opcode, low_bits};

use super::operands::{Compute, Operands, Width};

pub fn compute(opcode: Opcode, operands: Operands<'_>) -> Option<Compute> {
    let (width, bits) = (Width::of(opcode.ty), opcode.ty.bits());
    let mask = width.mask;
    match opcode.op {
        Op::Not => operands.map(|[a]| !a),
        Op::Cnot => operands.map(move |[a]| (a & mask == 0).into()),
        Op::And => operands.map(|[a, b]| a & b),
        Op::Or => operands.map(|[a, b]| a | b),
        Op::Xor => operands.map(|[a, b]| a ^ b),
        Op::Shl => operands.map(|[a, b]| a.unbounded_shl(b as u32)),
        Op::Shr if width.sign == 0 => {
            operands.map(move |[a, b]| (a & mask).unbounded_shr(b as u32))
        }
        Op::Shr => {
            operands.map(move |[a, b]| width.extend(a).cast_signed().unbounded_shr(b as u32) as u64)
        }
        Op::Shf => {
            let (is_left, clamps) = (opcode.has(Modifier::Left), opcode.has(Modifier::Clamp));
            operands.map(move |[low, high, count]| {
                let count = if clamps {
                    (count as u32).min(32)
                } else {
                    count as u32 % 32
                };
                let both = high << 32 | low & mask;
                if is_left {
                    both << count >> 32
                } else {
                    both >> count
                }
            })
        }
        Op::Prmt => {
            operands.map(move |[low, high, choices]| permute(high << 32 | low & mask, choices))
        }
        Op::Popc => operands.map(move |[a]| (a & mask).count_ones().into()),
        Op::Clz => operands.map(move |[a]| ((a & mask).leading_zeros() - (64 - bits)).into()),
        Op::Brev => operands.map(move |[a]| a.reverse_bits() >> (64 - bits)),
        Op::Bfind => {
            let gives_shift = opcode.has(Modifier::Shiftamt);
            operands.map(move |[a]| {
                let magnitude = if a & width.sign != 0 { !a } else { a } & mask;
                let found = |top| if gives_shift { bits - 1 - top } else { top };
                magnitude.checked_ilog2().map_or(u32::MAX, found).into()
            })
        }
        Op::Bfe => operands.map(move |[a, start, length]| {
            let (start, length) = (u32::from(start as u8), u32::from(length as u8));
            let kept = length.min(bits.saturating_sub(start));
            let field = a.unbounded_shr(start) & low_bits(kept);
            let has_sign = width.sign != 0 && length != 0;
            let is_negative = has_sign && a >> (start + length - 1).min(bits - 1) & 1 != 0;
            if is_negative {
                field | !low_bits(kept)
            } else {
                field
            }
        }),
        Op::Bfi => operands.map(|[field, whole, start, length]| {
            let start = u32::from(start as u8);
            let place = low_bits((length as u8).into()).unbounded_shl(start);
            whole & !place | field.unbounded_shl(start) & place
        }),
        _ => None,
    }
}

/// Each of four digits picks a byte, or with its top bit that byte's sign.
fn permute(bytes: u64, choices: u64) -> u64 {
    (0..4).fold(0, |result, position| {
        let choice = choices >> (4 * position);
        let byte = (bytes >> (8 * (choice & 7))) as u8;
        let byte = if choice & 8 != 0 {
            (byte.cast_signed() >> 7) as u8
        } else {
            byte
        };
        result | u64::from(byte) << (8 * position)
    })
}
