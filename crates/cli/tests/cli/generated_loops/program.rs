//! Puts regions into source files, as procedures that `driver.c` calls.

use std::fmt::Write;

use super::nest::Region;
use super::spelling::Language;

/// An argument's name, and its declarations in C and in Fortran.
type Array = (&'static str, &'static str, &'static str);

const ARRAYS: [Array; 6] = [
    ("a", "long *restrict a", "integer(8) :: a(-half:half)"),
    ("b", "long *b", "integer(8) :: b(-half:half)"),
    (
        "g",
        "long g[restrict SIDE][SIDE]",
        "integer(8) :: g(-edge:far, -edge:far)",
    ),
    (
        "h",
        "long h[SIDE][SIDE]",
        "integer(8) :: h(-edge:far, -edge:far)",
    ),
    (
        "cells",
        "struct cell *cells",
        "type(cell) :: cells(-half:half)",
    ),
    (
        "pool",
        "long *pool",
        "integer(8), target :: pool(0:4 * half + 2)",
    ),
];
const INPUTS: [&str; 6] = ["n", "m", "s", "d", "u", "shift"];
const INTEGERS: [&str; 6] = ["i", "j", "k", "l", "sweep", "next"];
const LONGS: [&str; 9] = [
    "t", "at", "part", "total", "most", "least", "bits", "factor", "flag",
];

fn mentions(text: &str, name: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .any(|word| word == name)
}

/// Fortran's arrays need no clause, apart from the one that the pointers share.
fn in_data_construct(language: Language, text: &str, arrays: &[Array]) -> String {
    if language == Language::Fortran {
        let has_pool = arrays.iter().any(|array| array.0 == "pool");
        return if has_pool {
            format!("!$acc data copy(pool)\n{text}\n!$acc end data")
        } else {
            text.to_owned()
        };
    }
    let whole = |&(name, ..): &Array| match name {
        "g" | "h" => format!("{name}[0:SIDE]"),
        "pool" => "pool[0:POOL]".to_owned(),
        _ => format!("{name}[0:LENGTH]"),
    };
    let items: Vec<_> = arrays
        .iter()
        .map(whole)
        .chain(["results[0:1]".to_owned()])
        .collect();
    format!(
        "#pragma acc data copy({})\n{{\n{text}\n}}",
        items.join(", ")
    )
}

/// The procedure `nest_{number}`, and `{prefix}_{number}`, which gives it its arguments.
fn procedures(language: Language, region: &Region, prefix: &str, number: usize) -> String {
    let uses = |name: &str| match name {
        "pool" | "shift" => mentions(&region.text, "p") || mentions(&region.text, "q"),
        _ => mentions(&region.text, name),
    };
    let is_result = |name: &str| uses(name) && region.results.contains(&name);
    let arrays: Vec<_> = ARRAYS.into_iter().filter(|array| uses(array.0)).collect();
    let inputs: Vec<_> = INPUTS.into_iter().filter(|name| uses(name)).collect();
    let (mut declarations, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());
    let result =
        |slot: usize| language.either(format!("results[{slot}]"), format!("results({slot})"));
    after.push(language.assign(&result(0), &number.to_string()));
    for (slot, name) in (1..)
        .zip(INTEGERS.into_iter().chain(LONGS))
        .filter(|(_, name)| uses(name))
    {
        let types = if LONGS.contains(&name) {
            ("long", "integer(8) ::")
        } else {
            ("int", "integer ::")
        };
        declarations
            .push(language.statement(&format!("{} {name}", language.either(types.0, types.1))));
        before.push(language.assign(name, &slot.to_string()));
        after.extend(is_result(name).then(|| language.assign(&result(slot), name)));
    }
    if uses("w") {
        declarations.push(
            language
                .either("long w[SIDE] = {0};", "integer(8) :: w(-edge:far)")
                .to_owned(),
        );
        before.push(language.either("", "w = 0").to_owned());
        let element = language.element("w", &["2".to_owned()]);
        after.extend(is_result("w").then(|| language.assign(&result(0), &element)));
    }
    declarations.extend(uses("row").then(|| "long *row;".to_owned()));
    for (name, start) in [("p", "1"), ("q", "1 + shift")]
        .into_iter()
        .filter(|(name, _)| uses(name))
    {
        declarations.push(language.either(
            format!("long *{name};"),
            format!("integer(8), pointer :: {name}(:)"),
        ));
        before.push(language.either(
            format!("{name} = pool + {start};"),
            format!("{name}(-half:) => pool({start}:{start} + 2 * half)"),
        ));
    }
    let inputs: Vec<_> = inputs
        .into_iter()
        .filter(|&name| name != "shift" || uses("q"))
        .collect();
    let names: Vec<_> = (inputs.iter().copied())
        .chain(arrays.iter().map(|array| array.0))
        .chain(["results"])
        .collect();
    let text = in_data_construct(language, &region.text, &arrays);
    let body = [declarations, before, vec![text], after]
        .concat()
        .join("\n");
    let arguments: Vec<_> = names
        .iter()
        .map(|name| format!("state{}{name}", language.either("->", "%")))
        .collect();
    let (arguments, entry) = (arguments.join(", "), format!("{prefix}_{number}"));
    if language == Language::C {
        let parameters: Vec<_> = (inputs.iter().map(|name| format!("int {name}")))
            .chain(arrays.iter().map(|array| array.1.to_owned()))
            .chain(["long *results".to_owned()])
            .collect();
        return format!(
            "static void nest_{number}({}) {{\n{body}\n}}\n\
             void {entry}(struct state *state) {{ nest_{number}({arguments}); }}\n",
            parameters.join(", ")
        );
    }
    let parameters: String = (inputs.iter().map(|name| format!("integer :: {name}\n")))
        .chain(arrays.iter().map(|array| format!("{}\n", array.2)))
        .collect();
    format!(
        "subroutine nest_{number}({})\n{parameters}integer(8) :: results(0:15)\n{body}\nend subroutine\n\
         subroutine {entry}(state) bind(c)\ntype(whole_state), target :: state\n\
         call nest_{number}({arguments})\nend subroutine\n",
        names.join(", ")
    )
}

/// A source file of `regions`, whose names for the linker start with `prefix`.
pub fn source(language: Language, regions: &[Region], prefix: &str) -> String {
    let each = regions
        .iter()
        .enumerate()
        .map(|(number, region)| procedures(language, region, prefix, number));
    let each: String = each.collect();
    match language {
        Language::C => format!("#include \"state.h\"\n{each}"),
        Language::Fortran => format!(
            "module {prefix}\n{}{each}end module\n",
            include_str!("state.inc")
        ),
    }
}

pub fn without_directives(language: Language, source: &str) -> String {
    let sentinel = language.directive("");
    source
        .lines()
        .filter(|line| !line.starts_with(&sentinel))
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// The list of nests that `driver.c` includes.
pub fn list(count: usize) -> String {
    (0..count).fold(String::new(), |mut list, number| {
        writeln!(list, "NEST({number})").unwrap();
        list
    })
}
