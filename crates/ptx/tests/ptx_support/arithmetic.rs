//! What PTX's computing instructions give, written from the manual and not from the optimiser.

use acc_ptx::ir::{Comparison, Kind, Modifier, Op, Opcode, Rounding, Type, low_bits, sign_extend};

/// The integer that a register holds as `of`.
pub fn integer(bits: u64, of: Type) -> i128 {
    match of.kind() {
        Kind::Signed => sign_extend(bits, of.bits()).into(),
        _ => (bits & low_bits(of.bits())).into(),
    }
}

fn float(bits: u64, of: Type) -> f64 {
    if of.bits() == 32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    }
}

fn float_bits(value: f64, of: Type) -> u64 {
    if of.bits() == 32 {
        (value as f32).to_bits().into()
    } else {
        value.to_bits()
    }
}

fn compare<T: PartialOrd>(relation: Comparison, left: T, right: T) -> bool {
    use Comparison::*;
    let Some(order) = left.partial_cmp(&right) else {
        return relation >= Equ && relation != Num;
    };
    match relation {
        Eq | Equ => order.is_eq(),
        Ne | Neu => order.is_ne(),
        Lt | Ltu => order.is_lt(),
        Le | Leu => order.is_le(),
        Gt | Gtu => order.is_gt(),
        Ge | Geu => order.is_ge(),
        Num | Nan => relation == Num,
    }
}

/// The result of an instruction that only computes.
pub fn compute(opcode: Opcode, [a, b, c, d]: [u64; 4]) -> u64 {
    let (to, from) = (opcode.to, opcode.ty);
    match opcode.op {
        Op::Mov | Op::Cvta => a,
        Op::Selp => [b, a][c as usize & 1],
        Op::Pack => a & low_bits(32) | b << 32,
        Op::Setp | Op::Set => {
            let relation = opcode.comparison.unwrap();
            let holds = match from.is_float() {
                true => compare(relation, float(a, from), float(b, from)),
                false => compare(relation, integer(a, from), integer(b, from)),
            };
            let holds = holds && (!opcode.has(Modifier::And) || c & 1 == 1);
            u64::from(holds) * if opcode.op == Op::Set { u64::MAX } else { 1 }
        }
        Op::Cvt if from.is_float() => {
            let value = match (opcode.rounding, float(a, from)) {
                (Some(Rounding::Rzi), value) => value.trunc(),
                (Some(Rounding::Rmi), value) => value.floor(),
                (Some(Rounding::Rpi), value) => value.ceil(),
                (Some(Rounding::Rni), value) => value.round_ties_even(),
                (_, value) => value,
            };
            if to.is_float() {
                float_bits(value, to)
            } else {
                value as i64 as u64
            }
        }
        Op::Cvt if to.is_float() => float_bits(integer(a, from) as f64, to),
        Op::Fma if from == Type::F32 => {
            let [x, y, z] = [a, b, c].map(|bits| f32::from_bits(bits as u32));
            x.mul_add(y, z).to_bits().into()
        }
        op if from.is_float() => float_bits(
            compute_float(op, [a, b, c].map(|bits| float(bits, from))),
            to,
        ),
        op => {
            let (x, y) = (integer(a, from), integer(b, from));
            let product = x.wrapping_mul(y);
            let value = match op {
                Op::Mul if opcode.has(Modifier::Wide) => return product as u64,
                Op::Mad if opcode.has(Modifier::Wide) => return (product as u64).wrapping_add(c),
                Op::Mul if opcode.has(Modifier::Hi) => product >> from.bits(),
                Op::Mul => product,
                Op::Mad => product.wrapping_add(c.into()),
                Op::Cvt => x,
                Op::Add => x + y,
                Op::Sub => x - y,
                Op::Div => x / y,
                Op::Rem => x % y,
                Op::Neg => -x,
                Op::Abs => x.abs(),
                Op::Not => !x,
                Op::And => x & y,
                Op::Or => x | y,
                Op::Xor => x ^ y,
                Op::Min => x.min(y),
                Op::Max => x.max(y),
                Op::Shl => x << (b as u32).min(64),
                Op::Shr => x >> (b as u32).min(64),
                Op::Popc => x.count_ones().into(),
                Op::Bfind => x.ilog2().into(),
                Op::Bfi => (b ^ ((b >> c ^ a) & low_bits(d as u32)) << c).into(),
                _ => panic!("no integer instruction {opcode}"),
            };
            integer(value as u64, to) as u64
        }
    }
}

fn compute_float(op: Op, [x, y, z]: [f64; 3]) -> f64 {
    match op {
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mul => x * y,
        Op::Div => x / y,
        Op::Rcp => 1.0 / x,
        Op::Sqrt => x.sqrt(),
        Op::Fma => x.mul_add(y, z),
        Op::Neg => -x,
        Op::Abs => x.abs(),
        Op::Copysign => y.copysign(x),
        // A number beats NaN, and +0 is above -0.
        Op::Min | Op::Max if x.is_nan() => y,
        Op::Min | Op::Max if y.is_nan() => x,
        Op::Min => std::cmp::min_by(x, y, f64::total_cmp),
        Op::Max => std::cmp::max_by(x, y, f64::total_cmp),
        _ => panic!("no floating-point instruction {op:?}"),
    }
}
