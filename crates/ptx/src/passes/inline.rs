//! Puts the bodies of small functions in the place of their calls.
//!
//! The driver compiles each function alone, so a call costs its arguments, and any variable whose
//! address it takes, a trip through memory. A copy gets registers and variables of its own.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::register_limit;
use crate::analysis::effects::Effects;
use crate::context::Context;
use crate::ir::{
    Block, BlockData, Function, Instruction, Linkage, Local, Op, Opcode, Operand, Register, Space,
    Symbol, Terminator, Type,
};
use crate::library::{INLINE_PREFIX, PREFIX};
use crate::options::Level;

/// A body of this many instructions is no longer than its call.
const TINY: usize = 12;
/// The most instructions and bytes of stack in a body that is copied for speed.
const LARGEST: Cost = Cost {
    instructions: 1000,
    stack: 512,
};
/// The most that one run adds to a function for speed, which bounds the driver's time.
const BUDGET: Cost = Cost {
    instructions: 8000,
    stack: 4096,
};
/// The most instructions that are added so that a kernel can launch at all.
const MOST_OF_NECESSITY: usize = 500_000;
/// The most copies of a function that has more than so many constants of 64 bits.
const MOST_COPIES: usize = 3;
const MOST_CONSTANTS: usize = 24;

#[derive(Clone, Copy, Default)]
struct Cost {
    instructions: usize,
    stack: u64,
}

impl Cost {
    fn plus(self, body: &Function) -> Self {
        let stack = body.locals.values().map(|each| each.bytes());
        Self {
            instructions: self.instructions + body.size() + body.blocks.len(),
            stack: stack.fold(self.stack, u64::saturating_add),
        }
    }

    fn fits(self, limit: Self) -> bool {
        self.instructions <= limit.instructions && self.stack <= limit.stack
    }
}

/// Inlines the program's routines, and the functions of its libraries that name nothing else.
///
/// A kernel that is short of registers takes in every changed routine, since the limit holds only for its own body.
pub fn routines(context: &mut Context, function: &mut Function) -> bool {
    inline(context, function, false)
}

/// Inlines our own device code, apart from combiners, which run once in a thread.
///
/// That comes last, so that other passes know such code by its name.
pub fn own_code(context: &mut Context, function: &mut Function) -> bool {
    inline(context, function, true)
}

fn inline(context: &mut Context, function: &mut Function, is_own: bool) -> bool {
    let (mut spent, mut left) = (Cost::default(), Vec::new());
    let is_crowded = register_limit::is_crowded(context);
    // Otherwise it has a fixed allowance, which a larger frame could overflow.
    let may_grow = context.level == Level::Full && context.has_bounded_stack(function);
    let mut calls = SecondaryMap::<Symbol, usize>::new();
    (function.instructions().filter_map(Instruction::callee)).for_each(|each| calls[each] += 1);
    let is_changed = splice(function, |callee| {
        let name = context.module.name(callee);
        if name.starts_with(PREFIX) != is_own || is_own && !name.starts_with(INLINE_PREFIX) {
            return None;
        }
        let body = body(context, callee)?;
        let (own, total) = (Cost::default().plus(body), spent.plus(body));
        let is_needed =
            is_crowded && context.is_changed(callee) && total.instructions <= MOST_OF_NECESSITY;
        if is_own && !is_needed && calls[callee] > MOST_COPIES && is_rich_in_constants(body) {
            return None;
        }
        let is_small = own.instructions <= TINY || own.fits(LARGEST) && total.fits(BUDGET);
        if is_needed || is_small && may_grow {
            spent = total;
            return Some(body);
        }
        left.extend(may_grow.then_some(callee));
        None
    });
    for callee in left {
        context.decline(format!(
            "`{}` is too large, or is called too often",
            context.module.name(callee)
        ));
    }
    is_changed
}

/// The driver keeps a constant in registers once a loop uses it several times, so fewer threads would fit.
fn is_rich_in_constants(body: &Function) -> bool {
    let of_doubles = body.instructions().filter(|it| it.opcode.ty == Type::F64);
    let is_long = |it: &&Operand| matches!(it, Operand::Immediate(bits) if *bits as u32 != 0);
    of_doubles
        .flat_map(|it| &it.sources)
        .filter(is_long)
        .count()
        > MOST_CONSTANTS
}

/// The body that a call is sure to reach, if a copy of it would do the same.
fn body<'c>(context: &'c Context, callee: Symbol) -> Option<&'c Function> {
    let (declaration, neighbours) = (&context.module.symbols[callee], context.neighbours);
    let body = match declaration.linkage {
        Linkage::Extern => {
            let (module, body) = neighbours.definition(&declaration.name)?;
            let mut sources = body.instructions().flat_map(|each| &each.sources);
            let may_fail = |each: &Instruction| matches!(each.op(), Op::Ld | Op::Trap);
            let fits = module.symbols[body.symbol].item == declaration.item
                && module.version <= context.module.version
                && module.target <= context.module.target
                && !sources.any(|each| matches!(each, Operand::Symbol(_)))
                && !(context.options.keeps_library_calls && body.instructions().any(may_fail))
                && Effects::of_own_code(module, body) == Effects::default();
            fits.then_some(body)?
        }
        Linkage::Weak
            if neighbours
                .definers(&declaration.name)
                .iter()
                .any(|&it| it != context.number) =>
        {
            return None;
        }
        _ => context.body(callee)?,
    };
    let moves_stack = |each: &Instruction| matches!(each.op(), Op::Alloca | Op::Stacksave);
    (body.locals.values().all(|each| each.space == Space::Local)
        && !body.instructions().any(moves_stack))
    .then_some(body)
}

/// Replaces each call for which `choose` gives a body, and says whether there was one.
fn splice<'b>(
    function: &mut Function,
    mut choose: impl FnMut(Symbol) -> Option<&'b Function>,
) -> bool {
    if !function.instructions().any(|each| each.op() == Op::Call) {
        return false;
    }
    let old = std::mem::replace(&mut function.blocks, PrimaryMap::new());
    let (mut starts, mut ends, mut is_changed) =
        (SecondaryMap::<Block, u32>::new(), Vec::new(), false);
    for (block, data) in old {
        let mut open = function.blocks.push(BlockData::default());
        starts[block] = open.as_u32();
        for instruction in data.instructions {
            match instruction.callee().and_then(&mut choose) {
                Some(body) => {
                    open = append(function, open, &instruction, body);
                    is_changed = true;
                }
                None => function.blocks[open].instructions.push(instruction),
            }
        }
        function.blocks[open].terminator = data.terminator;
        ends.push(open);
    }
    for end in ends {
        let terminator = &mut function.blocks[end].terminator;
        terminator.retarget(|block| Block::from_u32(starts[block]));
    }
    is_changed
}

/// Adds a copy of `body` after `open`, the last block, and gives the block in which the caller goes on.
fn append(function: &mut Function, mut open: Block, call: &Instruction, body: &Function) -> Block {
    let before = open;
    if call.guard.is_some() {
        open = function.blocks.push(BlockData::default());
    }
    let (first_register, first_local) = (function.registers.len(), function.locals.len());
    body.registers
        .values()
        .for_each(|&each| _ = function.registers.push(each));
    body.locals
        .values()
        .for_each(|each| _ = function.locals.push(each.clone()));
    let register = |old: Register| Register::new(first_register + old.index());
    let copy = |function: &mut Function, block: Block, to: Register, from: Operand| {
        let opcode = Opcode::new(Op::Mov, function.registers[to].ty.untyped());
        let copy = Instruction::new(opcode, &[to], &[from]);
        function.blocks[block].instructions.push(copy);
    };
    for (parameter, &argument) in body.parameters.iter().zip(&call.sources[1..]) {
        if let Some(parameter) = parameter.register() {
            copy(function, open, register(parameter), argument);
        }
    }

    // Nothing branches to a body's first block, so that joins the open one. A lone block is not left at all.
    let is_straight =
        body.blocks.len() == 1 && body.blocks[Function::ENTRY].terminator == Terminator::Return;
    let after = Block::new(open.index() + body.blocks.len() - usize::from(is_straight));
    for (block, data) in &body.blocks {
        let block = match block {
            Function::ENTRY => open,
            _ => function.blocks.push(BlockData::default()),
        };
        let new = &mut function.blocks[block];
        new.instructions
            .extend(data.instructions.iter().cloned().map(|mut each| {
                each.reads_mut().for_each(|it| *it = register(*it));
                each.results.iter_mut().for_each(|it| *it = register(*it));
                for source in &mut each.sources {
                    if let Operand::Local(local) = source {
                        *local = Local::new(first_local + local.index());
                    }
                }
                each.location = each.location.or(call.location);
                each
            }));
        new.terminator = data.terminator;
        new.terminator
            .retarget(|to| Block::new(open.index() + to.index()));
        match &mut new.terminator {
            Terminator::Branch { guard, .. } => guard.register = register(guard.register),
            Terminator::Return => new.terminator = Terminator::Jump(after),
            _ => {}
        }
    }
    if !is_straight {
        function.blocks.push(BlockData::default());
    }
    if let (Some(&to), Some(from)) = (call.results.first(), body.result) {
        copy(function, after, to, register(from).into());
    }
    let Some(guard) = call.guard else {
        return after;
    };
    let otherwise = function.blocks.push(BlockData::default());
    function.blocks[after].terminator = Terminator::Jump(otherwise);
    function.blocks[before].terminator = Terminator::Branch {
        guard,
        is_uniform: false,
        taken: open,
        otherwise,
    };
    otherwise
}
