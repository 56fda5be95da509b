//! Turns Fortran's array assignments, `where` and whole-array totals in regions into loops.
//!
//! An assignment reads all of its value before it writes, so it becomes a loop only if no iteration
//! touches what another writes. If one may, the value goes through a temporary array.

use super::Context;
use super::regions::{self, range};
use crate::analysis::{reductions, scalars, verdict};
use crate::directive::{Kind, Name};
use crate::library;
use crate::model::{
    Attributes, Block, Declaration, Expr, ExprKind, Extent, Operator, Procedure, Shape, Stmt,
    StmtKind, SymbolId, Type, Unit, Variables,
};
use crate::source::Span;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    if !context.unit.is_fortran() {
        return;
    }
    regions::replace(&mut procedure.body, &mut |mut region, _| {
        let is_kernels = region.own().kind == Kind::Kernels;
        if region.own().kind == Kind::Serial {
            return region;
        }
        let written = scalars::flow(context.facts(), &region.blocks[0].stmts).written;
        let mut lowering = Lowering {
            context,
            is_kernels,
            written,
            temporaries: Vec::new(),
        };
        lowering.block(&mut region.blocks[0], true);
        let Lowering { temporaries, .. } = lowering;
        let (mut variables, mut stmts) = (Vec::new(), Vec::new());
        for (variable, bounds) in temporaries {
            variables.push(variable);
            if !bounds.is_empty() {
                stmts.push(Stmt::verbatim(
                    "allocate({})",
                    vec![Expr::variable(variable).element(bounds)],
                    region.span,
                ));
                region.own_mut().add(Name::Create, Expr::variable(variable));
            }
        }
        regions::Prelude { variables, stmts }.before([region])
    });
}

/// One dimension of a section: its first subscript, its last, and the step.
#[derive(Clone)]
struct Axis([Expr; 3]);

struct Lowering<'a, 'b> {
    context: &'a mut Context<'b>,
    is_kernels: bool,
    /// The scalars that the region writes.
    written: Variables,
    /// Each with its bounds, if it is an array.
    temporaries: Vec<(SymbolId, Vec<Expr>)>,
}

/// The part of `reference` that has a rank, with a subscript for each of its array's dimensions.
fn ranked_part<'e>(unit: &Unit, reference: &'e mut Expr) -> Option<&'e mut Expr> {
    let is_inherited = match reference.kind {
        ExprKind::Element => reference
            .subscripts()
            .iter()
            .all(|subscript| unit.rank(subscript) == Some(0)),
        _ => reference.is_selection() && unit.entity(reference)?.of.shape().is_none(),
    };
    match reference.kind {
        ExprKind::Element if is_inherited => {
            return ranked_part(unit, reference.operands[0].operands.first_mut()?);
        }
        _ if is_inherited => return ranked_part(unit, &mut reference.operands[0]),
        ExprKind::Element => {}
        _ => {
            let rank = unit.type_of(reference).extents().len();
            reference.replace_with(|whole| {
                whole.element(vec![range(Expr::absent(), Expr::absent()); rank])
            });
        }
    }
    let is_array = unit.type_of(reference.base()).shape().is_some();
    let is_regular =
        |subscript: &Expr| subscript.kind == ExprKind::Range || unit.rank(subscript) == Some(0);
    (is_array && reference.subscripts().iter().all(is_regular)).then_some(reference)
}

/// The axes of `section`, each with the position of its subscript.
fn axes(unit: &Unit, section: &Expr) -> Vec<(usize, Axis)> {
    let of = unit.type_of(section.base());
    let ranges = section
        .subscripts()
        .iter()
        .enumerate()
        .filter(|(_, subscript)| subscript.kind == ExprKind::Range);
    let axis = |(position, triplet): (usize, &Expr)| {
        let Extent { lower, upper } = of.extents().get(position).cloned().unwrap_or_default();
        let given =
            |part: usize| Some(triplet.operands[part].clone()).filter(|given| !given.is_absent());
        let bound = |part: usize, declared: Option<String>, inquiry: &str| {
            let asked = || {
                Expr::intrinsic(
                    inquiry,
                    Some(Type::Integer(4)),
                    [section.base().clone(), Expr::integer(position as i64 + 1)],
                )
            };
            given(part)
                .or_else(|| Some(Expr::integer(declared?.parse().ok()?)))
                .unwrap_or_else(asked)
        };
        (
            position + 1,
            Axis([
                bound(0, lower, "lbound"),
                bound(1, upper, "ubound"),
                given(2).unwrap_or(Expr::integer(1)),
            ]),
        )
    };
    ranges.map(axis).collect()
}

/// The axes of the first array in `expr`.
fn shape_of(unit: &Unit, expr: &Expr) -> Option<Vec<Axis>> {
    if expr.root().is_some() && expr.kind != ExprKind::Parentheses {
        let mut reference = expr.clone();
        return Some(
            axes(unit, ranked_part(unit, &mut reference)?)
                .into_iter()
                .map(|(_, axis)| axis)
                .collect(),
        );
    }
    shape_of(
        unit,
        expr.operands
            .iter()
            .find(|operand| unit.rank(operand) > Some(0))?,
    )
}

/// Loops over `shape`, and the means to write what they do to each element.
struct Nest {
    shape: Vec<Axis>,
    indexes: Vec<SymbolId>,
}

impl Nest {
    fn over(unit: &mut Unit, shape: Vec<Axis>, name: &str) -> Option<Self> {
        let is_steady = |Axis(parts): &Axis| {
            parts[2].as_integer().is_some_and(|step| step != 0)
                && !parts.iter().any(Expr::has_effects)
        };
        shape.iter().all(is_steady).then_some(())?;
        let mut index = |(position, Axis(parts)): (usize, &Axis)| {
            let is_wide = parts
                .iter()
                .any(|part| unit.type_of(part) == Type::Integer(8));
            let index = unit.temporary_integer(if is_wide { 8 } else { 4 });
            unit.symbols[index].shown_as = Some(format!("dimension {} of {name}", position + 1));
            index
        };
        let indexes = shape.iter().enumerate().map(&mut index).collect();
        Some(Self { shape, indexes })
    }

    /// The element of `expr` that the indexes select.
    fn element(&self, unit: &Unit, expr: &Expr) -> Option<Expr> {
        let mut element = expr.clone();
        if unit.rank(expr)? == 0 {
            return (!expr.any(&|part| matches!(&part.kind, ExprKind::Call(callee) if !callee.is_pure && !callee.is_intrinsic))).then_some(element);
        }
        if expr.root().is_none() || expr.kind == ExprKind::Parentheses {
            let is_elemental =
                !matches!(&expr.kind, ExprKind::Call(callee) if !callee.is_elemental);
            element.operands = expr
                .operands
                .iter()
                .map(|operand| self.element(unit, operand))
                .collect::<Option<_>>()?;
            return is_elemental.then_some(element);
        }
        let section = ranked_part(unit, &mut element)?;
        let own = axes(unit, section);
        (own.len() == self.shape.len()).then_some(())?;
        for (((position, Axis([first, _, step])), Axis([start, _, stride])), &index) in
            own.into_iter().zip(&self.shape).zip(&self.indexes)
        {
            let count = Expr::variable(index).apply(Operator::Subtract, start.clone());
            let subscript = match (step.as_integer(), stride.as_integer()) {
                (one, other) if one == other && reductions::is_same(unit, &first, start) => {
                    Expr::variable(index)
                }
                (one, other) if one == other => first.apply(Operator::Add, count),
                _ => first.apply(
                    Operator::Add,
                    count
                        .apply(Operator::Divide, stride.clone())
                        .apply(Operator::Multiply, step),
                ),
            };
            section.operands[position].replace(subscript);
        }
        Some(element)
    }

    fn around(&self, body: Vec<Stmt>, place: Span) -> Stmt {
        let wrap = |body, (Axis([first, last, step]), &index): (&Axis, &SymbolId)| {
            let mut stmt = Stmt::counting(index, first.clone(), last.clone(), body, place);
            if let StmtKind::Loop(counter) = &mut stmt.kind {
                counter.is_ascending = step.as_integer().map(|step| step > 0);
            }
            stmt.exprs[2] = step.clone();
            vec![stmt]
        };
        self.shape
            .iter()
            .zip(&self.indexes)
            .fold(body, wrap)
            .remove(0)
    }
}

impl Lowering<'_, '_> {
    /// `is_outermost` says that no loop in the region is around the block.
    fn block(&mut self, block: &mut Block, is_outermost: bool) {
        block.replace_each(|mut stmt| {
            let mut stmts = Vec::new();
            if self.is_kernels && is_outermost && stmt.kind == StmtKind::Evaluate {
                let place = stmt.span;
                stmt.exprs[0].rewrite(&mut |expr| self.total(expr, place, &mut stmts).is_some());
            }
            match self.statement(&stmt, is_outermost) {
                Some(lowered) => stmts.extend(lowered),
                None => {
                    if !matches!(
                        stmt.kind,
                        StmtKind::Where | StmtKind::Opaque | StmtKind::Construct
                    ) {
                        let is_outermost = is_outermost
                            && (!stmt.repeats()
                                || (stmt.directive.is_none() && is_time_loop(&stmt)));
                        stmt.blocks
                            .iter_mut()
                            .for_each(|block| self.block(block, is_outermost));
                    }
                    stmts.push(stmt);
                }
            }
            stmts
        });
    }

    fn is_independent(&self, nest: &Stmt) -> bool {
        let loops = nest.as_loop().into_iter().flat_map(|outer| outer.nest());
        loops
            .map(|counted| verdict::judge(self.context.facts(), counted, |_| false))
            .all(|verdict| {
                // Whether an array is read afterwards is not known yet, so none may pass for a work array.
                let is_scalar = |&symbol| self.context.unit.is_scalar(symbol);
                verdict.obstacle.is_none() && verdict.private.iter().all(is_scalar)
            })
    }

    fn statement(&mut self, stmt: &Stmt, is_outermost: bool) -> Option<Vec<Stmt>> {
        let unit = &mut *self.context.unit;
        let model = match stmt.as_assignment() {
            Some((target, ..)) => target,
            None => stmt
                .exprs
                .first()
                .filter(|_| stmt.kind == StmtKind::Where)?,
        };
        (unit.rank(model)? > 0).then_some(())?;
        let name = model
            .root()
            .map_or("the mask", |root| unit.name(root))
            .to_owned();
        let nest = Nest::over(unit, shape_of(unit, model)?, &name)?;
        let direct = nest.around(vec![on_elements(unit, &nest, stmt)?], stmt.span);
        if self.is_independent(&direct) {
            return Some(vec![direct]);
        }
        let (target, _, value) = stmt
            .as_assignment()
            .filter(|_| self.is_kernels && is_outermost)?;
        let unit = &mut *self.context.unit;
        let is_known_outside = |Axis(parts): &Axis| {
            parts.iter().all(|part| {
                regions::is_cheap(part) && !self.written.iter().any(|&symbol| part.mentions(symbol))
            })
        };
        nest.shape.iter().all(is_known_outside).then_some(())?;
        let of = Type::Array {
            element: unit.type_of(target).scalar().clone().into(),
            shape: Shape::Deferred,
            extents: vec![Extent::default(); nest.shape.len()],
        };
        of.scalar().is_arithmetic().then_some(())?;
        let array = unit.temporary(of, Declaration::OfItsType);
        unit.symbols[array]
            .attributes
            .insert(Attributes::ALLOCATABLE);
        let cell = Expr::variable(array).element(nest.indexes.iter().copied().map(Expr::variable));
        let halves = [
            (cell.clone(), nest.element(unit, value)?),
            (nest.element(unit, target)?, cell),
        ];
        let halves = halves
            .map(|(to, from)| nest.around(vec![Stmt::assign(to, from, stmt.span)], stmt.span));
        let bounds = nest.shape.into_iter().map(|Axis([first, last, step])| {
            let ends = if step.as_integer() > Some(0) {
                [first, last]
            } else {
                [last, first]
            };
            let [low, high] = ends.map(|end| library::convert(unit, end, 8));
            // GCC maps an empty array with a negative size.
            range(
                low.clone(),
                Expr::made(ExprKind::Operation(Operator::Max), [low, high]),
            )
        });
        self.temporaries.push((array, bounds.collect()));
        Some(halves.into())
    }

    /// If `call` combines an array into one value, adds a loop that does so to `stmts`, and uses its result.
    fn total(&mut self, call: &mut Expr, place: Span, stmts: &mut Vec<Stmt>) -> Option<()> {
        let unit = &mut *self.context.unit;
        let ExprKind::Call(callee) = &call.kind else {
            return None;
        };
        (callee.is_intrinsic && !callee.is_elemental && unit.rank(call) == Some(0)).then_some(())?;
        // Any other keyword changes the result's kind, or the order of the arguments.
        let is_in_place = |(position, operand): (usize, &Expr)| match &operand.kind {
            ExprKind::Keyword(keyword) => keyword == "mask" && position + 1 == call.operands.len(),
            _ => true,
        };
        call.operands
            .iter()
            .enumerate()
            .all(is_in_place)
            .then_some(())?;
        let arguments: Vec<_> = (call.operands.iter())
            .map(|operand| {
                if matches!(operand.kind, ExprKind::Keyword(_)) {
                    operand.base()
                } else {
                    operand
                }
            })
            .collect();
        let (name, first) = (callee.name.as_str(), *arguments.first()?);
        let of = if name == "count" {
            Type::Integer(4)
        } else {
            exact_type(unit, first)?
        };
        let huge = |sign| {
            format!(
                "{sign}huge({{}}){}",
                if of.is_integer() && sign == "-" {
                    " - 1"
                } else {
                    ""
                }
            )
        };
        let (operator, start) = match name {
            "sum" | "count" | "dot_product" if !matches!(of, Type::Logical(_)) => {
                (Operator::Add, "0".to_owned())
            }
            "product" => (Operator::Multiply, "1".to_owned()),
            "maxval" => (Operator::Max, huge("-")),
            "minval" => (Operator::Min, huge("")),
            "any" => (Operator::Or, ".false.".to_owned()),
            "all" => (Operator::And, ".true.".to_owned()),
            _ => return None,
        };
        let nest = Nest::over(unit, shape_of(unit, first)?, name)?;
        let elements: Vec<_> = arguments
            .iter()
            .map(|argument| nest.element(unit, argument))
            .collect::<Option<_>>()?;
        let (term, mask) = match (name, &elements[..]) {
            ("count", [mask]) => (Expr::integer(1), Some(mask)),
            ("dot_product", [one, other])
                if !matches!(of, Type::Complex(_))
                    && exact_type(unit, other) == Some(of.clone()) =>
            {
                (one.clone().apply(Operator::Multiply, other.clone()), None)
            }
            ("dot_product", _) => return None,
            (_, [term, mask @ ..]) => (term.clone(), mask.first()),
            _ => return None,
        };
        let variable = unit.temporary(of, Declaration::OfItsType);
        unit.symbols[variable].shown_as = Some(name.to_owned());
        let result = Expr::variable(variable);
        let mut step = Stmt::assign(
            result.clone(),
            Expr::made(ExprKind::Operation(operator), [result.clone(), term]),
            place,
        );
        if let Some(mask) = mask {
            step = Stmt::when(mask.clone(), vec![step], place);
        }
        let model = start
            .contains("{}")
            .then(|| Expr::template(unit.name(variable), []));
        stmts.extend([
            Stmt::assign(
                result.clone(),
                Expr::template(start, Vec::from_iter(model)),
                place,
            ),
            nest.around(vec![step], place),
        ]);
        self.temporaries.push((variable, Vec::new()));
        call.replace(result);
        Some(())
    }
}

/// Whether `stmt` is a loop whose index no subscript uses, so that it can only repeat whole sweeps.
fn is_time_loop(stmt: &Stmt) -> bool {
    let mut is_subscript = false;
    if let Some(counted) = stmt.as_loop() {
        stmt.walk_exprs(&mut |expr| {
            is_subscript |= expr.kind == ExprKind::Element && expr.mentions(counted.counter.index)
        });
    }
    !is_subscript
}

/// The type of the elements of `expr`, where the model is sure of its kind.
fn exact_type(unit: &Unit, expr: &Expr) -> Option<Type> {
    let of = unit.type_of(expr).scalar().clone();
    let has_own_type = |part: &Expr| match &part.kind {
        ExprKind::Call(callee) => {
            callee.is_intrinsic && !callee.is_inquiry && callee.result.is_some()
        }
        ExprKind::Literal(Type::Real(_) | Type::Complex(_)) => {
            !expr.any_reference(&|reference| *unit.type_of(reference).scalar() == of)
        }
        _ => false,
    };
    (of.is_arithmetic() && (matches!(of, Type::Logical(_)) || !expr.any(&has_own_type)))
        .then_some(of)
}

/// What an assignment or a `where` does to one element.
fn on_elements(unit: &Unit, nest: &Nest, stmt: &Stmt) -> Option<Stmt> {
    if let Some((target, _, value)) = stmt.as_assignment() {
        let is_plain = unit.type_of(target).scalar().is_arithmetic();
        return is_plain.then_some(Stmt::assign(
            nest.element(unit, target)?,
            nest.element(unit, value)?,
            stmt.span,
        ));
    }
    (stmt.kind == StmtKind::Where).then_some(())?;
    let masks = stmt
        .exprs
        .iter()
        .map(|mask| nest.element(unit, mask))
        .collect::<Option<_>>()?;
    let arm = |block: &Block| {
        block
            .stmts
            .iter()
            .map(|inner| on_elements(unit, nest, inner))
            .collect()
    };
    Some(Stmt::made(
        StmtKind::Branch,
        masks,
        stmt.blocks.iter().map(arm).collect::<Option<_>>()?,
        stmt.span,
    ))
}
