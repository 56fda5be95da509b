//! Why a loop must keep its order, and how the report says it.

use std::fmt;

/// A variable or an element as the source has it, and its line.
#[derive(Clone, PartialEq, Eq)]
pub struct Mention {
    pub text: String,
    pub line: usize,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Obstacle {
    /// An iteration may end the loop.
    Jump,
    /// It does something that the analysis cannot follow, which the text describes.
    Effect(Mention),
    IndexIsNoInteger,
    /// Its bounds change this variable, or read its own index.
    MovingBounds(String),
    /// Its body writes what its header reads.
    HeaderWritten(Mention),
    /// A scalar takes a value from one iteration to a later one.
    Carried {
        write: Mention,
        read: Mention,
    },
    /// A scalar that only some iterations write is read after the loop.
    SometimesWritten(Mention),
    /// This scalar's last value is read after the loop, and cannot be kept.
    LastValue(String),
    /// Two accesses may meet: by their subscripts, or as an alias because their names may.
    Dependence {
        write: Mention,
        other: Mention,
        is_other_a_write: bool,
        is_alias: bool,
    },
    /// A procedure may read what the loop writes.
    HiddenRead {
        callee: String,
        written: String,
    },
    /// Only a test at run time could tell.
    Untested,
}

impl fmt::Display for Mention {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}` (line {})", self.text, self.line)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jump => write!(out, "a jump out of it"),
            Self::Effect(Mention { text, line }) => write!(out, "{text}, on line {line}"),
            Self::IndexIsNoInteger => write!(out, "its index, which is not an integer"),
            Self::MovingBounds(name) => {
                write!(out, "its bounds, which depend on the changing `{name}`")
            }
            Self::HeaderWritten(write) => {
                write!(out, "the write of {write}, which its header uses")
            }
            Self::Carried { write, read } => write!(
                out,
                "the write of {write} and the read of {read}, which may see an earlier iteration's value"
            ),
            Self::SometimesWritten(write) => write!(
                out,
                "the write of {write}, which only some iterations make, and whose last value is read after the loop"
            ),
            Self::LastValue(name) => write!(out, "`{name}`, whose last value is read after it"),
            Self::Dependence {
                write,
                other,
                is_other_a_write,
                is_alias,
            } => {
                write!(out, "the write of {write}")?;
                match is_other_a_write {
                    true if write == other => {}
                    true => write!(out, " and the write of {other}")?,
                    false => write!(out, " and the read of {other}")?,
                }
                match is_alias {
                    true => write!(out, ", which may be the same memory"),
                    false => write!(
                        out,
                        ", which may be the same element in different iterations"
                    ),
                }
            }
            Self::HiddenRead { callee, written } => write!(
                out,
                "the call of `{callee}`, which may read the `{written}` that the loop writes"
            ),
            Self::Untested => write!(out, "what is known only at run time"),
        }
    }
}
