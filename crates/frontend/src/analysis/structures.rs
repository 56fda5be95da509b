//! Finds structures that each iteration of a loop sets before it reads them, member by member.

use super::accesses::{Access, Step, Subscript};
use crate::model::{Attributes, Shape, Type, Unit};

/// The deepest that structures may lie in each other. A union or a pointer cannot make a circle, but damaged source can.
const DEEPEST: usize = 8;

/// Whether `of` is a structure of numbers alone, whose copies therefore share nothing.
pub fn is_plain(unit: &Unit, of: &Type) -> bool {
    matches!(of, Type::Record(_)) && holds_numbers(unit, of, DEEPEST)
}

fn holds_numbers(unit: &Unit, of: &Type, depth: usize) -> bool {
    let shares = Attributes::INDIRECT | Attributes::ALLOCATABLE | Attributes::OVERLAID;
    match of {
        Type::Record(name) => unit.records.get(name).is_some_and(|members| {
            let is_plain = members.iter().all(|member| {
                depth > 0
                    && !member.attributes.intersects(shares)
                    && holds_numbers(unit, &member.of, depth - 1)
            });
            is_plain && !members.is_empty()
        }),
        Type::Array { element, shape, .. } => {
            *shape == Shape::Fixed && holds_numbers(unit, element, depth)
        }
        _ => of.is_arithmetic(),
    }
}

/// Whether `writes`, which come before `read`, are sure to have set all that it reads of a plain structure.
pub fn is_set_before(unit: &Unit, read: &Access, writes: &[&Access]) -> bool {
    let indexes = |access: &Access| Vec::from_iter(access.context.ranges.iter().map(|it| it.index));
    let is_sure = |write: &&&Access| {
        (read.context.conditions).starts_with(&write.context.conditions)
            && indexes(read).starts_with(&indexes(write))
    };
    let sure: Vec<_> = writes
        .iter()
        .filter(is_sure)
        .map(|it| &it.steps[..])
        .collect();
    is_set(unit, &read.steps, &read.of, &sure)
}

fn is_set(unit: &Unit, steps: &[Step], of: &Type, written: &[&[Step]]) -> bool {
    let covers = |have: &Step, need: Option<&Step>| match have {
        Step::Subscript(Subscript::All) => true,
        Step::Subscript(Subscript::At(at)) => at.as_constant().is_some() && Some(have) == need,
        _ => matches!(have, Step::Member(..)) && Some(have) == need,
    };
    let is_within = |whole: &&[Step]| {
        let mut pairs = whole.iter().enumerate();
        pairs.all(|(position, have)| covers(have, steps.get(position)))
    };
    written.iter().any(is_within)
        || matches!(of, Type::Record(name) if unit.records[name].iter().all(|member| {
            let step = Step::Member(member.name.clone(), false);
            is_set(unit, &[steps, &[step]].concat(), &member.of, written)
        }))
}
