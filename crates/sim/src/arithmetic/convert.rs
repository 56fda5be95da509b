//! `cvt`.

use std::cmp::Ordering;

use acc_ptx::ir::{Modifier, Opcode, Rounding, Type};

use super::float::{Float, saturate};
use super::operands::{Compute, Operands, Width};

pub fn compute(opcode: Opcode, operands: Operands<'_>) -> Option<Compute> {
    let (from, to) = (Width::of(opcode.ty), Width::of(opcode.to));
    let (flushes, saturates) = (opcode.has(Modifier::Ftz), opcode.has(Modifier::Sat));
    let (rounding, is_single) = (opcode.rounding, opcode.ty == Type::F32);
    let flush = move |bits| if flushes { f32::flush(bits) } else { bits };
    let limit = move |value| if saturates { saturate(value) } else { value };
    let whole: fn(f64) -> f64 = match rounding {
        Some(Rounding::Rni) => libm::rint,
        Some(Rounding::Rzi) => libm::trunc,
        Some(Rounding::Rmi) => libm::floor,
        Some(Rounding::Rpi) => libm::ceil,
        _ => |value| value,
    };
    let read = move |bits| {
        whole(if is_single {
            f32::read(flush(bits)).into()
        } else {
            f64::read(bits)
        })
    };
    let is_nearest = rounding == Some(Rounding::Rn) && !saturates;
    let fits_i64 = opcode.ty != Type::U64;
    match (opcode.ty, opcode.to) {
        (Type::F16, _) | (_, Type::F16) => None,
        (Type::F32 | Type::F64, Type::F64) => operands.map(move |[a]| limit(read(a)).bits()),
        (Type::F32 | Type::F64, Type::F32) => operands.map(move |[a]| {
            let exact = limit(read(a));
            let nearest = exact as f32;
            let error = f64::from(nearest).partial_cmp(&exact);
            flush(directed(nearest, error.unwrap_or(Ordering::Equal), rounding).bits())
        }),
        (Type::F32 | Type::F64, _) => {
            // The manual gives NaN the top bit alone, unless both types are narrow.
            let bits = opcode.to.bits();
            let of_nan = if is_single && bits < 64 {
                0
            } else {
                to.extend(1 << (bits - 1))
            };
            operands.map(move |[a]| match read(a) {
                value if value.is_nan() => of_nan,
                value if value.abs() < 1e18 => to.clamp((value as i64).into()),
                value => to.clamp(value as i128),
            })
        }
        (_, Type::F64) if is_nearest && fits_i64 => {
            operands.map(move |[a]| (from.extend(a).cast_signed() as f64).bits())
        }
        (_, Type::F32) if is_nearest && fits_i64 => {
            operands.map(move |[a]| (from.extend(a).cast_signed() as f32).bits())
        }
        (_, Type::F64) => operands.map(move |[a]| {
            let (exact, nearest) = (from.exact(a), from.exact(a) as f64);
            limit(directed(nearest, (nearest as i128).cmp(&exact), rounding)).bits()
        }),
        (_, Type::F32) => operands.map(move |[a]| {
            let (exact, nearest) = (from.exact(a), from.exact(a) as f32);
            let rounded = directed(nearest, (nearest as i128).cmp(&exact), rounding);
            (limit(rounded.into()) as f32).bits()
        }),
        _ if saturates => operands.map(move |[a]| to.clamp(from.exact(a))),
        _ => operands.map(move |[a]| to.extend(from.extend(a))),
    }
}

/// The value that `rounding` gives, from the `nearest` and how that compares with the exact one.
fn directed<F: Float>(nearest: F, error: Ordering, rounding: Option<Rounding>) -> F {
    let bits = nearest.bits();
    let is_negative = bits & F::SIGN != 0;
    let wants_larger = match rounding {
        _ if error.is_eq() => return nearest,
        Some(Rounding::Rz) => false,
        Some(Rounding::Rm) => is_negative,
        Some(Rounding::Rp) => !is_negative,
        _ => return nearest,
    };
    let is_larger = error.is_gt() != is_negative;
    F::read(bits + u64::from(wants_larger) - u64::from(is_larger))
}
