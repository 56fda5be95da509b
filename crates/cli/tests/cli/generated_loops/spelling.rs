//! How C and Fortran spell the same expressions and statements.

use Language::{C, Fortran};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Fortran,
}

/// A loop over `low..=high`, from either end.
#[derive(Clone)]
pub struct Header {
    pub index: &'static str,
    pub low: String,
    pub high: String,
    pub stride: &'static str,
    pub descends: bool,
    /// In C, whether it compares with `<` or `>`.
    pub is_strict: bool,
}

pub fn plus(value: &str, offset: i32) -> String {
    match offset {
        0 => value.to_owned(),
        1.. => format!("{value} + {offset}"),
        _ => format!("{value} - {}", -offset),
    }
}

impl Language {
    pub fn either<T>(self, c: T, fortran: T) -> T {
        if self == C { c } else { fortran }
    }

    pub fn extension(self) -> &'static str {
        self.either("c", "f90")
    }

    pub fn directive(self, text: &str) -> String {
        format!("{} {text}", self.either("#pragma acc", "!$acc"))
    }

    pub fn statement(self, text: &str) -> String {
        format!("{text}{}", self.either(";", ""))
    }

    pub fn assign(self, target: &str, value: &str) -> String {
        self.statement(&format!("{target} = {value}"))
    }

    /// `target = target operator value`.
    pub fn update(self, target: &str, operator: char, value: &str) -> String {
        match self {
            C => format!("{target} {operator}= {value};"),
            Fortran if operator == '^' => format!("{target} = ieor({target}, {value})"),
            Fortran => format!("{target} = {target} {operator} ({value})"),
        }
    }

    /// An element of `array`, or of its member as in `cells.x`. The last subscript is the contiguous one.
    pub fn element(self, array: &str, subscripts: &[String]) -> String {
        let (name, member) = array.split_at(array.find('.').unwrap_or(array.len()));
        if self == Fortran {
            let reversed: Vec<_> = subscripts.iter().rev().cloned().collect();
            return format!(
                "{name}({}){}",
                reversed.join(", "),
                member.replace('.', "%")
            );
        }
        let origin = if matches!(name, "g" | "h" | "w") {
            "EDGE"
        } else {
            "HALF"
        };
        let each = subscripts.iter().map(|at| format!("[{origin} + {at}]"));
        format!("{name}{}{member}", each.collect::<String>())
    }

    pub fn low_bits(self, value: &str, mask: u32) -> String {
        self.either(
            format!("({value} & {mask})"),
            format!("iand({value}, {mask}_8)"),
        )
    }

    pub fn larger(self, one: &str, other: &str) -> String {
        self.either(
            format!("{one} > {other} ? {one} : {other}"),
            format!("max({one}, {other})"),
        )
    }

    pub fn repeat(self, header: &Header, body: &str) -> String {
        let Header {
            index,
            low,
            high,
            stride,
            descends,
            is_strict,
        } = header;
        let (first, last) = if *descends { (high, low) } else { (low, high) };
        if self == Fortran {
            let step = match (descends, *stride) {
                (false, "1") => String::new(),
                (false, _) => format!(", {stride}"),
                (true, _) => format!(", -{stride}"),
            };
            return format!("do {index} = {first}, {last}{step}\n{body}\nend do");
        }
        let (comparison, sign, beyond) = if *descends {
            ('>', '-', -1)
        } else {
            ('<', '+', 1)
        };
        let test = if *is_strict {
            format!("{comparison} {}", plus(last, beyond))
        } else {
            format!("{comparison}= {last}")
        };
        let step = match *stride {
            "1" => format!("{sign}{sign}"),
            _ => format!(" {sign}= {stride}"),
        };
        format!("for ({index} = {first}; {index} {test}; {index}{step}) {{\n{body}\n}}")
    }

    pub fn branch(self, condition: &str, then: &str, otherwise: Option<String>) -> String {
        let (open, between, close) =
            self.either(("{", "} else {", "}"), ("then", "else", "end if"));
        let otherwise = otherwise.map_or(String::new(), |arm| format!("{between}\n{arm}\n"));
        format!("if ({condition}) {open}\n{then}\n{otherwise}{close}")
    }
}
