//! Places in the program's source.

use std::fmt;

/// A place in the program's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if it is not known.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A [`Location`] in the short form that each step keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// An index into the program's files.
    pub file: u16,
    pub column: u16,
    /// 0 where it is not known.
    pub line: u32,
}

impl Site {
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}
