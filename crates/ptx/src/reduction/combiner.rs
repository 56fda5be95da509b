//! Assembles the device function that combines values for one reduction, from `kernels/reduce`.

use super::operator::{Operator, Reduction};
use crate::ir::Kind;
use crate::library::PREFIX;

macro_rules! kernel {
    ($name:literal) => {
        include_str!(concat!("../../../../kernels/reduce/", $name, ".ptx"))
    };
}

/// The variables that contended combiners share.
const TABLES: &str = kernel!("tables");

/// The name of a reduction's combiner, such as `__acc_rs_add_f64`.
pub fn name(
    Reduction {
        operator,
        kind,
        bits,
    }: Reduction,
) -> String {
    let operator = match operator {
        Operator::Add => "add",
        Operator::Multiply => "mul",
        Operator::MultiplyComplex => "mul_complex",
        Operator::MultiplyComplexChecked => "mul_checked_complex",
        Operator::Min => "min",
        Operator::Max => "max",
        Operator::And => "and",
        Operator::Or => "or",
        Operator::Xor => "xor",
    };
    format!("{PREFIX}{operator}_{}{bits}", letter(kind))
}

fn letter(kind: Kind) -> &'static str {
    match kind {
        Kind::Unsigned => "u",
        Kind::Signed => "s",
        Kind::Float => "f",
    }
}

/// Whether one atomic instruction of the architecture `sm` always gives the right answer.
pub fn is_native(
    Reduction {
        operator,
        kind,
        bits,
    }: Reduction,
    sm: u32,
) -> bool {
    match kind {
        Kind::Float => operator == Operator::Add && bits == 64 && sm >= 60,
        _ => operator != Operator::Multiply && matches!(bits, 32 | 64),
    }
}

fn commit(reduction: Reduction, sm: u32) -> String {
    if is_native(reduction, sm) {
        return kernel!("commit/native").to_owned();
    }
    let attempt = match reduction.bits {
        32 | 64 => concat!(kernel!("commit/unchanged"), kernel!("commit/swap")),
        128 => kernel!("commit/locked"),
        _ => concat!(kernel!("commit/unchanged"), kernel!("commit/locked")),
    };
    let contended = kernel!("commit/contended").replace("{{attempt}}", attempt);
    match reduction {
        Reduction {
            operator: Operator::Add,
            kind: Kind::Float,
            bits: 32,
        } => [kernel!("commit/native_unless_tiny"), &contended].concat(),
        _ => contended,
    }
}

fn operator(
    Reduction {
        operator,
        kind,
        bits,
    }: Reduction,
) -> String {
    let complex_product = |recovery| {
        let (unpack, pack) = match bits {
            64 => (
                "mov.b64 {%a, %b}, %v0; mov.b64 {%c, %d}, %w0;",
                "mov.b64 %r0, {%real, %imaginary}; mov.b64 %r1, 0;",
            ),
            _ => (
                "mov.b64 %a, %v0; mov.b64 %b, %v1; mov.b64 %c, %w0; mov.b64 %d, %w1;",
                "mov.b64 %r0, %real; mov.b64 %r1, %imaginary;",
            ),
        };
        let product = kernel!("operator/complex_product").replace("{{recover}}", recovery);
        product
            .replace("{{unpack}}", unpack)
            .replace("{{pack}}", pack)
    };
    match (operator, kind, bits) {
        (Operator::MultiplyComplex, ..) => complex_product(""),
        (Operator::MultiplyComplexChecked, ..) => {
            complex_product(kernel!("operator/complex_recovery"))
        }
        (_, Kind::Float, _) => kernel!("operator/float").to_owned(),
        (Operator::Add, _, 128) => kernel!("operator/wide_sum").to_owned(),
        (Operator::Multiply, _, 128) => kernel!("operator/wide_product").to_owned(),
        (_, _, 128) => kernel!("operator/wide_extreme").to_owned(),
        _ => kernel!("operator/integer").to_owned(),
    }
}

/// The definition of a reduction's combiner for the architecture `sm`, after declarations of what it uses.
pub fn text(reduction: Reduction, sm: u32) -> String {
    let product = |name, ty| {
        let parts = format!(", .param .{ty} %part").repeat(4);
        format!(".extern .func {name} (.param .u64 %to{parts});\n")
    };
    let libgcc = product("__mulsc3", "f32") + &product("__muldc3", "f64");
    [TABLES, &libgcc, &definition(reduction, sm)].concat()
}

fn definition(reduction: Reduction, sm: u32) -> String {
    let Reduction { kind, bits, .. } = reduction;
    let (instruction, kind_letter) = match (reduction.operator, kind) {
        (Operator::Add, _) => ("add", letter(kind)),
        (Operator::Min, _) => ("min", letter(kind)),
        (Operator::Max, _) => ("max", letter(kind)),
        (Operator::And, _) => ("and", "b"),
        (Operator::Or, _) => ("or", "b"),
        (Operator::Xor, _) => ("xor", "b"),
        (_, Kind::Float) => ("mul", "f"),
        _ => ("mul.lo", "u"),
    };
    // A part comes before the placeholders that it contains.
    let values: [(&str, &str); 13] = [
        ("commit", &commit(reduction, sm)),
        ("operator", &operator(reduction)),
        ("name", &name(reduction)),
        ("instruction", instruction),
        ("kind", kind_letter),
        ("sign", letter(kind)),
        (
            "comparison",
            if reduction.operator == Operator::Min {
                "lt"
            } else {
                "gt"
            },
        ),
        (
            "libgcc_product",
            if bits == 64 { "__mulsc3" } else { "__muldc3" },
        ),
        ("mask", &format!("{:#x}", reduction.mask())),
        ("bits", &bits.to_string()),
        ("word_bits", &bits.min(64).to_string()),
        ("part_bits", &(bits / 2).to_string()),
        ("part_bytes", &(bits / 16).to_string()),
    ];
    let fill = |text: String, (key, value): &(&str, &str)| {
        text.replace(&["{{", key, "}}"].concat(), value)
    };
    values.iter().fold(kernel!("combiner").to_owned(), fill)
}
