//! Writes expressions and directives, each on one line.

use itertools::Itertools;

use crate::directive::{Clause, Directive, Kind, Name};
use crate::model::{Expr, ExprKind, Operator, Stmt, Type, Unit};
use crate::source::Span;

/// The operands that have text inside `span`, in order.
pub(super) fn placed(operands: &[Expr], span: Span) -> impl Iterator<Item = &Expr> {
    let is_inside = |operand: &&Expr| {
        !operand.span.is_empty() && span.start <= operand.span.start && operand.span.end <= span.end
    };
    operands
        .iter()
        .filter(is_inside)
        .sorted_by_key(|operand| operand.span.start)
}

pub(super) fn is_as_read(expr: &Expr) -> bool {
    !expr.is_made
        && expr
            .operands
            .iter()
            .all(|operand| operand.span.is_empty() || is_as_read(operand))
}

pub fn text(unit: &Unit, expr: &Expr) -> String {
    if expr.is_made || expr.span.is_empty() {
        return made(unit, expr);
    }
    let (mut written, mut position) = (String::new(), expr.span.start);
    for operand in placed(&expr.operands, expr.span).filter(|operand| !is_as_read(operand)) {
        written += &unit.text(Span::new(position, operand.span.start));
        let fills_brackets = matches!(
            expr.kind,
            ExprKind::Call(_) | ExprKind::Assign(_) | ExprKind::Parentheses | ExprKind::Range
        ) || (expr.kind == ExprKind::Element
            && operand.span != expr.base().span);
        written += &if fills_brackets || !operand.is_made {
            text(unit, operand)
        } else {
            term(unit, operand)
        };
        position = operand.span.end;
    }
    written + &unit.text(Span::new(position, expr.span.end))
}

/// `expr` in a form that any operator can take.
pub(super) fn term(unit: &Unit, expr: &Expr) -> String {
    use ExprKind::{AddressOf, Assign, Cast, Conditional, Deref, Operation, Other, Unparsed};
    let needs_brackets = match expr.kind {
        ExprKind::Integer(value) => value < 0,
        Operation(_) | Conditional | Assign(_) | Cast(_) | Deref | AddressOf | Unparsed => true,
        Other => !expr.operands.is_empty(),
        _ => false,
    };
    if needs_brackets {
        format!("({})", text(unit, expr))
    } else {
        text(unit, expr)
    }
}

/// `pattern` with each `{}` replaced by the next of `operands`.
pub(super) fn fill(unit: &Unit, pattern: &str, operands: &[Expr]) -> String {
    let texts = operands.iter().map(|operand| text(unit, operand));
    pattern
        .splitn(operands.len() + 1, "{}")
        .map(str::to_owned)
        .interleave(texts)
        .collect()
}

fn made(unit: &Unit, expr: &Expr) -> String {
    let is_fortran = unit.is_fortran();
    let list = |operands: &[Expr]| {
        operands
            .iter()
            .map(|operand| text(unit, operand))
            .join(", ")
    };
    let term = |index: usize| term(unit, &expr.operands[index]);
    match &expr.kind {
        ExprKind::Integer(value) if is_fortran && i32::try_from(*value).is_err() => {
            format!("{value}_8")
        }
        ExprKind::Integer(value) => value.to_string(),
        ExprKind::Variable(symbol) => unit.name(*symbol).to_owned(),
        ExprKind::Element if is_fortran => format!("{}({})", term(0), list(expr.subscripts())),
        ExprKind::Element => format!("{}[{}]", term(0), list(expr.subscripts())),
        ExprKind::Member(name) => {
            format!("{}{}{name}", term(0), if is_fortran { "%" } else { "." })
        }
        ExprKind::Arrow(name) => format!("{}->{name}", term(0)),
        ExprKind::Deref => format!("*{}", term(0)),
        ExprKind::AddressOf => format!("&{}", term(0)),
        ExprKind::Range | ExprKind::Slice => {
            let given = expr
                .operands
                .iter()
                .enumerate()
                .filter(|(index, part)| *index < 2 || !part.is_absent());
            given.map(|(index, _)| term(index)).join(":")
        }
        ExprKind::Call(callee) if callee.is_on_object => {
            format!("{}.{}({})", term(0), callee.name, list(expr.subscripts()))
        }
        ExprKind::Call(callee) => format!("{}({})", callee.name, list(&expr.operands)),
        ExprKind::Keyword(name) => format!("{name}={}", text(unit, expr.base())),
        ExprKind::Operation(operator) if expr.operands.len() == 1 => {
            format!("{}{}", operator.spelling(is_fortran), term(0))
        }
        ExprKind::Operation(operator @ (Operator::Max | Operator::Min)) if !is_fortran => {
            let comparison = if *operator == Operator::Max { '>' } else { '<' };
            format!("{0} {comparison} {1} ? {0} : {1}", term(0), term(1))
        }
        ExprKind::Operation(operator) => match operator.spelling(is_fortran) {
            name if name.starts_with(char::is_alphabetic) => {
                format!("{name}({})", list(&expr.operands))
            }
            sign => format!("{} {sign} {}", term(0), term(1)),
        },
        ExprKind::Parentheses if expr.base().root().is_some() => text(unit, expr.base()),
        ExprKind::Parentheses => format!("({})", text(unit, expr.base())),
        ExprKind::Cast(of) => format!("({}){}", type_name(unit, of), term(0)),
        ExprKind::Conditional => format!("{} ? {} : {}", term(0), term(1), term(2)),
        ExprKind::Assign(operator) => {
            let sign = operator.map_or("", |operator| operator.spelling(is_fortran));
            format!(
                "{} {sign}= {}",
                text(unit, expr.base()),
                text(unit, &expr.operands[1])
            )
        }
        ExprKind::Template(pattern) => fill(unit, pattern, &expr.operands),
        ExprKind::Absent | ExprKind::Literal(_) | ExprKind::Other | ExprKind::Unparsed => {
            String::new()
        }
    }
}

fn clause_text(unit: &Unit, clause: &Clause) -> String {
    let name: &str = clause.name.into();
    let arguments = clause
        .arguments
        .iter()
        .map(|argument| text(unit, argument))
        .join(", ");
    match (clause.modifiers.join(", ").as_str(), arguments.as_str()) {
        ("", "") => name.to_owned(),
        (one, "") | ("", one) => format!("{name}({one})"),
        (modifiers, _) => format!("{name}({modifiers}: {arguments})"),
    }
}

/// The loop whose directive is written together with that of the compute construct `stmt`.
pub(super) fn combined_loop(stmt: &Stmt) -> Option<&Stmt> {
    stmt.directive
        .as_ref()
        .filter(|directive| directive.is_combined)?;
    match &stmt.blocks[0].stmts[..] {
        [only] if only.directive_kind() == Some(Kind::Loop) => Some(only),
        _ => None,
    }
}

/// The directive of `stmt`, without its sentinel.
pub fn directive_text(unit: &Unit, stmt: &Stmt) -> Option<String> {
    let directive = stmt.directive.as_deref()?;
    let inner: Option<&Directive> =
        combined_loop(stmt).and_then(|inner| inner.directive.as_deref());
    let mut words = vec![<&str>::from(directive.kind).to_owned()];
    words.extend(inner.map(|_| "loop".to_owned()));
    if !directive.arguments.is_empty() {
        words.push(format!(
            "({})",
            directive
                .arguments
                .iter()
                .map(|argument| text(unit, argument))
                .join(", ")
        ));
    }
    // GCC refuses a variable in two reductions of one directive.
    let is_repeated = |clause: &&Clause| {
        clause.name == Name::Reduction
            && inner.is_some_and(|inner| {
                let reduced: Vec<_> = inner.listed(Name::Reduction).collect();
                clause
                    .arguments
                    .iter()
                    .all(|item| item.root().is_some_and(|root| reduced.contains(&root)))
            })
    };
    let outer = directive
        .clauses
        .iter()
        .filter(|clause| !is_repeated(clause));
    let clauses = inner
        .into_iter()
        .flat_map(|inner| &inner.clauses)
        .chain(outer);
    words.extend(clauses.map(|clause| clause_text(unit, clause)));
    Some(words.join(" "))
}

/// The name of a type that is no array. In C, only that of an integer or a pointer.
pub fn type_name(unit: &Unit, of: &Type) -> String {
    match of {
        Type::Integer(8) if !unit.is_fortran() => "long".to_owned(),
        Type::Integer(16) if !unit.is_fortran() => "__int128_t".to_owned(),
        Type::Pointer(_) => "void *".to_owned(),
        _ if !unit.is_fortran() => "int".to_owned(),
        Type::Integer(kind) => format!("integer({kind})"),
        Type::Real(kind) => format!("real({kind})"),
        Type::Complex(kind) => format!("complex({kind})"),
        Type::Logical(kind) => format!("logical({kind})"),
        Type::Record(name) => format!("type({name})"),
        _ => "character".to_owned(),
    }
}
