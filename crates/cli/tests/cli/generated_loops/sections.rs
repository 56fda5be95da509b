//! Writes Fortran's array assignments, `where` and totals, on sections that may overlap.

use super::dice::Dice;
use super::spelling::plus;

/// Sections that all have one shape.
struct Shape<'a> {
    dice: &'a mut Dice,
    /// The index of a loop around them.
    column: Option<&'a str>,
    length: &'static str,
    is_matrix: bool,
}

impl Shape<'_> {
    fn triplet(&mut self, length: &str, is_short: bool) -> String {
        let offset = self.dice.pick(&[0, 0, 0, 0, 1, -1]);
        let (first, last) = ((1 + offset).to_string(), plus(length, offset));
        match self.dice.below(10) {
            0 => format!("{last}:{first}:-1"),
            1 => format!("{first} + d:{last} + d"),
            2 if !is_short => format!("{first} + 1:{last} + {length}:2"),
            _ => format!("{first}:{last}"),
        }
    }

    fn section(&mut self) -> String {
        let grid = self.dice.pick(&["g", "h"]);
        if self.is_matrix {
            return format!(
                "{grid}({}, {})",
                self.triplet("m", true),
                self.triplet("n", true)
            );
        }
        let line = plus(self.column.unwrap_or("2"), self.dice.pick(&[0, 0, 0, 0, 1]));
        match self.dice.below(if self.column.is_some() { 6 } else { 10 }) {
            0..=3 => format!("{grid}({}, {line})", self.triplet(self.length, true)),
            4 => format!("{grid}({line}, {})", self.triplet(self.length, true)),
            _ => {
                let (array, member) = self.dice.pick(&[
                    ("a", ""),
                    ("a", ""),
                    ("b", ""),
                    ("p", ""),
                    ("q", ""),
                    ("cells", "%x"),
                ]);
                format!("{array}({}){member}", self.triplet(self.length, false))
            }
        }
    }

    fn value(&mut self) -> String {
        let first = self.section();
        match self.dice.below(8) {
            0 => format!("mix({first}, {})", self.section()),
            1 => format!("{first} + {}", self.dice.pick(&["a(2)", "g(2, 2)", "p(3)"])),
            2 => format!("{first} + sum({})", self.section()),
            3 | 4 => format!("3 * {first} + {}", self.section()),
            _ => format!("{first} + 1"),
        }
    }

    fn mask(&mut self) -> String {
        format!("iand({}, 3_8) == 1", self.section())
    }

    fn assignment(&mut self) -> String {
        format!("{} = {}", self.section(), self.value())
    }
}

pub fn statement(dice: &mut Dice, column: Option<&str>) -> String {
    let (length, is_matrix) = (
        dice.pick(&["n", "m", "20"]),
        column.is_none() && dice.percent(30),
    );
    let mut shape = Shape {
        dice,
        column,
        length,
        is_matrix,
    };
    match shape.dice.below(10) {
        0 => format!("where ({}) {}", shape.mask(), shape.assignment()),
        1 | 2 => {
            let [first, second, third] = [(); 3].map(|()| shape.assignment());
            let (mask, other) = (shape.mask(), shape.mask());
            let otherwise = shape.dice.pick(&["", &format!(" ({other})")]).to_owned();
            format!("where ({mask})\n{first}\n{second}\nelsewhere{otherwise}\n{third}\nend where")
        }
        3 => {
            let name = shape.dice.pick(&["sum", "maxval", "minval"]);
            format!("total = total + {name}({})", shape.value())
        }
        4 => format!(
            "total = total + sum({}, mask={0} > 9) + count({})",
            shape.section(),
            shape.mask()
        ),
        _ => shape.assignment(),
    }
}
