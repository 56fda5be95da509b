//! The library's functions that rewritten source calls, for what no directive can say.

use strum::EnumIter;

use crate::directive::{Directive, Name};
use crate::model::{Callee, Declaration, Expr, ExprKind, Operator, Stmt, Type, Unit};
use crate::protocol;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum Function {
    Current,
    CurrentWord,
    Pointer,
    RowPointers,
    Begin,
    Rows,
    Section,
    End,
    Apart,
    ArraysApart,
    Extent,
    DataQueue,
    WholeUpdate,
    DeviceAddress,
    ImpliedBound,
    Init,
    Shutdown,
    SetDevice,
    SetDefaultQueue,
    IsOnHost,
    Cores,
}

/// The type of a parameter or a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Int,
    Long,
    Address,
    /// A Fortran array of any type and rank.
    Array,
}

impl Function {
    /// Its symbol, its parameters and its result. `src/abi/rewritten` says what each does.
    pub fn signature(self) -> (&'static str, &'static [Value], Option<Value>) {
        use Value::{Address, Array, Int, Long};
        match self {
            Self::Current => ("acc_rs_current", &[Address, Int, Int], Some(Address)),
            Self::CurrentWord => ("acc_rs_current_word", &[Address, Int, Int], Some(Long)),
            Self::Pointer => (
                "acc_rs_pointer",
                &[Address, Address, Long, Long, Long, Int, Int, Address],
                Some(Long),
            ),
            Self::RowPointers => (
                "acc_rs_row_pointers",
                &[
                    Address, Int, Long, Long, Long, Long, Long, Long, Long, Int, Int, Address,
                ],
                None,
            ),
            Self::Begin => ("acc_rs_begin", &[Int], None),
            Self::Rows => (
                "acc_rs_rows",
                &[
                    Address, Int, Long, Long, Long, Long, Long, Long, Long, Int, Int,
                ],
                None,
            ),
            Self::Section => ("acc_rs_section", &[Array, Int, Int], None),
            Self::End => ("acc_rs_end", &[], None),
            Self::Apart => (
                "acc_rs_apart",
                &[Address, Long, Long, Address, Long, Long],
                Some(Int),
            ),
            Self::ArraysApart => ("acc_rs_arrays_apart", &[Array, Array], Some(Int)),
            Self::Extent => ("acc_rs_extent", &[Address, Long], Some(Long)),
            Self::DataQueue => ("acc_rs_data_queue", &[Int], None),
            Self::WholeUpdate => ("acc_rs_whole_update", &[], None),
            Self::DeviceAddress => ("acc_rs_device_address", &[Array, Int, Int], Some(Long)),
            Self::ImpliedBound => ("acc_rs_implied_bound", &[Array, Int, Int, Int], Some(Long)),
            Self::Init => ("GOACC_init", &[Int, Int], None),
            Self::Shutdown => ("GOACC_shutdown", &[Int, Int], None),
            Self::SetDevice => ("GOACC_set_device", &[Int, Int], None),
            Self::SetDefaultQueue => ("acc_rs_set_default_queue", &[Int], None),
            Self::IsOnHost => ("acc_rs_is_on_host", &[], Some(Int)),
            Self::Cores => ("acc_rs_cores", &[], Some(Int)),
        }
    }

    pub fn call(self, arguments: impl Into<Vec<Expr>>) -> Expr {
        let callee = Callee {
            name: self.signature().0.to_owned(),
            result: Some(Type::Integer(8)),
            is_function: self.signature().2.is_some(),
            is_library: true,
            ..Callee::default()
        };
        Expr::made(ExprKind::Call(callee.into()), arguments)
    }

    pub fn statement(self, arguments: impl Into<Vec<Expr>>, place: Span) -> Stmt {
        Stmt::evaluate(self.call(arguments), place)
    }
}

const ASYNC_NOVAL: i64 = -1;
const ASYNC_SYNC: i64 = -2;

/// The queue of a directive, as the library takes it. Its clauses must be fit to evaluate again.
pub fn queue(unit: &Unit, directive: &Directive) -> Expr {
    let queue = match directive.clause(Name::Async) {
        None => Expr::integer(ASYNC_SYNC),
        Some(clause) => clause
            .arguments
            .first()
            .map_or(Expr::integer(ASYNC_NOVAL), |queue| {
                convert(unit, queue.clone(), 4)
            }),
    };
    match directive.value(Name::If) {
        None => queue,
        Some(condition) => choose(
            unit,
            condition.clone(),
            queue,
            Expr::integer(protocol::ON_HOST.into()),
        ),
    }
}

/// `value` as an integer of so many bytes. C converts by itself.
pub fn convert(unit: &Unit, value: Expr, bytes: u8) -> Expr {
    let is_plain = !value
        .any(&|part| matches!(part.kind, ExprKind::Call(_) | ExprKind::Template(_)))
        && !unit.text(value.span).contains('_')
        && unit.type_of(&value) == Type::Integer(bytes);
    if is_plain || !unit.is_fortran() {
        return value;
    }
    Expr::intrinsic(
        "int",
        Some(Type::Integer(bytes)),
        [value, Expr::integer(bytes.into())],
    )
}

/// `value` as a signed integer of 64 bits.
pub fn widen(unit: &Unit, value: Expr) -> Expr {
    match value.as_integer() {
        _ if unit.is_fortran() => convert(unit, value, 8),
        Some(_) => value,
        None => Expr::made(ExprKind::Cast(Type::Integer(8)), [value]),
    }
}

pub fn truth(unit: &Unit, is_true: bool) -> Expr {
    let spellings = if unit.is_fortran() {
        [".false.", ".true."]
    } else {
        ["0", "1"]
    };
    Expr::template(spellings[usize::from(is_true)], [])
}

/// Fortran's `lbound` or `ubound` of the dimension at `position`, from 0.
pub fn bound(inquiry: &str, array: Expr, position: usize) -> Expr {
    let dimension = Expr::integer(position as i64 + 1);
    Expr::intrinsic(inquiry, Some(Type::Integer(4)), [array, dimension])
}

/// One of two values of the same type.
pub fn choose(unit: &Unit, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
    if unit.is_fortran() {
        Expr::intrinsic("merge", None, [if_true, if_false, condition])
    } else {
        Expr::made(ExprKind::Conditional, [condition, if_true, if_false])
    }
}

/// The condition that all of `conditions` hold, unless there are none.
pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    conditions
        .into_iter()
        .reduce(|left, right| left.apply(Operator::And, right))
}

/// The value of `scalar` where a kernel on `queue` would find it: on the device, if it is present.
pub fn current(unit: &Unit, scalar: Expr, queue: Expr) -> Expr {
    if !unit.is_fortran() {
        let size = Expr::template("sizeof ({})", [scalar.clone()]);
        let address = Function::Current.call([
            Expr::made(ExprKind::AddressOf, [scalar.clone()]),
            size,
            queue,
        ]);
        return Expr::template("(*(__typeof__({}) *){})", [scalar, address]);
    }
    let (Type::Integer(bytes) | Type::Real(bytes) | Type::Logical(bytes)) = unit.type_of(&scalar)
    else {
        return scalar;
    };
    // gfortran's kinds are sizes in bytes.
    let bytes = match unit.entity(&scalar).and_then(|it| it.declaration.as_ref()) {
        Some(Declaration::KindOf(_)) => Expr::intrinsic("kind", None, [scalar.clone()]),
        _ => Expr::integer(bytes.into()),
    };
    let word = Function::CurrentWord.call([scalar.clone(), bytes, queue]);
    Expr::intrinsic("transfer", Some(unit.type_of(&scalar)), [word, scalar])
}
