//! Moves the sizes on loops, as in `vector(128)`, to their `parallel` construct, where GCC wants them.

use super::{Context, regions, schedule};
use crate::directive::{Clause, Level, Name};
use crate::model::{Attributes, Expr, ExprKind, Procedure};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    regions::replace(&mut procedure.body, &mut |mut region, _| {
        let mut sizes = Vec::new();
        region.blocks[0].walk_mut(&mut |stmt| {
            for clause in stmt.directive.iter_mut().flat_map(|directive| &mut directive.clauses) {
                let Some(level) = Level::PARALLEL.into_iter().find(|level| level.clause() == clause.name) else { continue };
                let is_size = |argument: &mut Expr| !matches!(&argument.kind, ExprKind::Keyword(word) if word == "static");
                let found = clause.arguments.extract_if(.., is_size).filter_map(|mut size| match &size.kind {
                    ExprKind::Keyword(word) if word == "dim" => None,
                    ExprKind::Keyword(_) => size.operands.pop(),
                    _ => Some(size),
                });
                sizes.extend(found.map(|size| Clause::new(level.size_clause(), [size])));
            }
        });
        let (declared, used) = (region.declared(), region.variables());
        let inner = region.blocks[0]
            .sole()
            .and_then(|sole| sole.directive.clone());
        let calls_lanes = schedule::coarsest_called(context.unit, &region) != Level::Seq;
        let directive = region.own_mut();
        // One directive cannot both map a variable and make it private.
        if let Some(inner) = inner.filter(|inner| {
            directive.is_combined
                && inner
                    .listed(Name::Private)
                    .any(|symbol| directive.names(symbol))
        }) {
            directive.is_combined = false;
            for symbol in inner
                .listed(Name::Reduction)
                .filter(|&symbol| !directive.names(symbol))
                .collect::<Vec<_>>()
            {
                directive.add(Name::Copy, Expr::variable(symbol));
            }
        }
        for size in sizes
            .into_iter()
            .filter(|size| !size.arguments[0].reads_any(&declared))
        {
            if !directive.has(size.name) && directive.kind != crate::directive::Kind::Serial {
                directive.clauses.push(size);
            }
        }
        // GCC compiles a routine for its default of 32 lanes, and does not always hold the caller to that.
        if calls_lanes {
            let is_long = |size: &Expr| size.as_integer().is_none_or(|lanes| lanes > 32);
            let length = (directive.clauses.iter_mut()).filter(|it| it.name == Name::VectorLength);
            for size in length.flat_map(|clause| &mut clause.arguments) {
                if is_long(size) && !size.has_effects() {
                    *size = Expr::integer(32);
                }
            }
        }
        // Gangs in several dimensions are as many in one.
        for clause in directive
            .clauses
            .iter_mut()
            .filter(|clause| clause.name == Name::NumGangs)
        {
            let product = clause
                .arguments
                .drain(..)
                .reduce(|one, other| one.apply(crate::model::Operator::Multiply, other));
            clause.arguments.extend(product);
        }
        if directive.defaults_to("none") {
            let is_new = |&&symbol: &&_| {
                context.unit.has(symbol, Attributes::GENERATED)
                    && context.unit.is_scalar(symbol)
                    && !declared.contains(&symbol)
            };
            for &symbol in used.iter().filter(is_new) {
                if !directive.names(symbol) && !context.unit.has(symbol, Attributes::LAST_VALUE) {
                    directive.add(Name::Firstprivate, Expr::variable(symbol));
                }
            }
        }
        region
    });
}
