//! Finds out from the driver's log which functions it rejected.

use std::collections::BTreeSet;

use crate::options::{Level, Options};

impl Options {
    /// Lowers the level of each function of the optimised `objects` that the driver's `log` blames,
    /// by its name or by one of its lines. Gives their names.
    pub fn hold_back_rejected(&mut self, objects: &[Option<String>], log: &str) -> Vec<String> {
        let errors = || {
            log.lines()
                .filter(|line| line.contains("error") || line.contains("fatal"))
        };
        let words: BTreeSet<_> = errors()
            .flat_map(|line| line.split('\'').skip(1).step_by(2))
            .collect();
        let lines: BTreeSet<_> = errors().filter_map(line_number).collect();
        let mut blamed = BTreeSet::new();
        for text in objects.iter().flatten() {
            let mut inside = None;
            for (number, line) in (1..).zip(text.lines()) {
                inside = defined_by(line).or(inside);
                blamed
                    .extend(inside.filter(|name| lines.contains(&number) || words.contains(name)));
            }
        }
        blamed.retain(|name| {
            self.level_of(name) > Level::Original && !name.starts_with(crate::library::PREFIX)
        });
        for &name in &blamed {
            self.held_back
                .insert(name.to_owned(), self.level_of(name).lower());
        }
        blamed.into_iter().map(str::to_owned).collect()
    }
}

/// As in `ptxas application ptx input, line 12; error : ...`.
fn line_number(message: &str) -> Option<usize> {
    message
        .split_once(", line ")?
        .1
        .split_once(';')?
        .0
        .parse()
        .ok()
}

/// The function whose definition starts with this line.
fn defined_by(line: &str) -> Option<&str> {
    (line.starts_with('.') && !line.ends_with(';')).then_some(())?;
    let (_, rest) = line
        .split_once(".entry ")
        .or_else(|| line.split_once(".func "))?;
    let rest = rest
        .strip_prefix('(')
        .map_or(Some(rest), |result| Some(result.split_once(')')?.1))?;
    rest.split([' ', '(']).find(|word| !word.is_empty())
}
