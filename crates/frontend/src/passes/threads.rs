//! Moves each directive that is written inside `omp parallel`, where GCC rejects it, into a procedure that the threads call.
//!
//! What each thread has of its own becomes a parameter of the same name, so the moved text stays as it is.

use itertools::Itertools;

use super::Context;
use crate::Language;
use crate::analysis::scalars;
use crate::directive::Kind;
use crate::model::{
    Attributes, Block, Procedure, ProcedureKind, Shape, Stmt, StmtKind, SymbolId, Type, Unit,
    Variables,
};
use crate::write::type_name;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    let unit = &*context.unit;
    let mut outliner = Outliner {
        is_enclosed: unit.is_fortran()
            && procedure.kind == ProcedureKind::Main
            && (unit.symbols.keys()).any(|symbol| unit.has(symbol, Attributes::DECLARED)),
        context,
        procedures: Vec::new(),
    };
    outliner.visit(&mut procedure.body, None);
    let Outliner { procedures, .. } = outliner;
    let Some(place) = procedures.first().map(|first| first.span) else {
        return;
    };
    if procedure.kind == ProcedureKind::Internal {
        context.messages.error(place, "GCC takes no OpenACC directive inside `omp parallel`. Move it to a subroutine that the threads call");
    }
    procedure
        .outlined
        .stmts
        .extend((!procedure.has_contains).then(|| Stmt::verbatim("contains", vec![], place)));
    procedure.outlined.stmts.extend(procedures);
}

struct Outliner<'a, 'b> {
    context: &'a mut Context<'b>,
    /// Whether gfortran puts all of the procedure in a construct for a module's `declare`, and rejects OpenMP there.
    is_enclosed: bool,
    /// For Fortran, the internal procedures so far.
    procedures: Vec<Stmt>,
}

/// The variables that `stmt` and its directives use, and that are declared outside it.
fn free_variables(stmt: &Stmt) -> Variables {
    let mut found = stmt.variables();
    stmt.walk(&mut |inner| {
        let arguments = inner.directive.iter().flat_map(|own| {
            own.clauses
                .iter()
                .flat_map(|clause| &clause.arguments)
                .chain(&own.arguments)
        });
        arguments.for_each(|argument| argument.walk(&mut |part| found.extend(part.as_variable())));
    });
    &found - &stmt.declared()
}

/// The declaration of a dummy argument that takes `symbol` by reference.
fn dummy(unit: &Unit, symbol: SymbolId) -> Option<String> {
    let entity = &unit.symbols[symbol];
    let is_nameable = entity.of.scalar().is_arithmetic()
        || matches!(entity.of.scalar(), Type::Record(name) if !name.is_empty());
    (is_nameable
        && entity.of.shape() != Some(Shape::AssumedSize)
        && !unit.has(symbol, Attributes::POLYMORPHIC))
    .then_some(())?;
    let is_deferred = unit.has(symbol, Attributes::ALLOCATABLE | Attributes::INDIRECT);
    let known = [
        (Attributes::ALLOCATABLE, ", allocatable"),
        (Attributes::INDIRECT, ", pointer"),
        (Attributes::OPTIONAL, ", optional"),
        (Attributes::TARGET, ", target"),
    ];
    let attributes = known
        .iter()
        .filter(|(flag, _)| unit.has(symbol, *flag))
        .map(|(_, word)| word)
        .join("");
    let lower = |extent: &crate::model::Extent| {
        if is_deferred {
            Some(":".to_owned())
        } else {
            Some(format!("{}:", extent.lower.as_ref()?.parse::<i64>().ok()?))
        }
    };
    let bounds: Vec<_> = entity
        .of
        .extents()
        .iter()
        .map(lower)
        .collect::<Option<_>>()?;
    let shape = if bounds.is_empty() {
        String::new()
    } else {
        format!("({})", bounds.join(","))
    };
    Some(format!(
        "{}{attributes} :: {}{shape}",
        type_name(unit, entity.of.scalar()),
        entity.name
    ))
}

impl Outliner<'_, '_> {
    /// `own` is what each thread may have a copy of, if the block is inside `omp parallel`.
    fn visit(&mut self, block: &mut Block, own: Option<&Variables>) {
        for stmt in &mut block.stmts {
            let kind = stmt.directive_kind();
            match own {
                None if self.is_enclosed
                    && stmt.kind == StmtKind::Threads
                    && !stmt.any(&|it| it.directive.is_some()) =>
                {
                    *stmt = self.outline(stmt.take(), &Variables::default());
                }
                _ if kind.is_some_and(Kind::is_openmp) => {
                    if self.is_enclosed {
                        *stmt = self.outline(stmt.take(), own.unwrap_or(&Variables::default()));
                    }
                }
                Some(own)
                    if kind.is_some_and(|kind| kind != Kind::Atomic && kind != Kind::Loop) =>
                {
                    *stmt = self.outline(stmt.take(), own);
                }
                _ if stmt.kind == StmtKind::Threads => {
                    let mut inside = stmt.declared();
                    inside.extend(own.into_iter().flatten());
                    stmt.walk(&mut |inner| {
                        let lists = matches!(inner.kind, StmtKind::Threads | StmtKind::Inert);
                        inside.extend(
                            inner
                                .exprs
                                .iter()
                                .filter(|_| lists)
                                .filter_map(|listed| listed.as_variable()),
                        );
                        inside.extend(inner.as_loop().map(|counted| counted.counter.index));
                    });
                    self.visit(&mut stmt.blocks[0], Some(&inside));
                }
                _ => stmt
                    .blocks
                    .iter_mut()
                    .for_each(|inner| self.visit(inner, own)),
            }
        }
    }

    fn outline(&mut self, stmt: Stmt, own: &Variables) -> Stmt {
        let (name, place) = (self.context.unit.fresh_name(), stmt.span);
        let written = scalars::flow(self.context.facts(), std::slice::from_ref(&stmt)).written;
        let unit = &*self.context.unit;
        let line = |text: String| Stmt::verbatim(text, vec![], place);
        let mut free = free_variables(&stmt);
        free.retain(|&symbol| {
            !unit.has(symbol, Attributes::CONSTANT) && unit.name(symbol) != "this"
        });
        let is_own = |symbol: &SymbolId| own.contains(symbol);
        let mut refuse = |symbol| {
            let text = format!(
                "GCC takes no OpenACC directive inside `omp parallel`, and each thread has its own `{}`. Move the directive to a function that the threads call",
                unit.name(symbol)
            );
            self.context.messages.error(place, text);
        };
        if unit.is_fortran() {
            free.retain(|symbol| {
                is_own(symbol)
                    || (unit.is_scalar(*symbol)
                        && !unit.has(*symbol, Attributes::STATIC | Attributes::ARGUMENT))
            });
            let dummies = free
                .iter()
                .filter_map(|&symbol| {
                    dummy(unit, symbol).or_else(|| {
                        refuse(symbol);
                        None
                    })
                })
                .join("\n");
            let names = free.iter().map(|&symbol| unit.name(symbol)).join(", ");
            let opening = format!("subroutine {name}({names})\n{dummies}");
            self.procedures
                .extend([line(opening), stmt, line("end subroutine".to_owned())]);
            return line(format!("call {name}({names})"));
        }
        // A scalar is passed by value, since GCC cannot reduce one that it reaches by reference.
        let is_copied = |symbol: &SymbolId| {
            unit.is_scalar(*symbol)
                && (is_own(symbol)
                    || !unit.has(*symbol, Attributes::STATIC | Attributes::MAPPED)
                    || unit.symbols[*symbol].of.is_pointer())
        };
        let is_fetched = |symbol: &SymbolId| {
            unit.has(*symbol, Attributes::MAPPED)
                && !unit.symbols[*symbol].of.is_pointer()
                && !unit.has(*symbol, Attributes::READ_ONLY)
        };
        let (mut parameters, mut arguments, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for symbol in &free {
            let variable = unit.name(*symbol);
            if !is_copied(symbol) {
                if is_own(symbol)
                    && unit.language == Language::C
                    && !unit.has(*symbol, Attributes::STATIC)
                {
                    refuse(*symbol);
                }
                continue;
            }
            parameters.push(format!("__typeof__({variable}) {variable}"));
            arguments.push(variable.to_owned());
            if (written.contains(symbol) || is_fetched(symbol)) && is_own(symbol)
                || (written.contains(symbol) && stmt.live_out.contains(symbol))
            {
                parameters.push(format!("__typeof__({variable}) *{name}_{variable}"));
                arguments.push(format!("&{variable}"));
                results.push(line(format!("*{name}_{variable} = {variable};")));
            }
        }
        let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
        let (opening, closing) = match unit.language {
            Language::C => (
                format!("__extension__ void {name}({parameters}) {{"),
                format!("}} {name}({arguments});"),
            ),
            _ => (format!("[&]({parameters}) {{"), format!("}}({arguments});")),
        };
        Stmt::scope(
            vec![],
            [vec![line(opening), stmt], results, vec![line(closing)]].concat(),
            place,
        )
    }
}
