//! Makes each parallel loop of rewritten source run backwards.
//!
//! An emulated device runs iterations in order, which hides a dependence that was overlooked.

use super::spelling::Language;

/// How many loops the directive on `line` shares out among threads.
pub fn parallel_loops(language: Language, line: &str) -> usize {
    let Some(clauses) = line.trim_start().strip_prefix(&language.directive("")) else {
        return 0;
    };
    let words: Vec<_> = clauses.split([' ', '(', ')']).collect();
    let position = |word| words.iter().position(|own| *own == word);
    let is_parallel = position("loop").is_some() && position("seq").is_none();
    let depth = position("collapse").map_or(1, |at| words[at + 1].parse().unwrap());
    if is_parallel { depth } else { 0 }
}

/// `text` with no line markers, and with each directive and loop header on one line.
pub fn joined(language: Language, text: &str) -> String {
    let mut joined = String::new();
    let mut open = 0;
    for line in text.lines().filter(|line| !line.starts_with("# ")) {
        let mut line = line.trim();
        if language == Language::Fortran && joined.ends_with("&\n") {
            joined.truncate(joined.len() - 2);
            line = line.trim_start_matches("!$acc").trim_start_matches('&');
        }
        open += line.matches('(').count().cast_signed() - line.matches(')').count().cast_signed();
        joined += line;
        joined.push(if language == Language::C && open > 0 {
            ' '
        } else {
            '\n'
        });
    }
    joined
}

/// The parts of `text` between the `separator`s outside parentheses, up to a `)` that it did not open, and the rest.
fn split(text: &str, separator: char) -> (Vec<&str>, &str) {
    let (mut parts, mut start, mut depth, mut end) = (Vec::new(), 0, 0, text.len());
    for (at, letter) in text.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 0 => {
                end = at;
                break;
            }
            ')' => depth -= 1,
            _ if letter == separator && depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..end].trim());
    (parts, &text[end..])
}

/// The index's last value. In an empty loop it is a step or more before the first.
fn last_value(first: &str, limit: &str, step: &str) -> String {
    format!("({first}) + ((({limit}) - ({first}) + ({step})) / ({step}) - 1) * ({step})")
}

fn reverse_c(header: &str) -> String {
    let (parts, rest) = split(header, ';');
    let (index, first) = parts[0].split_once(" = ").unwrap();
    let (comparison, limit) = parts[1][index.len()..].trim().split_once(' ').unwrap();
    let stride = parts[2].split_once("= ").map_or("1", |(_, stride)| stride);
    let (sign, back, backwards) = if comparison.starts_with('<') {
        ('+', '-', ">=")
    } else {
        ('-', '+', "<=")
    };
    let limit = format!("({limit}) {back} {}", u8::from(!comparison.ends_with('=')));
    let last = last_value(first, &limit, &format!("{sign}({stride})"));
    // GCC's `collapse` needs a length of zero, and not less, for an empty loop.
    let none = format!("({first}) {back} ({stride})");
    format!(
        "for ({index} = ({last}) {backwards} ({first}) ? {last} : {none}; {index} {backwards} ({first}); {index} {back}= {stride}{rest}"
    )
}

fn reverse_fortran(header: &str) -> String {
    let (index, bounds) = header.split_once('=').unwrap();
    let (parts, _) = split(bounds, ',');
    let (first, step) = (parts[0], parts.get(2).unwrap_or(&"1"));
    let last = last_value(first, parts[1], step);
    let start =
        format!("merge({last}, ({first}) - ({step}), ({last} - ({first})) * ({step}) >= 0)");
    format!("do {index} = {start}, {first}, -({step})")
}

/// Takes what [`joined`] gives.
pub fn reversed(language: Language, text: &str) -> String {
    let mut pending = 0;
    let lines = text.lines().map(|line| {
        let header = line
            .strip_prefix(language.either("for (", "do "))
            .filter(|_| pending > 0);
        let Some(header) = header else {
            let announced = parallel_loops(language, line);
            assert!(
                pending == 0 || announced == 0,
                "a loop was missed before {line}"
            );
            pending += announced;
            return format!("{line}\n");
        };
        pending -= 1;
        language.either(reverse_c as fn(&str) -> String, reverse_fortran)(header) + "\n"
    });
    lines.collect()
}
