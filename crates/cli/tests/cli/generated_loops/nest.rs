//! Writes one random region.
//!
//! Most references to an array repeat its first subscripts, and the others miss them narrowly, so
//! nests lie close to the line between parallel and ordered. `driver.c` gives the sizes `n` and `m`,
//! the stride `s`, the distance `d` and the step `u`. Indexes stay within -2 and 35, and so every
//! subscript here within its array.

use std::collections::HashMap;

use super::dice::Dice;
use super::sections;
use super::spelling::{Header, Language, plus};

const INDEXES: [&str; 3] = ["i", "j", "k"];
/// `p` and `q` may overlap. `g` and `h` have two dimensions.
const ARRAYS: [&str; 9] = ["a", "a", "b", "g", "h", "p", "q", "cells.x", "cells.y"];

pub struct Region {
    pub text: String,
    /// Whether it is a `parallel loop`, and not `kernels`.
    pub is_declared: bool,
    /// What the program reads after it.
    pub results: Vec<&'static str>,
}

struct Writer<'a> {
    language: Language,
    dice: &'a mut Dice,
    /// Whether the outermost loop's iterations must be independent.
    is_declared: bool,
    indexes: Vec<&'static str>,
    usual_subscripts: HashMap<&'static str, (usize, Vec<String>)>,
    /// A second counter, or one in a deep nest, could leave its array.
    may_count: bool,
    results: Vec<&'static str>,
}

pub fn region(language: Language, dice: &mut Dice) -> Region {
    let is_declared = dice.percent(15);
    let mut writer = Writer {
        language,
        dice,
        is_declared,
        indexes: Vec::new(),
        usual_subscripts: HashMap::new(),
        may_count: !is_declared,
        results: Vec::new(),
    };
    let text = if is_declared {
        writer.parallel_loop()
    } else {
        writer.kernels()
    };
    Region {
        text,
        is_declared,
        results: writer.results,
    }
}

impl Writer<'_> {
    fn parallel_loop(&mut self) -> String {
        let nest = self.nest();
        let levels = self.dice.pick(&["", "", " gang"]);
        let private = if nest.contains(self.language.either("w[", "w(")) {
            " private(w)"
        } else {
            ""
        };
        let directive = self
            .language
            .directive(&format!("parallel loop{levels}{private}"));
        format!("{directive}\n{nest}")
    }

    fn kernels(&mut self) -> String {
        let language = self.language;
        let is_repeated = self.dice.percent(8);
        self.may_count = !is_repeated;
        let parts = (0..self.dice.pick(&[1, 1, 1, 2])).map(|_| {
            if language == Language::Fortran && self.dice.percent(25) {
                self.results.push("total");
                sections::statement(self.dice, None)
            } else {
                self.nest()
            }
        });
        let mut body = parts.collect::<Vec<_>>().join("\n");
        if is_repeated {
            body = language.repeat(&upwards("sweep", "1", "u"), &body);
        } else if self.dice.percent(8) {
            body = language.branch("d < 2", &body, None);
        }
        let (open, close) = language.either(("{\n", "}"), ("", "!$acc end kernels"));
        format!("{}\n{open}{body}\n{close}", language.directive("kernels"))
    }

    /// Has the program read `name` after the region, in `chance` cases of a hundred.
    fn may_observe(&mut self, name: &'static str, chance: usize) {
        if !self.is_declared && self.dice.percent(chance) {
            self.results.push(name);
        }
    }

    fn header(&mut self, index: &'static str) -> Header {
        let size = if self.indexes.len() == 1 { "m" } else { "n" };
        let mut low = self
            .dice
            .pick(&["0", "0", "0", "1", "1", "2", "d"])
            .to_owned();
        let mut high = match self.dice.below(10) {
            _ if self.indexes.len() == 2 && self.dice.percent(60) => "2".to_owned(),
            0 => "20".to_owned(),
            1..=3 => size.to_owned(),
            _ => plus(size, -1),
        };
        match (self.indexes.last(), self.dice.below(12)) {
            (Some(&outer), 0) => low = outer.to_owned(),
            (Some(&outer), 1) => low = plus(outer, 1),
            (Some(&outer), 2) => high = plus(outer, -self.dice.pick(&[0, 1])),
            _ => {}
        }
        Header {
            index,
            low,
            high,
            stride: self
                .dice
                .pick(&["1", "1", "1", "1", "1", "1", "2", "2", "3", "u"]),
            descends: self.dice.percent(20),
            is_strict: self.dice.percent(60),
        }
    }

    fn nest(&mut self) -> String {
        let depth = self.indexes.len();
        let header = self.header(INDEXES[depth]);
        self.may_observe(header.index, 15);
        self.indexes.push(header.index);
        let body = if self.dice.percent([55, 15, 0][depth]) {
            self.nest()
        } else {
            let count = self.dice.pick(&[1, 1, 2, 2, 3]);
            let statements: Vec<_> = (0..count).map(|_| self.statement()).collect();
            statements.join("\n")
        };
        self.indexes.pop();
        self.usual_subscripts
            .retain(|_, (made_at, _)| *made_at <= depth);
        self.language.repeat(&header, &body)
    }

    fn index(&mut self) -> &'static str {
        self.dice.pick(&self.indexes)
    }

    fn flat_subscript(&mut self) -> String {
        let any = self.index();
        match (&self.indexes[..], self.dice.below(20)) {
            (_, 0) => self.dice.pick(&["d", "3", "n"]).to_owned(),
            (_, 1) => self
                .language
                .low_bits(&self.language.element("b", &[any.to_owned()]), 15),
            (_, 2) => format!(
                "{any} {}",
                self.dice.pick(&["/ 2", "* d", &format!("* {any}")])
            ),
            ([i], 3..=5) => format!("{} * {i}", self.dice.pick(&["2", "3", "s"])),
            ([i], 6) => format!("n - {i}"),
            ([i], _) => (*i).to_owned(),
            ([i, j, k], 3..=14) => format!("({i} * m + {j}) * 3 + {k}"),
            (_, 3 | 4) => any.to_owned(),
            ([i, .., j], 5) => format!("{i} {} {j}", self.dice.pick(&['+', '-'])),
            ([i, .., j], 6..=9) => format!("{j} * {} + {i}", self.dice.pick(&["n", "s", "20"])),
            ([i, .., j], 10) => format!("{i} * s - {j}"),
            ([i, .., j], _) => {
                format!(
                    "{i} * {} + {j}",
                    self.dice.pick(&["m", "m", "s", "(m + 1)", "20", "21"])
                )
            }
            _ => unreachable!("references are inside loops"),
        }
    }

    fn short_subscript(&mut self) -> String {
        let index = self.index();
        self.dice
            .pick(&[index, index, index, "d", "1", &format!("34 - {index}")])
            .to_owned()
    }

    fn subscripts(&mut self, array: &str) -> Vec<String> {
        match (array, &self.indexes[..]) {
            ("g" | "h", &[i, .., j]) if self.dice.percent(80) => self
                .dice
                .pick(&[[i, j], [i, j], [j, i]])
                .map(str::to_owned)
                .into(),
            ("g" | "h", _) => vec![self.short_subscript(), self.short_subscript()],
            _ => vec![self.flat_subscript()],
        }
    }

    fn reference(&mut self, array: &'static str) -> String {
        let fresh = self.subscripts(array);
        let family = if array == "q" { "p" } else { array };
        let usual = self.usual_subscripts.entry(family);
        let mut subscripts = usual
            .or_insert((self.indexes.len(), fresh.clone()))
            .1
            .clone();
        let moved = self.dice.below(subscripts.len());
        match self.dice.below(20) {
            0..=2 => subscripts[moved] = plus(&subscripts[moved], self.dice.pick(&[-2, -1, 1, 2])),
            3 => subscripts[moved] += " + d",
            4 if subscripts.len() == 1 => {
                subscripts[0] += self.dice.pick(&[" + n", " - m", " + s"])
            }
            4 => subscripts.reverse(),
            5 => subscripts = fresh,
            _ => {}
        }
        // Each iteration of a declared loop keeps to its own part of what the loop writes.
        if self.is_declared && matches!(array, "a" | "g") {
            subscripts[0] = match array {
                "a" => format!("i * 64 + {}", self.short_subscript()),
                _ => "i".to_owned(),
            };
        }
        self.language.element(array, &subscripts)
    }

    fn read(&mut self) -> String {
        let array = self.dice.pick(&ARRAYS);
        self.reference(array)
    }

    fn target(&mut self) -> String {
        let array = self.dice.pick(if self.is_declared {
            &["a", "g"]
        } else {
            &ARRAYS
        });
        self.reference(array)
    }

    fn value(&mut self) -> String {
        let first = self.read();
        match self.dice.below(10) {
            0 => format!("mix({first}, {})", self.read()),
            1 if !self.is_declared => {
                format!("peek({}, {})", self.dice.pick(&["a", "b"]), self.index())
            }
            1..=4 => format!("3 * {first} + {}", self.read()),
            _ => format!("{first} + {}", self.index()),
        }
    }

    fn condition(&mut self) -> String {
        if self.dice.percent(40) {
            let read = self.read();
            return format!("{} == 1", self.language.low_bits(&read, 3));
        }
        let comparison =
            self.dice
                .pick(&["<", ">", "<=", ">=", "==", self.language.either("!=", "/=")]);
        let (index, other) = (self.index(), self.index());
        let limit = self
            .dice
            .pick(&["0", "1", "2", "d", "n - 1", "m - 1", other]);
        format!(
            "{index} {comparison} {}",
            if limit == index { "5" } else { limit }
        )
    }

    fn perhaps(&mut self, chance: usize, statement: String) -> String {
        if !self.dice.percent(chance) {
            return statement;
        }
        let condition = self.condition();
        self.language.branch(&condition, &statement, None)
    }

    fn store(&mut self, value: &str) -> String {
        let target = self.target();
        if self.dice.percent(25) {
            self.language.update(&target, '+', value)
        } else {
            self.language.assign(&target, value)
        }
    }

    fn statement(&mut self) -> String {
        let (language, value) = (self.language, self.value());
        let depth = self.indexes.len();
        match self.dice.below(28) {
            0..=2 => self.temporary(&value),
            3..=5 => self.reduction(&value),
            6 | 7 if self.may_count && depth < 3 => self.counter(&value),
            8 | 9 => self.work_array(&value),
            10 | 11 => {
                let (condition, then) = (self.condition(), self.statement());
                let otherwise = self.dice.percent(40).then(|| self.statement());
                language.branch(&condition, &then, otherwise)
            }
            12 | 13 if depth < 3 => self.nest(),
            14 | 21 | 22 if depth < 3 => self.inner_result(),
            15 => {
                let call = language.either("add_to(&", "call add_to(");
                language.statement(&format!("{call}{}, {value})", self.target()))
            }
            16 => {
                let ends = self.dice.percent(30) && !(self.is_declared && depth == 1);
                let jumps = language.either(["continue;", "break;"], ["cycle", "exit"]);
                let jump = self.perhaps(100, jumps[usize::from(ends)].to_owned());
                format!("{jump}\n{}", self.store(&value))
            }
            17 if !self.is_declared => self.stored_subscript(&value),
            18 if !self.is_declared => {
                self.results.push("flag");
                let mark = language.assign("flag", self.dice.pick(&["1", "1", "2", "i"]));
                self.perhaps(90, mark)
            }
            19 | 20 if language == Language::Fortran && !self.is_declared => {
                self.results.push("total");
                let column = self.index();
                sections::statement(self.dice, Some(column))
            }
            19 if !self.is_declared => {
                let (start, offset) = (self.flat_subscript(), self.short_subscript());
                let array = self.dice.pick(&["a", "p"]);
                format!("row = {array} + HALF + {start};\nrow[{offset}] += {value};")
            }
            _ => self.store(&value),
        }
    }

    /// A scalar that is mostly set before it is read.
    fn temporary(&mut self, value: &str) -> String {
        self.may_observe("t", 35);
        let mut both = [self.language.assign("t", value), self.store("5 * t")];
        if !self.is_declared {
            both[0] = self.perhaps(15, both[0].clone());
            if self.dice.percent(12) {
                both.reverse();
            }
        }
        both.join("\n")
    }

    fn stored_subscript(&mut self, value: &str) -> String {
        let (language, subscript) = (self.language, self.flat_subscript());
        let set = self.perhaps(20, language.assign("at", &subscript));
        let target = language.element("a", &["at".to_owned()]);
        format!("{set}\n{}", language.assign(&target, value))
    }

    /// A scalar that an inner loop leaves for the rest of the iteration.
    fn inner_result(&mut self) -> String {
        let (language, header) = (self.language, self.header(INDEXES[self.indexes.len()]));
        let (store, usual) = (self.store("part"), self.usual_subscripts.clone());
        self.may_observe("part", 35);
        self.indexes.push(header.index);
        let value = self.value();
        let step = match self.dice.below(4) {
            0 => language.assign("part", &value),
            1 => self.perhaps(100, language.assign("part", "1")),
            _ => language.update("part", '+', &value),
        };
        self.indexes.pop();
        self.usual_subscripts = usual;
        [
            language.assign("part", "0"),
            language.repeat(&header, &step),
            store,
        ]
        .join("\n")
    }

    /// A reduction, or something that only looks like one.
    fn reduction(&mut self, value: &str) -> String {
        let language = self.language;
        let (name, update) = match self.dice.below(if self.is_declared { 7 } else { 11 }) {
            0 | 1 => (
                "total",
                language.update("total", self.dice.pick(&['+', '-']), value),
            ),
            2 => (
                "total",
                language.assign("total", &format!("{value} + total")),
            ),
            3 => (
                "most",
                language.assign("most", &language.larger("most", value)),
            ),
            4 => {
                let lower = language.assign("least", value);
                (
                    "least",
                    language.branch(&format!("{value} < least"), &lower, None),
                )
            }
            5 => ("bits", language.update("bits", '^', value)),
            6 => (
                "factor",
                language.update("factor", '*', &format!("2 * ({value}) + 1")),
            ),
            7 => (
                "total",
                language.assign("total", &format!("{value} - total")),
            ),
            8 => (
                "total",
                language.assign("total", &format!("3 * total + {value}")),
            ),
            9 => ("total", language.update("total", '^', value)),
            _ => (
                "total",
                format!(
                    "{}\n{}",
                    language.update("total", '+', value),
                    self.store("total")
                ),
            ),
        };
        self.results.push(name);
        self.perhaps(20, update)
    }

    fn counter(&mut self, value: &str) -> String {
        let language = self.language;
        self.may_count = false;
        self.may_observe("next", 60);
        let target = language.element(self.dice.pick(&["a", "p"]), &["next".to_owned()]);
        if language == Language::C && self.dice.percent(30) {
            let stepped = target.replace("next", self.dice.pick(&["next++", "++next", "next--"]));
            return language.assign(&stepped, value);
        }
        let step = language.update(
            "next",
            self.dice.pick(&['+', '+', '-']),
            self.dice.pick(&["1", "1", "2", "d / 2"]),
        );
        let mut both = [self.perhaps(15, step), language.assign(&target, value)];
        both.rotate_left(self.dice.below(2));
        both.join("\n")
    }

    /// An array that is filled and then read, mostly within what was filled.
    fn work_array(&mut self, value: &str) -> String {
        let language = self.language;
        self.may_observe("w", 10);
        let cell = |at: &str| language.element("w", &[at.to_owned()]);
        let mut filled = upwards(
            "l",
            self.dice.pick(&["0", "1"]),
            self.dice.pick(&["3", "m", "i"]),
        );
        let (mut used, mut at) = (filled.clone(), "l");
        let mut fill = language.assign(&cell("l"), &format!("{value} + l"));
        match self.dice.below(if self.is_declared { 1 } else { 14 }) {
            1 => used.high = plus(&used.high, 1),
            2 => used.low = plus(&used.low, -1),
            3 => at = self.dice.pick(&["l + 1", "l - 1", "2", "d"]),
            4 => filled.stride = "2",
            5 => fill = self.perhaps(100, fill),
            6 => fill = language.branch(self.dice.pick(&["l > 1", "l < 3", "l > i"]), &fill, None),
            7 => {
                fill = format!(
                    "{fill}\n{}",
                    self.perhaps(100, language.either("break;", "exit").to_owned())
                )
            }
            _ => {}
        }
        let fill = language.repeat(&filled, &fill);
        let fill = self.perhaps(if self.is_declared { 0 } else { 8 }, fill);
        let add = language.update(&self.target(), '+', &cell(at));
        format!("{fill}\n{}", language.repeat(&used, &add))
    }
}

fn upwards(index: &'static str, low: &str, high: &str) -> Header {
    Header {
        index,
        low: low.to_owned(),
        high: high.to_owned(),
        stride: "1",
        descends: false,
        is_strict: false,
    }
}
