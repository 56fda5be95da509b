//! What each instruction computes from its sources, as the PTX manual has it.

pub mod atomic;
mod bits;
mod compare;
mod convert;
mod float;
mod integer;
mod operands;

use acc_ptx::ir::{Op, Opcode, Type, low_bits};

pub use operands::{Compute, Operands};

/// The computation of an instruction's result number `position`, if the instruction is known.
///
/// One that takes a carry has it as its last source, and one that sets it has it as its last result.
pub fn compute(
    opcode: Opcode,
    position: usize,
    results: usize,
    operands: Operands<'_>,
) -> Option<Compute> {
    let bits = opcode.ty.bits();
    match opcode.op {
        Op::Mov => operands.map(|[a]| a),
        Op::Selp => operands.map(|[a, b, p]| if p & 1 != 0 { a } else { b }),
        Op::Pack => {
            let part = bits / operands.from.len() as u32;
            let mask = low_bits(part);
            let join = move |low: u64, high: u64| low & mask | high << part;
            let of_four = || operands.map(move |[a, b, c, d]| join(a, join(b, join(c, d))));
            operands.map(move |[a, b]| join(a, b)).or_else(of_four)
        }
        Op::Unpack => {
            let shift = bits as usize / results * position;
            operands.map(move |[a]| a >> shift)
        }
        Op::Cvt => convert::compute(opcode, operands),
        Op::Setp | Op::Set => compare::compute(opcode, position == 1, operands),
        _ => match opcode.ty {
            Type::F32 => float::compute::<f32>(opcode, operands),
            Type::F64 => float::compute::<f64>(opcode, operands),
            Type::F16 => None,
            _ => bits::compute(opcode, operands)
                .or_else(|| integer::compute(opcode, position == 1, operands)),
        },
    }
}
