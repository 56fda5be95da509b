//! How one argument is declared in Fortran, and how it reaches C.
//!
//! nvfortran converts integers of any kind and takes data of any type and rank. gfortran does so only
//! for polymorphic and assumed-type arguments, which `acc_rs_arguments` converts.

use anyhow::{Context, Result};

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// `int`, and BLAS's `operation`, `fill`, `diagonal` and `side`, which may also be letters.
    Int(&'static str),
    /// `long`: a size or a stream. `long?` may be left out, for 0.
    Long { optional: bool },
    /// `data`: any variable or array element, by its address.
    Data,
    /// `address`: an array of any rank or an element, or else a `c_ptr`. See `generic`.
    Address,
    /// `float[]` and its like: an array or an element of that type.
    Array(String),
    /// `unit`: the bytes in what a count counts. Only C has this argument. See `generic`.
    Unit(usize),
    /// `float`, `cudaEvent` and other types, by value.
    Value(String),
    /// `int*`, `cudaEvent*` and other types, by reference.
    Reference(String),
    /// `double_complex*`, which CUDA wants on 16 bytes, and gfortran puts on 8.
    WideScalar,
}

#[derive(Clone)]
pub struct Argument {
    pub kind: Kind,
    pub name: String,
}

pub fn fortran_type(name: &str) -> String {
    match name {
        "byte" => "integer(c_int8_t)".into(),
        "int" => "integer(c_int)".into(),
        "long" => "integer(c_int64_t)".into(),
        "logical" => "logical(4)".into(),
        "float" | "double" => format!("real(c_{name})"),
        "float_complex" | "double_complex" => format!("complex(c_{name})"),
        _ => format!("type({name})"),
    }
}

impl Kind {
    pub fn named(name: &str) -> Self {
        let integers = ["int", "operation", "fill", "diagonal", "side"];
        if let Some(meaning) = integers.into_iter().find(|&it| it == name) {
            return Self::Int(meaning);
        }
        match (name, name.strip_suffix('*'), name.strip_suffix("[]")) {
            ("long" | "long?", ..) => Self::Long {
                optional: name == "long?",
            },
            ("data", ..) => Self::Data,
            ("address", ..) => Self::Address,
            ("unit", ..) => Self::Unit(1),
            ("double_complex*", ..) => Self::WideScalar,
            (_, Some(target), _) => Self::Reference(fortran_type(target)),
            (.., Some(element)) => Self::Array(fortran_type(element)),
            _ => Self::Value(fortran_type(name)),
        }
    }
}

impl Argument {
    pub fn new(kind: &str, name: &str) -> Self {
        Self {
            kind: Kind::named(kind),
            name: name.to_owned(),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (kind, name) =
            (text.trim().split_once(' ')).with_context(|| format!("`{text}` has no kind"))?;
        Ok(Self::new(kind, name))
    }

    /// Its declaration for the program.
    pub fn declaration(&self) -> String {
        let name = &self.name;
        match &self.kind {
            Kind::Long { optional: true } => format!("class(*), intent(in), optional :: {name}\n"),
            Kind::Int(_) | Kind::Long { .. } => format!("class(*), intent(in) :: {name}\n"),
            Kind::Address => format!("type(*), dimension(..), target :: {name}\n"),
            Kind::Array(element) => format!("{element}, dimension(..), target :: {name}\n"),
            Kind::WideScalar => format!("complex(c_double), target :: {name}\n"),
            Kind::Unit(_) => String::new(),
            Kind::Data | Kind::Value(_) | Kind::Reference(_) => self.c_declaration(),
        }
    }

    /// Its declaration in the interface of the C function.
    pub fn c_declaration(&self) -> String {
        let name = &self.name;
        match &self.kind {
            Kind::Int(_) => format!("integer(c_int), value :: {name}\n"),
            Kind::Long { .. } | Kind::Unit(_) => format!("integer(c_int64_t), value :: {name}\n"),
            Kind::Data => format!(
                "!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*), dimension(*), target :: {name}\n"
            ),
            Kind::Address | Kind::Array(_) | Kind::WideScalar => {
                format!("type(c_ptr), value :: {name}\n")
            }
            Kind::Value(its_type) => format!("{its_type}, value :: {name}\n"),
            Kind::Reference(its_type) => format!("{its_type}, target :: {name}\n"),
        }
    }

    /// The expression that C is given.
    pub fn converted(&self) -> String {
        let name = &self.name;
        match &self.kind {
            Kind::Int(meaning) => format!("as_{meaning}({name})"),
            Kind::Long { .. } => format!("as_long({name})"),
            Kind::Address => format!("acc_rs_address_of({name})"),
            Kind::Array(_) => format!("c_loc({name})"),
            Kind::WideScalar => format!("aligned({name}, {name}_room)"),
            Kind::Unit(bytes) => format!("{bytes}_c_int64_t"),
            Kind::Data | Kind::Value(_) | Kind::Reference(_) => name.clone(),
        }
    }

    /// What `converted` needs declared, and the statement that follows the call.
    pub fn before_and_after(&self) -> Option<(String, String)> {
        let name = &self.name;
        (self.kind == Kind::WideScalar).then(|| {
            (
                format!("complex(c_double), target :: {name}_room(2)\n"),
                format!("call put_back({name}, {name}_room)\n"),
            )
        })
    }
}

/// What `text` gives for each argument, with commas between.
pub fn list<'a>(
    arguments: impl IntoIterator<Item = &'a Argument>,
    text: impl Fn(&Argument) -> String,
) -> String {
    arguments
        .into_iter()
        .map(text)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The names of those that the program gives.
pub fn names(arguments: &[Argument]) -> String {
    let given = arguments
        .iter()
        .filter(|it| !matches!(it.kind, Kind::Unit(_)));
    list(given, |argument| argument.name.clone())
}

pub fn declarations(arguments: &[Argument]) -> String {
    arguments.iter().map(Argument::declaration).collect()
}
