//! What `atom` and `red` leave in memory.

use acc_ptx::ir::{Modifier, Opcode, Type};

use super::float::Float;
use super::operands::Width;

/// An atomic operation on one type.
#[derive(Clone, Copy)]
pub struct Update {
    function: fn(Width, [u64; 3]) -> u64,
    width: Width,
    is_single_sum: bool,
}

impl Update {
    /// The operation of an opcode, if it is known.
    pub fn of(opcode: Opcode) -> Option<Self> {
        let mut operations = opcode.modifiers.iter();
        let operation = operations.find(|each| (Modifier::Cas..=Modifier::Xor).contains(each))?;
        let function: fn(Width, [u64; 3]) -> u64 = match (operation, opcode.ty) {
            (Modifier::Exch, _) => |_, [_, a, _]| a,
            (Modifier::Cas, _) => |width, [old, a, b]| if old == a & width.mask { b } else { old },
            (Modifier::Add, Type::F32) => |_, [old, a, _]| (f32::read(old) + f32::read(a)).bits(),
            (Modifier::Add, Type::F64) => |_, [old, a, _]| (f64::read(old) + f64::read(a)).bits(),
            (_, Type::F16 | Type::F32 | Type::F64) => return None,
            (Modifier::Add, _) => |_, [old, a, _]| old.wrapping_add(a),
            (Modifier::And, _) => |_, [old, a, _]| old & a,
            (Modifier::Or, _) => |_, [old, a, _]| old | a,
            (Modifier::Xor, _) => |_, [old, a, _]| old ^ a,
            (Modifier::Min, _) => |width, [old, a, _]| {
                if width.rank(a) < width.rank(old) {
                    a
                } else {
                    old
                }
            },
            (Modifier::Max, _) => |width, [old, a, _]| {
                if width.rank(a) > width.rank(old) {
                    a
                } else {
                    old
                }
            },
            (Modifier::Inc, _) => {
                |width, [old, a, _]| if old >= a & width.mask { 0 } else { old + 1 }
            }
            (Modifier::Dec, _) => |width, [old, a, _]| {
                if old == 0 || old > a & width.mask {
                    a
                } else {
                    old - 1
                }
            },
            _ => return None,
        };
        Some(Self {
            function,
            width: Width::of(opcode.ty),
            is_single_sum: (operation, opcode.ty) == (Modifier::Add, Type::F32),
        })
    }

    /// The value that follows `old`. In global memory, a sum of `f32` flushes subnormal numbers.
    pub fn apply(self, old: u64, [a, b]: [u64; 2], is_global: bool) -> u64 {
        let flush = |bits| {
            if self.is_single_sum && is_global {
                f32::flush(bits)
            } else {
                bits
            }
        };
        flush((self.function)(self.width, [flush(old), flush(a), b])) & self.width.mask
    }
}
