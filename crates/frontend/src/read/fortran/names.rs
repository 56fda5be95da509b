//! Finds what each name stands for, in the scopes that are open.

use rustc_hash::FxHashMap;

use super::dump::{Entries, Entry};
use super::modules::ModuleFacts;
use crate::model::{
    Attributes, Callee, Entity, Expr, ExprKind, Operator, Shape, SymbolId, Type, Unit,
};

/// Elemental intrinsics whose result has the type of their first argument.
const LIKE_ARGUMENT: &str = "abs acos acosh asin asinh atan atan2 atanh cos cosh sin sinh tan tanh exp log log10 \
    sqrt erf erfc gamma log_gamma hypot mod modulo sign dim max min aint anint conjg merge iand ior ieor not \
    ishft ishftc shiftl shiftr ibset ibclr ibits dabs dsqrt dexp dlog dlog10 dsin dcos dtan dasin dacos datan \
    datan2 dsinh dcosh dtanh dsign dmod dmax1 dmin1 amax1 amin1 amod alog alog10 iabs isign max0 min0 derf \
    derfc dconjg sind cosd tand scale fraction nearest spacing";
const GIVE_INTEGERS: &str =
    "int nint floor ceiling ifix idint idnint ichar iachar popcnt leadz trailz exponent";
const GIVE_REALS: &str = "real dble float dfloat sngl aimag dimag dreal dprod";
const INQUIRIES: &str = "size lbound ubound kind len bit_size storage_size digits precision range rank \
    present allocated associated huge tiny epsilon shape is_contiguous";
/// Those that combine a whole array into one value.
const TOTALS: &str = "sum product maxval minval dot_product norm2 any all count iall iany iparity";
/// Functions whose value does not follow from their arguments.
const IMPURE: &str = "rand ran irand time time8 etime dtime second secnds mclock getpid malloc loc";

fn is_in(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|word| word == name)
}

/// What a function does beside reading its arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    None,
    ReadsScalars,
    Reads,
    Any,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub entries: Option<&'a Entries<'a>>,
    /// The symbols made so far, from its entries or by a construct.
    pub symbols: FxHashMap<String, SymbolId>,
    pub statement_functions: FxHashMap<String, Effects>,
    /// For a program unit, its name.
    pub unit: Option<String>,
    pub is_module: bool,
}

pub struct Names<'a> {
    pub scopes: Vec<Scope<'a>>,
    pub modules: ModuleFacts,
}

impl<'a> Names<'a> {
    pub fn entry(&self, name: &str) -> Option<Entry<'a>> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.entries?.get(name).copied())
    }

    /// The variable or constant that `name`, in small letters, stands for.
    pub fn variable(&mut self, unit: &mut Unit, name: &str) -> Option<SymbolId> {
        let holds = |scope: &Scope<'_>| {
            scope.symbols.contains_key(name)
                || scope
                    .entries
                    .is_some_and(|entries| entries.contains_key(name))
        };
        let depth = self.scopes.iter().rposition(holds)?;
        let entry = self.scopes[depth]
            .entries
            .and_then(|entries| entries.get(name))
            .copied()
            .unwrap_or_default();
        // Inside a function, its name is a variable of its own.
        let own = self
            .scopes
            .iter()
            .rposition(|scope| scope.unit.as_deref() == Some(name));
        let own = own.filter(|_| entry.has("FUNCTION") && !entry.has("RECURSIVE"));
        let (depth, is_result) = (own.unwrap_or(depth), own.is_some());
        let is_captured = self.scopes[depth + 1..]
            .iter()
            .any(|scope| scope.unit.is_some());
        let scope = &mut self.scopes[depth];
        if !scope.symbols.contains_key(name) {
            if !entry.has("VARIABLE") && !entry.has("PARAMETER") && !is_result {
                return None;
            }
            let mut entity = entry.entity(name);
            let key = entry
                .module()
                .map(|module| (module.to_owned(), entry.name.to_owned()));
            if key.is_some_and(|key| self.modules.declared.contains(&key)) {
                entity.attributes.insert(Attributes::DECLARED);
            }
            if scope.is_module {
                entity.attributes.insert(Attributes::STATIC);
            }
            scope
                .symbols
                .insert(name.to_owned(), unit.symbols.push(entity));
        }
        let symbol = scope.symbols[name];
        if is_captured {
            unit.symbols[symbol].attributes.insert(Attributes::CAPTURED);
        }
        Some(symbol)
    }

    /// Makes `name` stand for `symbol` in the innermost scope.
    pub fn bind(&mut self, name: &str, symbol: SymbolId) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.symbols.insert(name.to_ascii_lowercase(), symbol);
        }
    }

    /// Gives `name` to what `selector` selects, as `associate` does.
    pub fn associate(&mut self, unit: &mut Unit, name: &str, selector: &Expr) -> SymbolId {
        let element = unit.type_of(selector).scalar().clone();
        let of = (unit.rank(selector)).map_or(Type::Unknown, |rank| with_rank(element, rank));
        let mut attributes = Attributes::OVERLAID | Attributes::UNNAMEABLE | Attributes::CALLERS;
        attributes.set(
            Attributes::SECOND_NAME,
            selector.root().is_some() && selector.kind != ExprKind::Parentheses,
        );
        let symbol = unit
            .symbols
            .push(Entity::new(name.to_ascii_lowercase(), of, attributes));
        self.bind(name, symbol);
        symbol
    }

    pub fn callee(&self, unit: &Unit, name: &str, arguments: &[Expr], is_function: bool) -> Callee {
        let mut callee = Callee {
            name: name.to_owned(),
            result: Some(Type::Unknown),
            is_function,
            ..Callee::default()
        };
        let entry = self.entry(name).unwrap_or_default();
        let is_intrinsic =
            entry.name.is_empty() || entry.has("INTRINSIC-PROC") || entry.has("INTRINSIC");
        if is_function && is_intrinsic && !is_in(IMPURE, name) {
            return intrinsic(unit, callee, arguments, !entry.name.is_empty());
        }
        let specifics: Vec<_> = match entry.specifics {
            "" => vec![entry],
            names => names
                .split_whitespace()
                .map(|name| self.entry(name).unwrap_or_default())
                .collect(),
        };
        callee.specifics = entry
            .specifics
            .split_whitespace()
            .map(str::to_owned)
            .collect();
        let all = |attributes: &[&str]| {
            specifics
                .iter()
                .all(|entry| attributes.iter().any(|word| entry.has(word)))
        };
        callee.is_pure = all(&["PURE", "IMPLICIT-PURE"]) && !is_intrinsic;
        callee.is_elemental = all(&["ELEMENTAL"]);
        let mut defined = self
            .scopes
            .iter()
            .rev()
            .filter(|_| entry.has("STATEMENT-PROC"));
        if let Some(&effects) = defined.find_map(|scope| scope.statement_functions.get(name)) {
            (callee.is_pure, callee.is_elemental) = (effects < Effects::Any, true);
            callee.is_intrinsic = effects == Effects::None;
            callee.reads_only_scalars = effects <= Effects::ReadsScalars;
        }
        if callee.specifics == [name] && unit.records.contains_key(name) {
            // It is a structure's constructor.
            (callee.is_pure, callee.reads_only_scalars) = (true, true);
            callee.result = Some(Type::Record(name.to_owned()));
            return callee;
        }
        if let [only] = specifics[..] {
            callee.result = Some(only.entity(name).of);
            if !only.name.is_empty() {
                only.name.clone_into(&mut callee.name);
            }
        }
        callee
    }
}

fn with_rank(element: Type, rank: usize) -> Type {
    match rank {
        0 => element,
        _ => Type::Array {
            element: element.into(),
            shape: Shape::Assumed,
            extents: vec![Default::default(); rank],
        },
    }
}

/// The result of an intrinsic that rearranges an array, or combines its elements along a dimension.
fn transformed_type(unit: &Unit, name: &str, arguments: &[Expr]) -> Option<Type> {
    let first = (arguments.first()).filter(|it| !matches!(it.kind, ExprKind::Keyword(_)))?;
    let (element, rank) = (unit.type_of(first).scalar().clone(), unit.rank(first)?);
    Some(match name {
        "transpose" | "cshift" => with_rank(element, rank),
        "spread" => with_rank(element, rank + 1),
        "matmul" => {
            let second = arguments.get(1)?;
            (*unit.type_of(second).scalar() == element).then_some(())?;
            with_rank(element, (rank + unit.rank(second)?).checked_sub(2)?)
        }
        "count" => with_rank(Type::Integer(4), rank.checked_sub(1)?),
        _ => with_rank(
            element,
            rank.checked_sub(1).filter(|_| is_in(TOTALS, name))?,
        ),
    })
}

fn intrinsic(unit: &Unit, mut callee: Callee, arguments: &[Expr], is_certain: bool) -> Callee {
    let name = callee.name.as_str();
    let first = arguments
        .first()
        .map_or(Type::Unknown, |first| unit.type_of(first).scalar().clone());
    let has_dimension = arguments
        .iter()
        .skip(1)
        .any(|argument| match &argument.kind {
            ExprKind::Keyword(keyword) => keyword == "dim",
            _ => {
                name != "dot_product"
                    && !matches!(unit.type_of(argument).scalar(), Type::Logical(_))
            }
        });
    callee.is_inquiry = is_in(INQUIRIES, name);
    callee.is_elemental = true;
    callee.result = match name {
        "merge" if first == Type::Character => Some(Type::Unknown),
        "abs" if matches!(first, Type::Complex(_)) => Some(Type::Real(8)),
        _ if is_in(LIKE_ARGUMENT, name) => None,
        _ if is_in(GIVE_INTEGERS, name) => Some(Type::Integer(4)),
        _ if is_in(GIVE_REALS, name) => Some(Type::Real(8)),
        "cmplx" | "dcmplx" => Some(Type::Complex(8)),
        "btest" | "isnan" => Some(Type::Logical(4)),
        _ => {
            callee.is_elemental = false;
            Some(match name {
                "lbound" | "ubound" if !has_dimension => Type::Unknown,
                "shape" => Type::Unknown,
                "present" | "allocated" | "associated" | "is_contiguous" => Type::Logical(4),
                "huge" | "tiny" | "epsilon" => first,
                _ if callee.is_inquiry => Type::Integer(4),
                "count" if !has_dimension => Type::Integer(4),
                _ if is_in(TOTALS, name) && !has_dimension => first,
                _ if let Some(of) = transformed_type(unit, name, arguments) => of,
                _ if is_certain => Type::Unknown,
                _ => return callee,
            })
        }
    };
    callee.is_intrinsic = true;
    callee.operator = match name {
        "max" | "dmax1" | "amax1" | "max0" => Some(Operator::Max),
        "min" | "dmin1" | "amin1" | "min0" => Some(Operator::Min),
        "iand" | "ior" | "ieor" => Some(Operator::parse(name, true)),
        _ => None,
    };
    callee
}
