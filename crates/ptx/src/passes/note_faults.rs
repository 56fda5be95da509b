//! Notes the faults of GCC's that no pass can mend, so that the runtime can avoid or report them.

use cranelift_entity::EntitySet;

use crate::analysis::idioms::{LITERAL, is_shuffle_down};
use crate::context::Context;
use crate::facts::Fault;
use crate::ir::{Function, Linkage, Module, Op, Opcode, Operand, Type};

/// Runs the pass, which changes nothing.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    context.facts.needs_no_data = needs_no_data(&context.module, function);
    context.facts.fault = match reduces_wide_integers(function) {
        true => Some(Fault::WideReduction),
        false => (function.instructions()).find_map(|each| context.fault_of(each.callee()?)),
    };
    if context.facts.fault.is_some() {
        context.decline("it cannot run, as GCC passes 32 of a reduction's 128 bits between lanes");
    }
    false
}

/// Whether a kernel can reach none of the program's data: through its array, a variable or a routine.
fn needs_no_data(module: &Module, kernel: &Function) -> bool {
    let Some(array) = module.array_of(kernel) else {
        return false;
    };
    let is_of_program = |source: &Operand| match *source {
        Operand::Symbol(symbol) => match module.variable(symbol) {
            Some(_) => !module.name(symbol).starts_with(LITERAL),
            None => module.symbols[symbol].linkage != Linkage::Extern,
        },
        _ => false,
    };
    let mut copies = vec![array];
    for each in kernel.instructions() {
        let reads_array = each.reads().any(|it| copies.contains(&it));
        if reads_array && each.op() == Op::Mov && copies.len() == 1 {
            copies.push(each.results[0]);
        } else if reads_array || each.sources.iter().any(is_of_program) {
            return false;
        }
    }
    true
}

/// A value of any narrower type is combined in its own width, so only there is a shuffled word widened to 64 bits.
fn reduces_wide_integers(function: &Function) -> bool {
    let mut shuffled = EntitySet::new();
    function.instructions().any(|each| {
        let source = each.sources.first().and_then(|it| it.register());
        let is_shuffled = source.is_some_and(|it| shuffled.contains(it));
        if is_shuffle_down(each) || each.op() == Op::Mov && is_shuffled {
            shuffled.insert(each.results[0]);
        }
        is_shuffled && each.opcode == Opcode::convert(Type::U64, Type::U32)
    })
}
