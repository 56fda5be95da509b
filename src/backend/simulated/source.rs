//! What the program's source files, where they are at hand, tell of a line in a kernel.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use acc_sim::{Location, Use};

use crate::config::Trust;
use crate::observe::Place;

/// Fortran's functions that are most often found beside an array, and written like one.
const NOT_ARRAYS: [&str; 16] = [
    "if", "while", "abs", "min", "max", "mod", "sqrt", "exp", "log", "sin", "cos", "real", "int",
    "dble", "sum", "size",
];

/// The files of one construct.
#[derive(Clone, Copy)]
pub struct Sources {
    /// The construct, if the kernel has one.
    pub region: Option<Place>,
}

impl Sources {
    /// The lines of a file, up to that of `location`.
    fn lines(self, location: &Location) -> Option<Vec<String>> {
        // PTX has a path as the compiler was given it. The host's debug information has it whole.
        let source = self.region.map(Place::source);
        let whole = source.as_ref().and_then(|source| source.line.as_ref());
        let whole = whole.map(|(path, _)| Path::new(OsStr::from_bytes(path.to_bytes())));
        let folders = whole.into_iter().flat_map(Path::ancestors).skip(1);
        let mut paths = folders
            .map(|folder| folder.join(&location.file))
            .chain([PathBuf::from(&location.file)]);
        let path = paths
            .find(|path| path.is_file())
            .filter(|_| Trust::of_this_process() == Trust::Full)?;
        let text = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned();
        let lines = Vec::from_iter(text.lines().take(location.line as usize).map(str::to_owned));
        (lines.len() == location.line as usize).then_some(lines)
    }

    /// The text of a line.
    pub fn line(self, location: &Location) -> Option<String> {
        self.lines(location)?.pop()
    }

    /// Whether a line is an `atomic` directive, or comes straight after one.
    pub fn is_under_atomic(self, location: &Location) -> bool {
        let lines = self.lines(location).unwrap_or_default();
        let filled = lines.iter().rev().filter(|line| !line.trim().is_empty());
        filled.take(2).any(|line| is_atomic_directive(line))
    }

    /// Whether two lines may be in different gang loops. Without their source, any two may.
    pub fn may_be_in_two_loops(self, one: &Location, other: &Location) -> bool {
        let (first, last) = (one.min(other), one.max(other));
        if first.file != last.file {
            return true;
        }
        let has_loop = |lines: Vec<String>| {
            let mut between = lines.iter().skip(first.line as usize);
            between.any(|line| may_start_gang_loop(line))
        };
        first.line != last.line && self.lines(last).is_none_or(has_loop)
    }

    /// Whether a line assigns to a whole variable, and not to an element or member, if that can be told.
    pub fn assigns_variable(self, location: &Location) -> Option<bool> {
        assigns_variable(&self.line(location)?)
    }

    /// The name of what an access at `location` uses, where the line leaves no doubt.
    pub fn name(self, location: &Location, usage: Use) -> Option<String> {
        let mut line = self.line(location)?;
        if is_atomic_directive(&line) {
            let next = Location {
                line: location.line + 1,
                ..location.clone()
            };
            line = self.line(&next)?;
        }
        let extension = Path::new(&location.file).extension().unwrap_or_default();
        let is_fortran = matches!(extension.as_bytes().first(), Some(b'f' | b'F'));
        name_in(&line, location.column as usize, usage, is_fortran).map(str::to_owned)
    }
}

/// The words that follow `acc` and `name`, if the line has that directive.
fn directive(line: &str, name: &str) -> Option<Vec<String>> {
    let line = line.to_ascii_lowercase();
    let words = Vec::from_iter(
        line.split(|c: char| !c.is_ascii_alphabetic())
            .filter(|word| !word.is_empty()),
    );
    let start = words.windows(2).position(|pair| pair == ["acc", name])?;
    Some(words[start + 2..].iter().map(|&word| word.into()).collect())
}

fn is_atomic_directive(line: &str) -> bool {
    directive(line, "atomic").is_some()
}

fn may_start_gang_loop(line: &str) -> bool {
    directive(line, "loop").is_some_and(|words| {
        let has = |clause: &str| words.iter().any(|word| word == clause);
        has("gang") || !["worker", "vector", "seq"].into_iter().any(has)
    })
}

fn name_in(line: &str, column: usize, usage: Use, is_fortran: bool) -> Option<&str> {
    if let Some((_, clause)) = line.split_once("reduction(") {
        let name = clause.split_once(')')?.0.split_once(':')?.1.trim();
        let is_alone = line.matches("reduction(").count() == 1 && !name.contains(',');
        return Some(name).filter(|_| is_alone && usage != Use::Read);
    }
    let assignments = Vec::from_iter(assignments(line));
    if usage != Use::Read {
        // In C, an assignment is at the column of its operator.
        let at_column = assignments
            .iter()
            .find(|&&at| !is_fortran && at + 1 == column);
        let only = assignments.first().filter(|_| assignments.len() == 1);
        return designator_before(&line[..*at_column.or(only)?]);
    }
    if !is_fortran {
        let (before, rest) = line.split_at_checked(column.checked_sub(1)?)?;
        let reads_target = assignments.contains(&before.len());
        return designator_before(before).filter(|_| rest.starts_with('[') || reads_target);
    }
    let start = assignments.last().map_or(0, |at| at + 1);
    let subscripted = line[start..]
        .match_indices('(')
        .filter_map(|(at, _)| designator_before(&line[start..start + at]));
    let mut arrays = subscripted.filter(|name| {
        !NOT_ARRAYS
            .iter()
            .any(|word| name.eq_ignore_ascii_case(word))
    });
    let first = arrays.next()?;
    arrays.all(|other| other == first).then_some(first)
}

fn assigns_variable(line: &str) -> Option<bool> {
    let [at] = Vec::from_iter(assignments(line))[..] else {
        return None;
    };
    let target = line[..at].trim_end();
    let name = designator_before(target)?;
    let before = target.strip_suffix(name);
    Some(
        !name.contains(['.', '%', '>'])
            && before.is_some_and(|it| !it.ends_with(['*', '.', '%', '>'])),
    )
}

/// Where each operator that assigns starts, outside all brackets.
fn assignments(line: &str) -> impl Iterator<Item = usize> {
    let (bytes, mut depth) = (line.as_bytes(), 0);
    (1..bytes.len()).filter_map(move |at| {
        let (before, this, after) = (bytes[at - 1], bytes[at], bytes.get(at + 1));
        depth += i32::from(b"([".contains(&before)) - i32::from(b")]".contains(&before));
        match (before, this) {
            _ if depth != 0 => None,
            (b'+', b'+') | (b'-', b'-') => Some(at - 1),
            (b'=' | b'!' | b'<' | b'>', b'=') => None,
            (_, b'=') if after == Some(&b'=') => None,
            (_, b'=') => Some(at - usize::from(b"+-*/%&|^".contains(&before))),
            _ => None,
        }
    })
}

/// The variable with which `text` ends, such as `grid->cells`, without its last subscripts.
fn designator_before(text: &str) -> Option<&str> {
    let (mut text, mut depth) = (text.trim_end(), 0);
    while depth > 0 || text.ends_with([')', ']']) {
        let last = text.chars().next_back()?;
        depth += i32::from(matches!(last, ')' | ']')) - i32::from(matches!(last, '(' | '['));
        text = text[..text.len() - last.len_utf8()].trim_end();
    }
    let mut before = text;
    loop {
        before = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.%".contains(c));
        match before.strip_suffix("->") {
            Some(rest) => before = rest,
            None => break,
        }
    }
    let name = text[before.len()..].trim_start_matches(['.', '%', '-', '>']);
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        .then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_named_by_the_left_of_its_assignment() {
        for (line, name) in [
            ("  b[i][j + k[0]] = a[i] == 2;", Some("b")),
            ("if (a[i] >= m) s->total += a[i];", Some("s->total")),
            ("count[x[i]]++;", Some("count")),
            ("if (a(i) /= 0) grid%u(i, j) = 1", Some("grid%u")),
            ("a[i] = 1; b[i] = 2;", None),
            ("#pragma acc loop reduction(+ : sum)", Some("sum")),
            ("#pragma acc loop reduction(+ : sum, count)", None),
            ("swap(a, b);", None),
        ] {
            assert_eq!(name_in(line, 0, Use::Write, false), name, "{line}");
        }
        assert_eq!(
            name_in("a[i] = 1; b[i] = 2;", 16, Use::Write, false),
            Some("b")
        );
    }

    #[test]
    fn a_loop_may_be_the_gangs_unless_it_names_another_level_alone() {
        assert!(may_start_gang_loop("#pragma acc loop"));
        assert!(may_start_gang_loop("!$ACC LOOP GANG VECTOR"));
        assert!(!may_start_gang_loop("#pragma acc loop vector"));
        assert!(!may_start_gang_loop("!$acc end loop"));
    }

    #[test]
    fn a_variable_is_told_from_a_part_of_one() {
        for line in ["z += a[i];", "if (a(i) > m) m = a(i)", "n++;"] {
            assert_eq!(assigns_variable(line), Some(true), "{line}");
        }
        for line in ["b[2] += x;", "s->n++;", "*p += x;", "c(1)%n = c(1)%n + 1"] {
            assert_eq!(assigns_variable(line), Some(false), "{line}");
        }
        assert_eq!(assigns_variable("add(&total, x);"), None);
    }

    #[test]
    fn a_read_is_named_only_where_it_can_be_told() {
        assert_eq!(
            name_in("c[i] = a[i] + b[i];", 16, Use::Read, false),
            Some("b")
        );
        assert_eq!(name_in("c[i] = a[i] + b[i];", 13, Use::Read, false), None);
        assert_eq!(
            name_in("c(i) = max(a(i), a(i-1))", 1, Use::Read, true),
            Some("a")
        );
        assert_eq!(name_in("c(i) = a(i) + b(i)", 1, Use::Read, true), None);
    }
}
