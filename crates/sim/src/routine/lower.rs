//! Turns a function of the IR into steps. An instruction that is not known fails only if it is run.

use acc_ptx::ir::{
    Block, Function, Instruction, Local, Modifier, Op, Operand, ParameterType, Register, Space,
    Special, Terminator,
};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::steps::{Access, Action, Barrier, Collective, Control, Parameter, Pc, Routine, Step};
use super::{bit_fields, guesses, order};
use crate::arithmetic::atomic::Update;
use crate::arithmetic::{self, Compute, Operands};
use crate::fault::Cause;
use crate::lanes::{Slot, Source, WARP};
use crate::memory::window;
use crate::object::Object;
use crate::site::Site;

/// The most temporary registers that one instruction needs.
const TEMPORARIES: Slot = 10;
/// In GCC's marks, the bit for a loop over lanes.
const VECTOR_LEVEL: u64 = 4;

type Sources = SmallVec<[Source; 4]>;

struct Lowering<'a> {
    object: &'a Object,
    routine: Routine,
    constants: FxHashMap<u64, u32>,
    /// What holds the address of each variable.
    locals: FxHashMap<Local, Source>,
    guesses: FxHashSet<Register>,
    bit_fields: FxHashSet<Register>,
    carry: Slot,
    next_temporary: Slot,
    guard: Option<(Source, bool)>,
    site: Site,
}

fn slot(register: Register) -> Slot {
    register.index() as Slot
}

/// Lowers a function of `object`.
pub fn lower(object: &Object, function: &Function) -> Routine {
    // The function's own registers come first, then one for each variable, then the machine's.
    let stack_top = (function.registers.len() + function.locals.len()) as Slot;
    let mut lowering = Lowering {
        object,
        routine: Routine {
            name: object.module.name(function.symbol).to_owned(),
            steps: Vec::new(),
            constants: Vec::new(),
            registers: (stack_top + 2 + TEMPORARIES) as usize,
            parameters: Vec::new(),
            result: function.result.map(slot),
            stack_top,
            is_library: object.is_library,
            tells_gangs_apart: false,
        },
        constants: FxHashMap::default(),
        locals: FxHashMap::default(),
        guesses: guesses::registers(&object.module, function),
        bit_fields: bit_fields::registers(function),
        carry: stack_top + 1,
        next_temporary: 0,
        guard: None,
        site: Site::default(),
    };
    lowering.parameters(function);
    lowering.frame(function);
    lowering.blocks(function);
    lowering.routine
}

impl Lowering<'_> {
    fn emit(&mut self, action: Action) {
        let (guard, site) = (self.guard, self.site);
        self.routine.steps.push(Step {
            action,
            guard,
            site,
        });
    }

    fn control(&mut self, control: Control) {
        self.emit(Action::Control(control));
    }

    fn compute(&mut self, compute: Option<Compute>) -> Option<()> {
        self.emit(Action::Compute(compute?));
        Some(())
    }

    fn copy(&mut self, to: Slot, from: Source) -> Option<()> {
        self.compute(Operands { to, from: &[from] }.map(|[a]| a))
    }

    fn unknown(&mut self, what: String) {
        self.control(Control::Fail(Box::new(Cause::Unknown(what))));
    }

    fn constant(&mut self, value: u64) -> Source {
        let rows = &mut self.routine.constants;
        Source::Constant(*self.constants.entry(value).or_insert_with(|| {
            rows.push([value; WARP]);
            rows.len() as u32 - 1
        }))
    }

    fn temporary(&mut self) -> Option<Slot> {
        self.next_temporary += 1;
        (self.next_temporary <= TEMPORARIES).then_some(self.carry + self.next_temporary)
    }

    fn parameters(&mut self, function: &Function) {
        let signature = self.object.module.signature(function.symbol);
        let types = signature.iter().flat_map(|each| &each.parameters);
        let mut end = 0usize;
        for (&place, &ty) in function.parameters.iter().zip(types) {
            let (align, bytes) = match ty {
                ParameterType::Scalar(ty) => (ty.bytes(), ty.bytes() as usize),
                ParameterType::Bytes { align, size } => (align, size as usize),
            };
            let offset = end.next_multiple_of(align.max(1) as usize);
            end = offset + bytes;
            if let Operand::Local(local) = place {
                let address = self.constant(offset as u64);
                self.locals.insert(local, address);
            }
            let slot = place.register().map(slot);
            self.routine.parameters.push(Parameter {
                slot,
                offset,
                bytes,
            });
        }
    }

    fn frame(&mut self, function: &Function) {
        for (local, variable) in &function.locals {
            if variable.space == Space::Local {
                let to = (function.registers.len() + local.index()) as Slot;
                let bytes = self.constant(variable.bytes());
                self.emit(Action::Reserve(to, bytes, variable.align));
                self.locals.insert(local, Source::Register(to));
            }
        }
    }

    fn blocks(&mut self, function: &Function) {
        let mut starts: SecondaryMap<Block, Pc> = SecondaryMap::new();
        for block in order::blocks(function) {
            starts[block] = self.routine.steps.len() as Pc;
            for instruction in &function.blocks[block].instructions {
                self.site = self.site_of(instruction).unwrap_or_default();
                let guard = instruction.guard;
                self.guard =
                    guard.map(|each| (Source::Register(slot(each.register)), each.runs_on));
                self.next_temporary = 0;
                if self.instruction(instruction).is_none() {
                    self.unknown(format!("`{}` is not known", instruction.opcode));
                }
            }
            self.guard = None;
            // Until all blocks have their place, a target is a block's index.
            let index = |block: Block| block.index() as Pc;
            self.emit(match function.blocks[block].terminator {
                Terminator::Jump(to) => Action::Jump(index(to)),
                Terminator::Branch {
                    guard,
                    taken,
                    otherwise,
                    ..
                } => {
                    let (yes, no) = if guard.runs_on {
                        (taken, otherwise)
                    } else {
                        (otherwise, taken)
                    };
                    Action::Branch(
                        Source::Register(slot(guard.register)),
                        index(yes),
                        index(no),
                    )
                }
                Terminator::Return => Action::Control(Control::Return),
                Terminator::Unreachable => Action::Control(Control::Fail(Box::new(Cause::Trap))),
            });
        }
        let start = |index: Pc| starts[Block::new(index as usize)];
        for step in &mut self.routine.steps {
            match &mut step.action {
                Action::Jump(to) => *to = start(*to),
                Action::Branch(_, yes, no) => (*yes, *no) = (start(*yes), start(*no)),
                _ => {}
            }
        }
    }

    fn site_of(&self, instruction: &Instruction) -> Option<Site> {
        let location = instruction.location.filter(|_| !self.object.is_library)?;
        let file = self
            .object
            .module
            .files
            .keys()
            .position(|&key| key == location.file)?;
        Some(Site {
            file: (self.object.first_file + file).try_into().ok()?,
            column: location.column.try_into().unwrap_or(0),
            line: location.line,
        })
    }

    fn source(&mut self, operand: Operand) -> Option<Source> {
        Some(match operand {
            Operand::Register(register) => Source::Register(slot(register)),
            Operand::Immediate(value) => self.constant(value),
            Operand::Symbol(symbol) => self.constant(self.object.address(symbol)),
            Operand::Local(local) => *self.locals.get(&local)?,
            Operand::Not(register) => {
                let (to, from) = (self.temporary()?, &[Source::Register(slot(register))]);
                self.compute(Operands { to, from }.map(|[a]| !a))?;
                Source::Register(to)
            }
            Operand::Special(special) => {
                let to = self.temporary()?;
                self.special(to, special);
                Source::Register(to)
            }
        })
    }

    fn special(&mut self, to: Slot, special: Special) {
        self.routine.tells_gangs_apart |= special == Special::CtaidX;
        self.emit(Action::Special(to, special));
    }

    fn instruction(&mut self, instruction: &Instruction) -> Option<()> {
        let opcode = instruction.opcode;
        let to = instruction.results.first().map(|&each| slot(each));
        if let (Op::Mov, &[Operand::Special(special)]) = (opcode.op, &*instruction.sources) {
            self.special(to?, special);
            return Some(());
        }
        let from = instruction.sources.iter().map(|&each| self.source(each));
        let from: Sources = from.collect::<Option<_>>()?;
        let operands = to.map(|to| Operands { to, from: &from });
        let offset = i64::from(instruction.offset).cast_unsigned();
        let stack_top = self.routine.stack_top;
        match opcode.op {
            Op::Mov if offset != 0 => {
                self.compute(operands?.map(move |[a]| a.wrapping_add(offset)))?
            }
            Op::Cvta => {
                let base = window::base(opcode.space);
                let base = if opcode.has(Modifier::To) {
                    base.wrapping_neg()
                } else {
                    base
                };
                let added = base.wrapping_add(offset);
                self.compute(operands?.map(move |[a]| a.wrapping_add(added)))?;
            }
            Op::Isspacep => {
                self.compute(operands?.map(move |[a]| (window::space(a) == opcode.space).into()))?
            }
            Op::Ld | Op::St | Op::Atom | Op::Red => self.access(instruction, &from)?,
            Op::Forked | Op::Joining | Op::Join => {
                if matches!(instruction.sources[..], [Operand::Immediate(levels)] if levels & VECTOR_LEVEL != 0)
                {
                    self.control(Control::Together(Collective::Meet, None));
                }
            }
            // Every access takes effect at once or, in a frozen round, before the gang's next atomic one.
            Op::Fork | Op::Membar | Op::Fence | Op::Prefetch => {}
            Op::Bar | Op::Barrier if opcode.has(Modifier::Warp) => {
                self.control(Control::Together(Collective::Meet, Some(from[0])));
            }
            Op::Bar | Op::Barrier => self.barrier(instruction, &from)?,
            Op::Shfl => {
                let shuffle = Collective::Shuffle {
                    mode: modifier_among(instruction, Modifier::Up, Modifier::Idx)?,
                    to: to?,
                    in_range: instruction.results.get(1).map(|&each| slot(each)),
                    from: *from.first_chunk()?,
                };
                self.control(Control::Together(shuffle, from.get(3).copied()));
            }
            Op::Vote => {
                let mode = modifier_among(instruction, Modifier::All, Modifier::Ballot)?;
                // One with no mask asks the lanes that happen to be here.
                let members = match from.get(1) {
                    Some(&members) => members,
                    None => {
                        let active = self.temporary()?;
                        self.emit(Action::ActiveMask(active));
                        Source::Register(active)
                    }
                };
                self.control(Control::Together(
                    Collective::Vote(mode, to?, from[0]),
                    Some(members),
                ));
            }
            Op::Activemask => self.emit(Action::ActiveMask(to?)),
            Op::Nanosleep => self.control(Control::Sleep),
            Op::Call => self.control(Control::Call(from[0], from[1..].into(), to)),
            Op::Alloca => {
                let align = match instruction.sources.get(1) {
                    Some(&Operand::Immediate(align)) => align as u32,
                    _ => 8,
                };
                self.emit(Action::Reserve(to?, from[0], align));
            }
            Op::Stacksave => self.copy(to?, Source::Register(stack_top))?,
            Op::Stackrestore => self.copy(stack_top, from[0])?,
            Op::Trap | Op::Brkpt => self.control(Control::Fail(Box::new(Cause::Trap))),
            Op::Exit => self.control(Control::Exit),
            _ => self.arithmetic(instruction, from)?,
        }
        Some(())
    }

    fn arithmetic(&mut self, instruction: &Instruction, mut from: Sources) -> Option<()> {
        let opcode = instruction.opcode;
        if matches!(opcode.op, Op::Addc | Op::Subc | Op::Madc) {
            from.push(Source::Register(self.carry));
        }
        let mut results: SmallVec<[Slot; 4]> =
            instruction.results.iter().map(|&each| slot(each)).collect();
        results.extend(opcode.has(Modifier::Cc).then_some(self.carry));
        // A result may be a source of the next one.
        if results.len() > 1 {
            for source in &mut from {
                *source = self.kept_from(*source, &results)?;
            }
        }
        for (position, &to) in results.iter().enumerate() {
            let operands = Operands { to, from: &from };
            self.compute(arithmetic::compute(
                opcode,
                position,
                results.len(),
                operands,
            ))?;
        }
        Some(())
    }

    /// `source`, or a copy of it if it is among `results`.
    fn kept_from(&mut self, source: Source, results: &[Slot]) -> Option<Source> {
        if !matches!(source, Source::Register(slot) if results.contains(&slot)) {
            return Some(source);
        }
        let copy = self.temporary()?;
        self.copy(copy, source)?;
        Some(Source::Register(copy))
    }

    fn access(&mut self, instruction: &Instruction, from: &[Source]) -> Option<()> {
        let opcode = instruction.opcode;
        let results: SmallVec<[Slot; 4]> =
            instruction.results.iter().map(|&each| slot(each)).collect();
        let orders = [
            Modifier::Volatile,
            Modifier::Relaxed,
            Modifier::Acquire,
            Modifier::Release,
            Modifier::Cv,
        ];
        let is_update = matches!(opcode.op, Op::Atom | Op::Red);
        let is_volatile = is_update || orders.iter().any(|&each| opcode.has(each));
        let is_atomic = is_volatile
            || instruction
                .results
                .iter()
                .any(|each| self.guesses.contains(each))
            || guesses::is_atomic_routine(&self.routine.name);
        let bytes = opcode.ty.bytes() as u8;
        let mut access = Access {
            base: self.kept_from(
                from[0],
                results.split_last().map_or(&[], |(_, early)| early),
            )?,
            offset: window::base(opcode.space).wrapping_add_signed(instruction.offset.into()),
            bytes,
            align: instruction.bytes() as u8,
            is_volatile,
            is_atomic,
            keeps_bits: instruction
                .results
                .iter()
                .any(|each| self.bit_fields.contains(each)),
        };
        if is_update {
            let operands = [from[1], *from.last()?];
            self.emit(Action::Atomic(
                access,
                Update::of(opcode)?,
                operands,
                results.first().copied(),
            ));
            return Some(());
        }
        let sign = u64::from(opcode.ty.kind() == acc_ptx::ir::Kind::Signed) << (8 * bytes - 1);
        for element in 0..instruction.elements() {
            self.emit(match opcode.op {
                Op::Ld => Action::Load(access, results[element], sign),
                _ => Action::Store(access, from[1 + element]),
            });
            (access.offset, access.align) = (access.offset.wrapping_add(bytes.into()), bytes);
        }
        Some(())
    }

    fn barrier(&mut self, instruction: &Instruction, from: &[Source]) -> Option<()> {
        let (from, reduction) = match instruction.results.first() {
            Some(&to) => {
                let (&predicate, rest) = from.split_last()?;
                let mode = modifier_among(instruction, Modifier::And, Modifier::Popc)?;
                (rest, Some((mode, slot(to), predicate)))
            }
            None => (from, None),
        };
        self.control(Control::Barrier(Barrier {
            number: *from.first()?,
            threads: from.get(1).copied(),
            only_arrives: instruction.opcode.has(Modifier::Arrive),
            reduction,
        }));
        Some(())
    }
}

fn modifier_among(instruction: &Instruction, first: Modifier, last: Modifier) -> Option<Modifier> {
    let mut modifiers = instruction.opcode.modifiers.iter();
    modifiers.find(|each| (first..=last).contains(each))
}
