//! Runs straight code on symbolic values, so that two pieces can be shown to do the same.

use rustc_hash::FxHashMap;

use crate::ir::{Instruction, Op, Opcode, Operand, Register, Type, low_bits};

/// An unknown, by its number among the [`Terms`], plus a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    /// The unknown, unless the value is a constant.
    pub term: Option<usize>,
    /// The constant.
    pub plus: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    /// What an operand is at the start.
    Initial(Operand),
    /// One result of an operation.
    Computed(Opcode, Vec<Value>, usize),
    /// One result of an effect, which its place among the effects tells from others.
    Given(usize, usize),
}

/// The unknowns of the runs that are to be compared.
#[derive(Default)]
pub struct Terms(FxHashMap<Term, usize>);

impl Terms {
    fn value(&mut self, term: Term, plus: u64) -> Value {
        let next = self.0.len();
        let term = Some(*self.0.entry(term).or_insert(next));
        Value { term, plus }
    }
}

/// What some instructions have done.
#[derive(Clone, Default)]
pub struct Run {
    registers: FxHashMap<Register, Value>,
    /// Each instruction that is more than arithmetic, with what it was given.
    pub effects: Vec<(Opcode, Vec<Value>)>,
}

impl Run {
    /// The registers that it has set.
    pub fn written(&self) -> impl Iterator<Item = Register> {
        self.registers.keys().copied()
    }

    /// What an operand is now.
    pub fn value(&self, terms: &mut Terms, operand: Operand) -> Value {
        match (
            operand,
            operand.register().and_then(|it| self.registers.get(&it)),
        ) {
            (_, Some(&known)) => known,
            (Operand::Immediate(plus), _) => Value { term: None, plus },
            _ => terms.value(Term::Initial(operand), 0),
        }
    }

    /// Goes on with more instructions, if it [can run](can_run) each.
    pub fn pass(&mut self, terms: &mut Terms, instructions: &[Instruction]) -> Option<()> {
        for each in instructions {
            can_run(each).then_some(())?;
            let mut sources = Vec::from_iter(each.sources.iter().map(|&it| self.value(terms, it)));
            if let Some(first) = sources.first_mut() {
                first.plus = first.plus.wrapping_add_signed(each.offset.into());
            }
            for (position, &result) in each.results.iter().enumerate() {
                let value = match each.opcode.is_pure() {
                    true => computed(terms, each.opcode, &sources, position),
                    false => terms.value(Term::Given(self.effects.len(), position), 0),
                };
                self.registers.insert(result, value);
            }
            if !each.opcode.is_pure() {
                self.effects.push((each.opcode, sources));
            }
        }
        Some(())
    }
}

/// Whether an instruction has no guard, and reads neither a negated operand nor a special register.
pub fn can_run(instruction: &Instruction) -> bool {
    let is_odd = |it: &Operand| matches!(it, Operand::Not(_) | Operand::Special(_));
    instruction.guard.is_none() && !instruction.sources.iter().any(is_odd)
}

/// GCC moves constants among the sums of an unrolled loop, so they are kept apart from the unknowns.
fn computed(terms: &mut Terms, opcode: Opcode, sources: &[Value], position: usize) -> Value {
    let is_plain = opcode == Opcode::new(opcode.op, opcode.ty);
    match (opcode.op, opcode.ty, sources) {
        (Op::Mov, _, &[value]) if is_plain => value,
        (Op::Add, Type::U32 | Type::U64, &[left, right]) if is_plain => {
            let plus = left.plus.wrapping_add(right.plus) & low_bits(opcode.ty.bits());
            let mut unknowns = [left, right].map(|it| Value { plus: 0, ..it });
            unknowns.sort();
            match unknowns.map(|it| it.term) {
                [None, term] => Value { term, plus },
                _ => terms.value(Term::Computed(opcode, unknowns.into(), 0), plus),
            }
        }
        _ => terms.value(Term::Computed(opcode, sources.into(), position), 0),
    }
}
