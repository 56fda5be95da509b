//! What is known of the system headers, which are not read.

use crate::model::{Callee, Operator, Type};

/// Functions of `math.h`, `complex.h` and C++'s library whose value depends only on their arguments.
const MATHS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 \
    expm1 fabs fdim floor fma fmax fmin fmod hypot ldexp lgamma log log10 log1p log2 logb nearbyint nextafter pow \
    remainder rint round scalbn sin sinh sqrt tan tanh tgamma trunc cabs carg cexp cimag clog conj cpow creal csqrt \
    real imag norm arg huge_val inf nan";
const GIVE_INTEGERS: &str = "labs llabs lround llround lrint llrint ilogb isnan isinf isinf_sign isfinite signbit \
    popcount popcountl popcountll clz clzll ctz ctzll acc_on_device goacc_parlevel_id goacc_parlevel_size";

/// The type that a keyword or a standard name stands for.
pub fn standard_type(words: &str) -> Option<Type> {
    let has = |word| words.split_whitespace().any(|found| found == word);
    let width = words
        .trim_start_matches('u')
        .strip_prefix("int")
        .and_then(|rest| rest.strip_suffix("_t"));
    Some(match words {
        _ if has("long") && has("double") => Type::Unknown,
        _ if has("__int128") || has("__int128_t") || has("__uint128_t") => Type::Integer(16),
        _ if has("double") => Type::Real(8),
        _ if has("float") => Type::Real(4),
        _ if has("bool") || has("_Bool") => Type::Logical(1),
        _ if has("char") => Type::Integer(1),
        _ if has("short") => Type::Integer(2),
        _ if has("long") => Type::Integer(8),
        _ if has("int") || has("unsigned") || has("signed") => Type::Integer(4),
        "size_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" | "off_t" | "ulong" => {
            Type::Integer(8)
        }
        "uint" => Type::Integer(4),
        _ => Type::Integer(width?.parse::<u8>().ok()? / 8),
    })
}

pub fn standard_function(name: &str) -> Option<Callee> {
    let name = name.strip_prefix("__builtin_").unwrap_or(name);
    let is_in = |list: &str, name: &str| list.split_ascii_whitespace().any(|word| word == name);
    let double = name.strip_suffix('f').filter(|double| is_in(MATHS, double));
    let result = match name {
        "max" | "min" | "abs" | "clamp" | "expect" => None,
        _ if is_in(GIVE_INTEGERS, name) => Some(Type::Integer(8)),
        _ if is_in(MATHS, name) => Some(Type::Real(8)),
        _ => Some(double.map(|_| Type::Real(4))?),
    };
    Some(Callee {
        name: name.to_owned(),
        result,
        is_intrinsic: true,
        is_function: true,
        operator: match double.unwrap_or(name) {
            "max" | "fmax" => Some(Operator::Max),
            "min" | "fmin" => Some(Operator::Min),
            _ => None,
        },
        ..Callee::default()
    })
}
