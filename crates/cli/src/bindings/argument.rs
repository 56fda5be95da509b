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
    /// `address`: the same, or a `c_ptr` by its value. `float[]` and its like take only that type.
    Address(String),
    /// `float`, `cudaEvent` and other types, by value.
    Value(String),
    /// `int*`, `cudaEvent*` and other types, by reference.
    Reference(String),
}

#[derive(Clone)]
pub struct Argument {
    pub kind: Kind,
    pub name: String,
}

pub fn fortran_type(name: &str) -> String {
    match name {
        "int" => "integer(c_int)".into(),
        "long" => "integer(c_int64_t)".into(),
        "float" | "double" => format!("real(c_{name})"),
        "float_complex" | "double_complex" => format!("complex(c_{name})"),
        _ => format!("type({name})"),
    }
}

impl Argument {
    pub fn parse(text: &str) -> Result<Self> {
        let (kind, name) =
            (text.trim().split_once(' ')).with_context(|| format!("`{text}` has no kind"))?;
        let integer = ["int", "operation", "fill", "diagonal", "side"]
            .into_iter()
            .find(|&it| it == kind);
        let kind = match (
            kind,
            integer,
            kind.strip_suffix('*'),
            kind.strip_suffix("[]"),
        ) {
            (_, Some(meaning), ..) => Kind::Int(meaning),
            (_, _, Some(target), _) => Kind::Reference(fortran_type(target)),
            (.., Some(element)) => Kind::Address(fortran_type(element)),
            ("long" | "long?", ..) => Kind::Long {
                optional: kind == "long?",
            },
            ("data", ..) => Kind::Data,
            ("address", ..) => Kind::Address(fortran_type("*")),
            _ => Kind::Value(fortran_type(kind)),
        };
        Ok(Self {
            kind,
            name: name.to_owned(),
        })
    }

    /// Its declaration for the program.
    pub fn declaration(&self) -> String {
        let name = &self.name;
        match &self.kind {
            Kind::Long { optional: true } => format!("class(*), intent(in), optional :: {name}\n"),
            Kind::Int(_) | Kind::Long { .. } => format!("class(*), intent(in) :: {name}\n"),
            Kind::Address(element) => format!("{element}, dimension(..), target :: {name}\n"),
            Kind::Data | Kind::Value(_) | Kind::Reference(_) => self.c_declaration(),
        }
    }

    /// Its declaration in the interface of the C function.
    pub fn c_declaration(&self) -> String {
        let name = &self.name;
        match &self.kind {
            Kind::Int(_) => format!("integer(c_int), value :: {name}\n"),
            Kind::Long { .. } => format!("integer(c_int64_t), value :: {name}\n"),
            Kind::Data => format!(
                "!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*), dimension(*), target :: {name}\n"
            ),
            Kind::Address(_) => format!("type(c_ptr), value :: {name}\n"),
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
            Kind::Address(_) => format!("c_loc({name})"),
            Kind::Data | Kind::Value(_) | Kind::Reference(_) => name.clone(),
        }
    }
}

/// What `text` gives for each argument, with commas between.
pub fn list(arguments: &[Argument], text: impl Fn(&Argument) -> String) -> String {
    arguments.iter().map(text).collect::<Vec<_>>().join(", ")
}

pub fn names(arguments: &[Argument]) -> String {
    list(arguments, |argument| argument.name.clone())
}

pub fn declarations(arguments: &[Argument]) -> String {
    arguments.iter().map(Argument::declaration).collect()
}
