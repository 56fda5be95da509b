//! Writes the instructions that take the place of an update's.

use std::collections::BTreeMap;

use super::plan::{FLOAT_SUM, Plan, Role};
use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{
    Comparison, Function, Guard, Instruction, Kind, Modifier, Op, Opcode, Operand, Register, Space,
    Symbol, Type, Variable,
};
use crate::reduction::combiner;
use crate::reduction::operator::{Operator, Reduction, Update};

const ATOMIC_SUM: &str = "__acc_rs_inline_atomic_add_f32";
const ATOMIC_SUM_TEXT: &str = include_str!("../../../../../kernels/atomic_sum.ptx");

/// Carries out a plan, unless the code that it calls cannot be had.
pub fn apply(context: &mut Context, function: &mut Function, plan: &Plan, sm: u32) -> Option<()> {
    context.raise_target();
    let (mut combiners, mut atomic_sum) = (BTreeMap::new(), None);
    for &(role, Update { reduction, .. }) in plan.changes.values() {
        if matches!(role, Role::Attempt | Role::Release) {
            let text = || combiner::text(reduction, sm);
            let symbol = context.import_text(&combiner::name(reduction), text)?;
            combiners.insert(reduction, symbol);
        } else if role == Role::AtomicAttempt && reduction == FLOAT_SUM {
            atomic_sum = Some(context.import_text(ATOMIC_SUM, || ATOMIC_SUM_TEXT.into())?);
        }
    }
    let has_sections = plan
        .changes
        .values()
        .any(|(role, _)| *role == Role::Acquire);
    let stage = has_sections.then(|| Stage {
        value: Operand::Local(
            function
                .locals
                .push(Variable::of_bytes(Space::Local, 16, 16)),
        ),
        to: function.add_register(Type::U64),
    });
    edit::rewrite(function, |builder, site, instruction| {
        let Some(&(role, update)) = plan.changes.get(&site) else {
            return builder.keep(instruction);
        };
        let combiner = || combiners[&update.reduction];
        match (role, stage) {
            (Role::Attempt, _) => attempt(builder, &instruction, update, |builder, to, word| {
                let word_type = integer(Kind::Unsigned, builder.bits(word));
                let low = builder.value(Opcode::convert(Type::U64, word_type), &[word.into()]);
                let high = builder.value(Opcode::new(Op::Mov, Type::B64), &[Operand::Immediate(0)]);
                combine(builder, combiner(), update, [to, low, high]);
            }),
            (Role::DirectAttempt, _) => {
                attempt(builder, &instruction, update, |builder, to, word| {
                    let to_global = Opcode::new(Op::Cvta, Type::U64).with(Modifier::To);
                    let to = builder.value(to_global.in_space(Space::Global), &[to.into()]);
                    let opcode = native(update.reduction).in_space(Space::Global);
                    builder.emit(opcode, &[], &[to.into(), word.into()]);
                })
            }
            (Role::AtomicAttempt, _) => attempt(
                builder,
                &instruction,
                update,
                |builder, to, word| match atomic_sum.filter(|_| update.reduction == FLOAT_SUM) {
                    Some(sum) => call(builder, sum, &[to, word]),
                    None => builder.emit(native(update.reduction), &[], &[to.into(), word.into()]),
                },
            ),
            (Role::Guess, _) => builder.copy(
                instruction.results[0],
                Operand::Immediate(update.identity() as u64),
            ),
            (Role::Acquire, Some(stage)) => stage.open(builder, &instruction, update),
            (Role::Access(offset), Some(stage)) => stage.access(builder, &instruction, offset),
            (Role::Release, Some(stage)) => stage.close(builder, &instruction, update, combiner()),
            _ => {}
        }
    });
    Some(())
}

fn integer(kind: Kind, bits: u32) -> Type {
    Type::new(kind, bits).unwrap_or(Type::U64)
}

fn native(
    Reduction {
        operator,
        kind,
        bits,
    }: Reduction,
) -> Opcode {
    let ty = integer(kind, bits);
    let (modifier, ty) = match operator {
        Operator::Min => (Modifier::Min, ty),
        Operator::Max => (Modifier::Max, ty),
        Operator::And => (Modifier::And, ty.untyped()),
        Operator::Or => (Modifier::Or, ty.untyped()),
        Operator::Xor => (Modifier::Xor, ty.untyped()),
        _ => (Modifier::Add, ty),
    };
    Opcode::new(Op::Red, ty).with(modifier)
}

fn plus(builder: &mut Builder, address: Register, bytes: i64) -> Register {
    let sources = [address.into(), Operand::Immediate(bytes.cast_unsigned())];
    builder.value(Opcode::new(Op::Add, Type::S64), &sources)
}

/// The generic address that lies `back` bytes before the one that `access` uses.
fn address(builder: &mut Builder, access: &Instruction, back: i32) -> Register {
    let opcode = match access.opcode.space {
        Space::Generic => Opcode::new(Op::Mov, Type::U64),
        space => Opcode::new(Op::Cvta, Type::U64).in_space(space),
    };
    let base = builder.value(opcode, &access.sources[..1]);
    plus(builder, base, i64::from(access.offset) - i64::from(back))
}

fn call(builder: &mut Builder, function: Symbol, arguments: &[Register]) {
    let arguments = arguments.iter().map(|&each| Operand::from(each));
    let sources = Vec::from_iter([Operand::Symbol(function)].into_iter().chain(arguments));
    builder.emit(Opcode::new(Op::Call, Type::B32), &[], &sources);
}

/// Hands a value to the combiner, whole or half by half.
fn combine(
    builder: &mut Builder,
    combiner: Symbol,
    update: Update,
    [to, low, high]: [Register; 3],
) {
    call(builder, combiner, &[to, low, high]);
    if update.parts == 2 {
        let bits = update.reduction.bits;
        let second = match bits {
            32 => builder.value(
                Opcode::new(Op::Shr, Type::B64),
                &[low.into(), Operand::Immediate(32)],
            ),
            _ => high,
        };
        let to = plus(builder, to, (bits / 8).into());
        call(builder, combiner, &[to, second, high]);
    }
}

/// A compare-and-swap that answers as if memory held the identity, and commits what it would store.
fn attempt(
    builder: &mut Builder,
    cas: &Instruction,
    update: Update,
    commit: impl FnOnce(&mut Builder, Register, Register),
) {
    let (ty, identity) = (
        cas.opcode.ty.untyped(),
        Operand::Immediate(update.identity() as u64),
    );
    let to = address(builder, cas, 0);
    let [guess, new] = [1, 2].map(|at| builder.value(Opcode::new(Op::Mov, ty), &[cas.sources[at]]));
    let register = builder.value(
        Opcode::compare(Comparison::Eq, ty),
        &[guess.into(), identity],
    );
    builder.guard = Some(Guard {
        register,
        runs_on: true,
    });
    commit(builder, to, new);
    builder.guard = None;
    builder.copy(cas.results[0], identity);
}

/// The private accumulator on which a locked section works, and which its end combines into the real one.
#[derive(Clone, Copy)]
struct Stage {
    value: Operand,
    to: Register,
}

impl Stage {
    /// The type and number of the words of an accumulator.
    fn words(update: Update) -> (Type, i32) {
        match update.reduction.bits {
            bits @ ..64 => (integer(Kind::Unsigned, bits), 1),
            _ => (Type::U64, 2),
        }
    }

    fn open(self, builder: &mut Builder, acquire: &Instruction, update: Update) {
        builder.copy(acquire.results[0], Operand::Immediate(0));
        let (ty, count) = Self::words(update);
        for word in 0..count {
            let identity = Operand::Immediate((update.identity() >> (64 * word)) as u64);
            let opcode = Opcode::new(Op::St, ty).in_space(Space::Local);
            builder.emit_at(opcode, &[], &[self.value, identity], 8 * word);
        }
    }

    fn access(self, builder: &mut Builder, access: &Instruction, offset: i32) {
        if access.op() == Op::St {
            let to = address(builder, access, offset);
            builder.copy(self.to, to.into());
        }
        let opcode = Opcode::new(access.op(), access.opcode.ty).in_space(Space::Local);
        builder.emit_at(
            opcode,
            &access.results,
            &[&[self.value], access.values()].concat(),
            offset,
        );
    }

    fn close(self, builder: &mut Builder, release: &Instruction, update: Update, combiner: Symbol) {
        let (ty, count) = Self::words(update);
        let [low, high] = [0, 1].map(|word| {
            let register = builder.register(Type::B64);
            if word < count {
                let opcode = Opcode::new(Op::Ld, ty).in_space(Space::Local);
                builder.emit_at(opcode, &[register], &[self.value], 8 * word);
            } else {
                builder.copy(register, Operand::Immediate(0));
            }
            register
        });
        combine(builder, combiner, update, [self.to, low, high]);
        builder.copy(release.results[0], Operand::Immediate(1));
    }
}
