//! A function whose `address` arguments are all data, or all `c_ptr`, as in NVIDIA's modules.
//!
//! One procedure cannot take both: to an assumed-type argument, gfortran passes a `c_ptr` now by its
//! value and now by its address. So the first address chooses among procedures by its type. A `unit`
//! is the size of that type, and `same*` a scalar of it; with `c_ptr`, they are 1 and an integer.

use super::argument::Kind;
use super::function::Function;

/// The types that the first address may have, with their sizes.
const ELEMENTS: [(&str, usize); 8] = [
    ("byte", 1),
    ("int", 4),
    ("long", 8),
    ("logical", 4),
    ("float", 4),
    ("double", 8),
    ("float_complex", 8),
    ("double_complex", 16),
];

/// The procedures behind the function's name, unless it has no address.
pub fn specifics(function: &Function) -> Option<Vec<Function>> {
    let first = function
        .arguments
        .iter()
        .position(|it| it.kind == Kind::Address)?;
    let specific = |element: Option<(&str, usize)>| {
        let mut specific = function.clone();
        specific.name += &format!("_of_{}", element.map_or("pointer", |(name, _)| name));
        let (scalar, bytes) = element.unwrap_or(("int", 1));
        for (index, argument) in specific.arguments.iter_mut().enumerate() {
            argument.kind = match (&argument.kind, element) {
                (Kind::Address, None) => Kind::named("c_ptr"),
                (Kind::Address, Some(_)) if index == first => Kind::named(&format!("{scalar}[]")),
                (Kind::Unit(_), _) => Kind::Unit(bytes),
                (kind, _) if *kind == Kind::named("same*") => Kind::named(&format!("{scalar}[]")),
                _ => continue,
            };
        }
        specific
    };
    Some(
        ELEMENTS
            .map(Some)
            .into_iter()
            .chain([None])
            .map(specific)
            .collect(),
    )
}

/// The declarations that give `specifics` the one name `name`.
pub fn interface(name: &str, specifics: &[Function]) -> String {
    let names: Vec<_> = specifics
        .iter()
        .map(|specific| specific.name.as_str())
        .collect();
    let names = names.join(", ");
    format!("interface {name}\nmodule procedure {names}\nend interface\nprivate :: {names}\n")
}
