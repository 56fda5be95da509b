//! What PTX's computing instructions give, written from the manual and not from the optimiser.

use acc_ptx::syntax::{Kind, Opcode, Type, low_bits, sign_extend};

/// An opcode, taken apart once.
pub struct Decoded<'a> {
    pub name: &'a str,
    /// The last modifier that is not a type: the comparison, the half of a product, the atomic operation.
    pub modifier: &'a str,
    pub to: Type,
    pub from: Type,
}

impl<'a> Decoded<'a> {
    pub fn new(opcode: Opcode<'a>) -> Self {
        let word = Type {
            kind: Kind::Unsigned,
            bits: 64,
        };
        Self {
            name: opcode.name(),
            modifier: opcode.modifiers().last().copied().unwrap_or(""),
            to: opcode.types().next().unwrap_or(word),
            from: opcode.source_type().unwrap_or(word),
        }
    }
}

/// The integer that a register holds as `of`.
pub fn integer(bits: u64, of: Type) -> i128 {
    match of.kind {
        Kind::Signed => sign_extend(bits, of.bits).into(),
        _ => (bits & low_bits(of.bits)).into(),
    }
}

fn float(bits: u64, of: Type) -> f64 {
    if of.bits == 32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    }
}

fn float_bits(value: f64, of: Type) -> u64 {
    if of.bits == 32 {
        (value as f32).to_bits().into()
    } else {
        value.to_bits()
    }
}

fn compare<T: PartialOrd>(relation: &str, left: T, right: T) -> bool {
    let Some(order) = left.partial_cmp(&right) else {
        return relation.ends_with('u') || relation == "nan";
    };
    match relation.trim_end_matches('u') {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" | "lo" => order.is_lt(),
        "le" | "ls" => order.is_le(),
        "gt" | "hi" => order.is_gt(),
        "ge" | "hs" => order.is_ge(),
        other => other == "num",
    }
}

/// The result of the instruction `name`, which an atomic instruction names in its modifier.
pub fn compute(name: &str, opcode: &Decoded, [a, b, c]: [u64; 3]) -> u64 {
    let (to, from) = (opcode.to, opcode.from);
    let is_float = from.kind == Kind::Float;
    match name {
        "mov" | "cvta" => a,
        "selp" => {
            if c & 1 == 1 {
                a
            } else {
                b
            }
        }
        "setp" | "set" => {
            let holds = match is_float {
                true => compare(opcode.modifier, float(a, from), float(b, from)),
                false => compare(opcode.modifier, integer(a, from), integer(b, from)),
            };
            u64::from(holds) * if name == "set" { u64::MAX } else { 1 }
        }
        "cvt" if to.kind == Kind::Float => float_bits(
            if is_float {
                float(a, from)
            } else {
                integer(a, from) as f64
            },
            to,
        ),
        _ if is_float => float_bits(
            compute_float(name, [a, b, c].map(|bits| float(bits, from))),
            to,
        ),
        _ => {
            let (x, y) = (integer(a, from), integer(b, from));
            let product = x.wrapping_mul(y);
            let value = match (name, opcode.modifier) {
                ("mul", "wide") => return product as u64,
                ("mad", "wide") => return (product as u64).wrapping_add(c),
                ("mul", "hi") => product >> from.bits,
                ("mul", _) => product,
                ("mad", _) => product.wrapping_add(c.into()),
                ("cvt", _) => x,
                ("add", _) => x + y,
                ("vadd", _) => x + y + i128::from(c),
                ("vsub", _) => x - y + i128::from(c),
                ("sub", _) => x - y,
                ("div", _) => x / y,
                ("rem", _) => x % y,
                ("neg", _) => -x,
                ("not", _) => !x,
                ("and", _) => x & y,
                ("or", _) => x | y,
                ("xor", _) => x ^ y,
                ("min", _) => x.min(y),
                ("max", _) => x.max(y),
                ("shl", _) => x << (b as u32).min(64),
                ("shr", _) => x >> (b as u32).min(64),
                ("popc", _) => x.count_ones().into(),
                ("bfind", _) => x.ilog2().into(),
                _ => panic!("no integer instruction {name}"),
            };
            integer(value as u64, to) as u64
        }
    }
}

fn compute_float(name: &str, [x, y, z]: [f64; 3]) -> f64 {
    match name {
        "add" => x + y,
        "sub" => x - y,
        "mul" => x * y,
        "fma" => x.mul_add(y, z),
        "neg" => -x,
        "abs" => x.abs(),
        // A number beats NaN, and +0 is above -0.
        "min" | "max" if x.is_nan() => y,
        "min" | "max" if y.is_nan() => x,
        "min" => std::cmp::min_by(x, y, f64::total_cmp),
        "max" => std::cmp::max_by(x, y, f64::total_cmp),
        _ => panic!("no floating-point instruction {name}"),
    }
}
