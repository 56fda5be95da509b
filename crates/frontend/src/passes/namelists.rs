//! Gives a new name to each private copy of a scalar that is in a namelist, as GCC refuses it in such a clause.
//!
//! A copy is a variable of its own, so its name does not matter.

use super::Context;
use super::regions::{self, Prelude};
use crate::directive::Name;
use crate::model::{Attributes, Expr, Procedure, Stmt, Variables};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    let unit = &mut *context.unit;
    regions::replace(&mut procedure.body, &mut |mut region, _| {
        let (mut prelude, place) = (Prelude::default(), region.span);
        region.walk_mut(&mut |stmt| {
            let Some(own) = stmt.directive.as_deref() else {
                return;
            };
            let copied: Variables =
                (own.listed(Name::Firstprivate).filter(|_| stmt.is_compute())).collect();
            let mut listed: Variables = own.listed(Name::Private).chain(copied.clone()).collect();
            let nest = stmt
                .as_loop()
                .into_iter()
                .flat_map(|it| it.nest().take(own.depth()));
            listed.extend(nest.map(|counted| counted.counter.index));
            listed.retain(|&it| unit.has(it, Attributes::IN_NAMELIST) && unit.is_scalar(it));
            for old in listed {
                let new = unit.temporary_like(&Expr::variable(old));
                let [to, from] = [new, old].map(Expr::variable);
                prelude.variables.push(new);
                (prelude.stmts)
                    .extend(copied.contains(&old).then(|| Stmt::assign(to, from, place)));
                stmt.rename(old, new);
            }
        });
        prelude.before([region])
    });
}
