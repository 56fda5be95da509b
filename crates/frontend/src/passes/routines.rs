//! Has GCC compile for the device each procedure of the file that device code calls, with the C constants that it reads.

use super::Context;
use super::callables::OnDevice;
use crate::directive::{Clause, Directive, Kind, Level, Name};
use crate::model::{Attributes, Block, Expr, ProcedureKind, Program, Stmt, Variables};
use crate::source::Span;

fn at(offset: usize, stmt: Stmt) -> Block {
    Block {
        span: Span::at(offset),
        ..vec![stmt].into()
    }
}

pub fn run(context: &mut Context<'_>, program: &mut Program, on_device: &OnDevice) {
    let unit = &mut *context.unit;

    for &index in &on_device.procedures {
        let procedure = &mut program.procedures[index];
        let is_new = !unit.routines.contains_key(&procedure.name);
        if is_new || unit.unmarked_routines.contains(&procedure.name) {
            let mut level = unit
                .routines
                .get(&procedure.name)
                .copied()
                .unwrap_or(Level::Seq);
            procedure.body.walk(&mut |stmt| {
                level = stmt
                    .directive
                    .iter()
                    .flat_map(|own| own.levels())
                    .fold(level, Level::min)
            });
            if procedure.kind == ProcedureKind::Main || procedure.body.any(&Stmt::is_compute) {
                continue;
            }
            unit.routines.insert(procedure.name.clone(), level);
            unit.unmarked_routines.insert(procedure.name.clone());
            let place = Span::at(procedure.declared_at.last().map_or(
                procedure.body.span.start.saturating_sub(1),
                |&(offset, _)| offset,
            ));
            let directive = |offset| {
                Directive::new(
                    Kind::Routine,
                    [Clause::new(level.clause(), [])],
                    Span::at(offset),
                )
            };
            context.messages.report(
                place,
                format!(
                    "implied: routine {} for `{}`",
                    <&str>::from(level.clause()),
                    procedure.name
                ),
            );
            if unit.is_fortran() {
                let end = procedure.body.specification_length();
                procedure
                    .body
                    .stmts
                    .insert(end, Stmt::standalone(directive(place.start)));
            }
            // A function that is defined in its class can have no directive, so it is inlined into its callers.
            let mark = |&(offset, is_in_class): &(usize, bool)| match is_in_class {
                true => at(
                    offset,
                    Stmt::verbatim(
                        "__attribute__((__always_inline__))",
                        vec![],
                        Span::at(offset),
                    ),
                ),
                false => at(offset, Stmt::standalone(directive(offset))),
            };
            let places = procedure.declared_at.iter();
            let places = places.filter(|(_, is_in_class)| on_device.marks_methods || !is_in_class);
            context.additions.extend(places.map(mark));
        }
        let used: Variables = procedure
            .body
            .stmts
            .iter()
            .flat_map(Stmt::variables)
            .collect();
        for &symbol in used
            .iter()
            .filter(|_| !unit.is_fortran() && procedure.kind != ProcedureKind::Internal)
            .collect::<Vec<_>>()
        {
            let entity = &mut unit.symbols[symbol];
            let is_table = entity
                .attributes
                .contains(Attributes::STATIC | Attributes::READ_ONLY | Attributes::AT_FILE_SCOPE)
                && entity.of.scalar().is_arithmetic();
            let is_folded =
                entity.attributes.contains(Attributes::CONSTANT) && entity.of.is_scalar();
            if is_table
                && !is_folded
                && !entity.attributes.intersects(
                    Attributes::DECLARED | Attributes::UNNAMEABLE | Attributes::OVERLAID,
                )
            {
                entity.attributes.insert(Attributes::DECLARED);
                let declare = Directive::new(
                    Kind::Declare,
                    [Clause::new(Name::Copyin, [Expr::variable(symbol)])],
                    Span::at(procedure.end - 1),
                );
                context
                    .additions
                    .push(at(procedure.end, Stmt::standalone(declare)));
            }
        }
    }
}
