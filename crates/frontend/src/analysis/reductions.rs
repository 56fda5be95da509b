//! Recognises statements that only add to, multiply or otherwise combine with one variable.

use crate::model::{Expr, ExprKind, Operator, Stmt, StmtKind, Type, Unit};
use crate::write::text;

/// `target = target operator operand`, in any of its spellings.
pub struct Update<'a> {
    pub target: &'a Expr,
    pub operator: Operator,
    pub operand: Expr,
}

fn spelling(unit: &Unit, expr: &Expr) -> String {
    let spelling = text(unit, expr.bare()).replace(' ', "");
    if unit.is_fortran() {
        spelling.to_ascii_lowercase()
    } else {
        spelling
    }
}

/// Whether two expressions are the same, word for word.
pub fn is_same(unit: &Unit, one: &Expr, other: &Expr) -> bool {
    one.bare().kind == other.bare().kind && spelling(unit, one) == spelling(unit, other)
}

/// The terms that `operator` joins in `expr`, each with whether it is subtracted.
fn terms<'a>(
    expr: &'a Expr,
    operator: Operator,
    is_negative: bool,
    found: &mut Vec<(&'a Expr, bool)>,
) {
    match (&expr.bare().kind, &expr.bare().operands[..]) {
        (ExprKind::Operation(Operator::Subtract), [left, right]) if operator == Operator::Add => {
            terms(left, operator, is_negative, found);
            terms(right, operator, !is_negative, found);
        }
        (ExprKind::Operation(own), operands @ [_, _]) if *own == operator => {
            operands
                .iter()
                .for_each(|operand| terms(operand, operator, is_negative, found));
        }
        (ExprKind::Call(callee), operands) if callee.operator == Some(operator) => {
            operands
                .iter()
                .for_each(|operand| terms(operand, operator, is_negative, found));
        }
        _ => found.push((expr, is_negative)),
    }
}

/// The operator of "`chosen` if `condition` holds, else `otherwise`", if that picks the larger or the smaller.
fn extreme(unit: &Unit, condition: &Expr, chosen: &Expr, otherwise: &Expr) -> Option<Operator> {
    let (ExprKind::Operation(comparison), [left, right]) =
        (&condition.bare().kind, &condition.bare().operands[..])
    else {
        return None;
    };
    let comparison = match (is_same(unit, left, chosen), is_same(unit, right, chosen)) {
        (true, _) if is_same(unit, right, otherwise) => *comparison,
        (_, true) if is_same(unit, left, otherwise) => comparison.mirrored()?,
        _ => return None,
    };
    match comparison {
        Operator::Greater | Operator::GreaterOrEqual => Some(Operator::Max),
        Operator::Less | Operator::LessOrEqual => Some(Operator::Min),
        _ => None,
    }
}

fn combination(unit: &Unit, target: &Expr, value: &Expr) -> Option<(Operator, Expr)> {
    let operator = match (&value.bare().kind, &value.bare().operands[..]) {
        (ExprKind::Operation(Operator::Subtract), _) => Operator::Add,
        (ExprKind::Operation(operator), _) => *operator,
        (ExprKind::Call(callee), _) => callee.operator?,
        (ExprKind::Conditional, [condition, one, other]) => {
            let operand = [(one, other), (other, one)]
                .into_iter()
                .find(|(own, _)| is_same(unit, own, target))?
                .1;
            return Some((extreme(unit, condition, one, other)?, operand.clone()));
        }
        _ => return None,
    };
    let mut found = Vec::new();
    terms(value, operator, false, &mut found);
    found.remove(
        found
            .iter()
            .position(|(term, is_negative)| !is_negative && is_same(unit, term, target))?,
    );
    let operand = found
        .into_iter()
        .fold(None, |sum: Option<Expr>, (term, is_negative)| {
            match (sum, is_negative) {
                (None, false) => Some(term.clone()),
                (None, true) => Some(Expr::made(
                    ExprKind::Operation(Operator::Subtract),
                    [term.clone()],
                )),
                (Some(sum), _) => Some(sum.apply(
                    if is_negative {
                        Operator::Subtract
                    } else {
                        operator
                    },
                    term.clone(),
                )),
            }
        });
    Some((operator, operand?))
}

/// Whether the order in which `operand`s are combined into a `target` changes only rounding.
fn is_associative(unit: &Unit, update: &Update<'_>) -> bool {
    use Operator::{
        Add, And, BitAnd, BitOr, BitXor, Equivalent, Max, Min, Multiply, NotEquivalent, Or,
    };
    let (target, operand) = (unit.type_of(update.target), unit.type_of(&update.operand));
    match (target.scalar(), update.operator) {
        // A real number would be cut to an integer at each step.
        (Type::Integer(_), Add | Multiply) => {
            matches!(operand.scalar(), Type::Integer(_) | Type::Logical(_))
        }
        // A wider one would be cut after it was compared.
        (Type::Integer(bytes), Max | Min) => {
            matches!(operand.scalar(), Type::Integer(other) if other <= bytes)
        }
        (Type::Integer(_), BitAnd | BitOr | BitXor | And | Or) => true,
        (Type::Real(_) | Type::Generic, Add | Multiply | Max | Min)
        | (Type::Complex(_), Add | Multiply) => true,
        (Type::Logical(_), And | Or) => true,
        (Type::Logical(_), Equivalent | NotEquivalent) => unit.is_fortran(),
        _ => false,
    }
}

/// Reads `stmt` as an update, whatever else its operand uses.
pub fn update<'a>(unit: &Unit, stmt: &'a Stmt) -> Option<Update<'a>> {
    let (target, (operator, operand)) =
        match (stmt.as_assignment(), &stmt.exprs[..], &stmt.blocks[..]) {
            (Some((target, None, value)), ..) => (target, combination(unit, target, value)?),
            (Some((target, Some(Operator::Subtract), value)), ..) => (
                target,
                (
                    Operator::Add,
                    Expr::made(ExprKind::Operation(Operator::Subtract), [value.clone()]),
                ),
            ),
            (Some((target, Some(operator), value)), ..) => (target, (operator, value.clone())),
            (None, [condition], [arm]) if stmt.kind == StmtKind::Branch => {
                let (target, _, value) = arm
                    .sole()?
                    .as_assignment()
                    .filter(|(_, operator, _)| operator.is_none())?;
                (
                    target,
                    (extreme(unit, condition, value, target)?, value.clone()),
                )
            }
            _ => return None,
        };
    let changes_something =
        |expr: &Expr| matches!(expr.kind, ExprKind::Assign(_) | ExprKind::Unparsed);
    let update = Update {
        target,
        operator,
        operand,
    };
    let is_sound = !target.has_effects()
        && !update.operand.any(&changes_something)
        && is_associative(unit, &update);
    is_sound.then_some(update)
}

/// The operator of the updates in `stmts` whose target `is_target`, if nothing else there is one.
pub fn operator_of(
    unit: &Unit,
    stmts: &[Stmt],
    is_target: &impl Fn(&Expr) -> bool,
) -> Option<Operator> {
    fn visit(
        unit: &Unit,
        stmt: &Stmt,
        is_target: &impl Fn(&Expr) -> bool,
        operator: &mut Option<Operator>,
    ) -> bool {
        let uses = |expr: &Expr| expr.any_reference(is_target);
        if !stmt.exprs.iter().any(uses) {
            let is_atomic = stmt.directive_kind() == Some(crate::directive::Kind::Atomic);
            let counts = stmt
                .as_loop()
                .is_some_and(|counted| is_target(&counted.index()));
            let mut children = stmt.children();
            return !counts
                && children.all(|child| {
                    if is_atomic {
                        !child.any(&|inner| inner.exprs.iter().any(uses))
                    } else {
                        visit(unit, child, is_target, operator)
                    }
                });
        }
        update(unit, stmt).is_some_and(|update| {
            let target = update.target.bare();
            let in_subscripts = target.is_selection() && target.subscripts().iter().any(uses);
            is_target(target)
                && !in_subscripts
                && !uses(&update.operand)
                && *operator.get_or_insert(update.operator) == update.operator
        })
    }
    let mut operator = None;
    stmts
        .iter()
        .all(|stmt| visit(unit, stmt, is_target, &mut operator))
        .then_some(operator)?
}
