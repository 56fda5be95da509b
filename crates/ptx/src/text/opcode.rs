//! Reads and writes opcodes such as `atom.global.cas.b32`.

use std::fmt;

use crate::ir::{Comparison, Modifier, Op, Opcode, Rounding, Space, Type};

/// An opcode, and the number of elements that `.v2` or `.v4` gives it.
pub fn parse(word: &str) -> Option<(Opcode, usize)> {
    let mut parts = word.split('.');
    let op = Op::named(parts.next()?)?;
    let (mut opcode, mut elements, mut types) = (Opcode::new(op, Type::B32), 1, 0);
    let compares = matches!(op, Op::Setp | Op::Set);
    for part in parts {
        let part = match part {
            "lo" if compares => "lt",
            "ls" if compares => "le",
            "hi" if compares => "gt",
            "hs" if compares => "ge",
            other => other,
        };
        if let Some(ty) = Type::named(part) {
            opcode.to = if types == 0 { ty } else { opcode.to };
            (opcode.ty, types) = (ty, types + 1);
        } else if let Some(modifier) = Modifier::named(part) {
            opcode = opcode.with(modifier);
        } else if let Some(comparison) = Comparison::named(part) {
            opcode.comparison = Some(comparison);
        } else if let Some(rounding) = Rounding::named(part) {
            opcode.rounding = Some(rounding);
        } else if let Some(space) = Space::named(part) {
            opcode.space = space;
        } else {
            elements = [("v2", 2), ("v4", 4)]
                .iter()
                .find(|(name, _)| *name == part)?
                .1;
        }
    }
    let is_text = !matches!(op, Op::Pack | Op::Unpack) && !opcode.is_mark();
    let fits = elements == 1 || matches!(op, Op::Ld | Op::St | Op::Mov);
    (is_text && fits && types == type_count(opcode) && compares == opcode.comparison.is_some())
        .then_some((opcode, elements))
}

fn type_count(opcode: Opcode) -> usize {
    match opcode.op {
        Op::Cvt | Op::Set => 2,
        Op::Call | Op::Trap | Op::Exit | Op::Brkpt | Op::Isspacep | Op::Prefetch => 0,
        _ if opcode.is_synchronisation() || opcode.is_mark() => 0,
        _ => 1,
    }
}

/// Appends an opcode that moves this many elements.
pub fn write(out: &mut String, opcode: Opcode, elements: usize) {
    out.push_str(match opcode.op {
        Op::Pack | Op::Unpack => "mov",
        op => op.name(),
    });
    let mut part = |name| out.extend([".", name]);
    let before_space = |modifier: &Modifier| *modifier <= Modifier::Sys;
    for modifier in opcode.modifiers.iter().take_while(before_space) {
        part(modifier.name());
    }
    let space = (opcode.space != Space::Generic).then(|| opcode.space.name());
    let middle = [
        space,
        opcode.comparison.map(Comparison::name),
        opcode.rounding.map(Rounding::name),
    ];
    middle.into_iter().flatten().for_each(&mut part);
    for modifier in opcode.modifiers.iter().skip_while(before_space) {
        part(modifier.name());
    }
    match elements {
        2 => part("v2"),
        4 => part("v4"),
        _ => {}
    }
    for ty in &[opcode.to, opcode.ty][2 - type_count(opcode)..] {
        part(ty.name());
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        write(&mut text, *self, 1);
        formatter.write_str(&text)
    }
}
