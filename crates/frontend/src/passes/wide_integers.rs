//! Keeps lanes out of a loop that would pass an integer of 128 bits from lane to lane.
//!
//! GCC passes only 32 of those bits in a reduction, and can crash on a value from before the loop.
//! Gangs and workers pass them all, and a loop that is right on some levels is right on fewer.

use super::{Context, collapse, regions};
use crate::Language;
use crate::directive::{Clause, Directive, Kind, Name};
use crate::model::{Block, Expr, Procedure, Stmt, SymbolId, Type, Variables};

/// Where only GCC knows a type, this stops the build, with the name as its message, under every standard.
const REFUSAL: &str = "enum { acc_rs_is_wide = SAME(__typeof__({}), __int128_t) || SAME(__typeof__({}), __uint128_t) }; \
    struct acc_rs_check { int cannot_reduce_128_bits_unless_the_type_is_written_out : acc_rs_is_wide ? -1 : 2; };";

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    if !procedure.body.any(&Stmt::is_compute) {
        return in_device_code(context, &mut procedure.body);
    }
    regions::replace(&mut procedure.body, &mut |mut region, _| {
        in_device_code(context, &mut region.blocks[0]);
        region
    });
}

fn may_have_lanes(own: &Directive) -> bool {
    let is_open = own.levels().is_empty() && !own.has(Name::Seq);
    own.kind == Kind::Loop && (is_open || own.has(Name::Vector))
}

fn in_device_code(context: &mut Context<'_>, code: &mut Block) {
    let used = code.stmts.iter().flat_map(Stmt::variables);
    let wide: Variables = used
        .filter(|&symbol| context.unit.symbols[symbol].of == Type::Integer(16))
        .collect();
    code.walk_mut(&mut |stmt| {
        if !stmt.directive.as_deref().is_some_and(may_have_lanes) {
            return;
        }
        let reduced = Vec::from_iter(stmt.own().listed(Name::Reduction));
        let type_of = |symbol: SymbolId| context.unit.symbols[symbol].of.scalar().clone();
        let mut own = stmt.declared();
        own.extend(stmt.own().listed(Name::Private));
        let passed = (reduced.iter().copied())
            .find(|&symbol| type_of(symbol) == Type::Integer(16))
            .or_else(|| wide.iter().copied().find(|symbol| !own.contains(symbol)));
        if let Some(symbol) = passed {
            drop_lanes(stmt.own_mut());
            let name = context.unit.shown_name(symbol);
            let text =
                format!("no lanes, as GCC cannot pass the 128 bits of `{name}` between them");
            return context.messages.report(stmt.span, text);
        }
        for symbol in reduced {
            if matches!(type_of(symbol), Type::Generic | Type::Unknown) {
                refuse_if_wide(stmt, symbol, context.unit.language);
            }
        }
    });
}

fn drop_lanes(own: &mut Directive) {
    own.take(|name| name == Name::Vector);
    if own.levels().is_empty() {
        own.take(|name| matches!(name, Name::Auto | Name::Independent));
        own.clauses.insert(0, Clause::new(Name::Seq, []));
    }
}

fn refuse_if_wide(stmt: &mut Stmt, symbol: SymbolId, language: Language) {
    let same = match language {
        Language::C => "__builtin_types_compatible_p",
        Language::Cxx => "__is_same_as",
        _ => return,
    };
    let (place, depth) = (stmt.span, stmt.own().depth());
    if stmt.as_loop().is_some_and(|it| it.nest().count() >= depth) {
        let check = Stmt::verbatim(
            REFUSAL.replace("SAME", same),
            vec![Expr::variable(symbol); 2],
            place,
        );
        let body = &mut collapse::body_at(stmt, depth).stmts;
        body.push(Stmt::scope(vec![], vec![check], place));
    }
}
