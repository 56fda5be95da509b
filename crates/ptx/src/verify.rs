//! Checks that IR is well formed. The parser gives only such IR, and each pass must leave it so.

use std::ops::RangeInclusive;

use crate::ir::{
    Function, Instruction, Modifier, Module, Op, Opcode, Operand, ParameterType, Register,
    Terminator, Type,
};

/// What is wrong, in words.
pub type Fault = String;

/// Checks a function of `module`.
pub fn function(module: &Module, function: &Function) -> Result<(), Fault> {
    let signature = module.signature(function.symbol);
    let signature = signature.ok_or("a variable has a body")?;
    if signature.parameters.len() != function.parameters.len()
        || signature.result.is_some() != function.result.is_some()
    {
        return Err("a body does not match its signature".into());
    }
    if function.blocks.is_empty() {
        return Err("a body has no block".into());
    }
    for (block, data) in &function.blocks {
        for each in &data.instructions {
            instruction(module, function, each).map_err(|fault| format!("{block}: {fault}"))?;
        }
        let is_target = |to| function.blocks.is_valid(to) && to != Function::ENTRY;
        let guard = data.terminator.guard();
        let stops =
            |last: &Instruction| matches!(last.op(), Op::Trap | Op::Exit) && last.guard.is_none();
        if !data.terminator.successors().all(is_target)
            || guard.is_some_and(|guard| width(function, guard.register) != Some(1))
            || data.terminator == Terminator::Unreachable
                && !data.instructions.last().is_some_and(stops)
        {
            return Err(format!("{block} ends wrongly"));
        }
    }
    Ok(())
}

/// Checks the number and the widths of an instruction's operands.
pub fn instruction(
    module: &Module,
    function: &Function,
    instruction: &Instruction,
) -> Result<(), Fault> {
    let (opcode, results, sources) = (
        instruction.opcode,
        &instruction.results,
        &instruction.sources,
    );
    let (result_counts, source_counts) = operand_counts(opcode);
    if !result_counts.contains(&results.len()) || !source_counts.contains(&sources.len()) {
        return Err(format!("`{opcode}` has the wrong number of operands"));
    }
    let fits = |register, ty: Type, parts: usize| {
        width(function, register).is_some_and(|bits| match opcode.op {
            Op::Call => true,
            Op::Ld | Op::St | Op::Cvt => bits >= ty.bits(),
            Op::Bar | Op::Barrier => bits == 1 || bits == 32,
            Op::Pack | Op::Unpack => bits as usize * parts == ty.bits() as usize,
            _ => bits == ty.bits(),
        })
    };
    let result_fits = |(at, &each)| fits(each, opcode.result_type(at), results.len());
    let source_fits = |(at, each): (usize, &Operand)| match *each {
        Operand::Register(register) => fits(register, opcode.source_type(at), sources.len()),
        Operand::Not(register) => width(function, register) == Some(1),
        Operand::Symbol(symbol) => module.symbols.is_valid(symbol),
        Operand::Local(local) => function.locals.is_valid(local),
        Operand::Immediate(_) | Operand::Special(_) => true,
    };
    let takes_offset = opcode.has_address()
        || matches!(opcode.op, Op::Mov | Op::Cvta)
            && matches!(sources[0], Operand::Symbol(_) | Operand::Local(_));
    let is_right = results.iter().enumerate().all(result_fits)
        && sources.iter().enumerate().all(source_fits)
        && instruction
            .guard
            .is_none_or(|guard| width(function, guard.register) == Some(1))
        && (takes_offset || instruction.offset == 0)
        && (opcode.op != Op::Call || matches_callee(module, function, instruction));
    if is_right {
        return Ok(());
    }
    Err(format!("an operand of `{opcode}` has the wrong type"))
}

fn width(function: &Function, register: Register) -> Option<u32> {
    function.registers.get(register).map(|data| data.ty.bits())
}

fn matches_callee(module: &Module, function: &Function, call: &Instruction) -> bool {
    let mut arguments = call.sources[1..]
        .iter()
        .map(|each| width(function, each.register()?));
    let Some(callee) = call.callee() else {
        return arguments.all(|bits| bits.is_some());
    };
    module.signature(callee).is_some_and(|signature| {
        let parameters = signature.parameters.iter().map(|each| match each {
            ParameterType::Scalar(ty) => Some(ty.bits()),
            ParameterType::Bytes { .. } => Some(0),
        });
        let result = call.results.first().and_then(|&each| width(function, each));
        arguments.eq(parameters) && result == signature.result.map(Type::bits)
    })
}

/// How many results and how many sources an instruction may have.
fn operand_counts(opcode: Opcode) -> (RangeInclusive<usize>, RangeInclusive<usize>) {
    use Op::*;
    let one_if = |is_so: bool| usize::from(is_so);
    let exactly = |count| count..=count;
    let combines = [Modifier::And, Modifier::Or, Modifier::Xor]
        .iter()
        .any(|&each| opcode.has(each));
    let sources = match opcode.op {
        Pack => return (1..=1, 2..=4),
        Unpack => return (2..=4, 1..=1),
        Ld => return (1..=4, 1..=1),
        St => return (0..=0, 2..=5),
        Red => return (0..=0, 2..=2),
        Call => return (0..=1, 1..=usize::MAX),
        Setp => return (1..=2, exactly(2 + one_if(combines))),
        Shfl => return (1..=2, exactly(3 + one_if(opcode.has(Modifier::Sync)))),
        Bar | Barrier => return (exactly(one_if(opcode.has(Modifier::Red))), 1..=3),
        Membar | Fence | Trap | Exit | Brkpt => return (0..=0, 0..=0),
        Prefetch | Nanosleep | Stackrestore | Fork | Forked | Joining | Join => {
            return (0..=0, 1..=1);
        }
        Alloca => return (1..=1, 1..=2),
        Activemask | Stacksave => 0,
        Mov | Cvt | Cvta | Isspacep | Neg | Abs | Rcp | Sqrt | Rsqrt | Sin | Cos | Lg2 | Ex2
        | Tanh | Not | Cnot | Popc | Clz | Brev | Bfind | Testp => 1,
        Add | Sub | Mul | Addc | Subc | Div | Rem | Min | Max | Copysign | And | Or | Xor | Shl
        | Shr => 2,
        Mad | Madc | Fma | Shf | Prmt | Bfe | Selp => 3,
        Bfi => 4,
        Set => 2 + one_if(combines),
        Atom => 2 + one_if(opcode.has(Modifier::Cas)),
        Vote => 1 + one_if(opcode.has(Modifier::Sync)),
    };
    (1..=1, exactly(sources))
}
