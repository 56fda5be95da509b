//! Keeps lanes out of a loop that reduces an integer of 128 bits.
//!
//! GCC passes only 32 of those bits from lane to lane. Gangs and workers pass them all, and a loop
//! that is right on some levels is right on fewer.

use super::Context;
use crate::directive::{Clause, Kind, Name};
use crate::model::{Procedure, Type};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    procedure.body.walk_mut(&mut |stmt| {
        let Some(own) = (stmt.directive.as_deref_mut()).filter(|own| own.kind == Kind::Loop) else {
            return;
        };
        let wide = (own.listed(Name::Reduction))
            .find(|&symbol| *context.unit.symbols[symbol].of.scalar() == Type::Integer(16));
        let is_open = own.levels().is_empty() && !own.has(Name::Seq);
        let Some(wide) = wide.filter(|_| is_open || own.has(Name::Vector)) else {
            return;
        };
        own.take(|name| name == Name::Vector);
        if own.levels().is_empty() {
            own.take(|name| matches!(name, Name::Auto | Name::Independent));
            own.clauses.insert(0, Clause::new(Name::Seq, []));
        }
        let name = context.unit.shown_name(wide);
        context.messages.report(
            stmt.span,
            format!("no vector lanes, as GCC cannot reduce the 128 bits of `{name}` across them"),
        );
    });
}
