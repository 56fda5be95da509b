//! What a program's debug information says about one place, and a short label for it.

use std::ffi::CString;
use std::fmt;
use std::path::Path;

use super::name;

/// What is known about a place. The strings are C's because tools keep pointers to them.
#[derive(Debug, Default)]
pub struct Source {
    /// The source file's path and the line, if it was built with `-g`.
    pub line: Option<(CString, u32)>,
    /// The function as its author named it.
    pub function: Option<CString>,
    /// The function as the linker names it.
    pub symbol: Option<CString>,
    /// The best short description that these allow.
    pub label: String,
}

impl Source {
    /// `otherwise` describes the place when the program says nothing about it.
    pub(super) fn new(line: Option<(&str, u32)>, symbol: Option<&str>, otherwise: String) -> Self {
        let function = symbol.map(name::readable);
        let label = match (line, &function) {
            (Some((path, line)), Some(function)) => {
                format!("{}:{line} ({function})", file_name(path))
            }
            (Some((path, line)), None) => format!("{}:{line}", file_name(path)),
            (None, Some(function)) => function.clone(),
            (None, None) => otherwise,
        };
        Self {
            line: line.and_then(|(path, line)| Some((CString::new(path).ok()?, line))),
            function: function.and_then(|name| CString::new(name).ok()),
            symbol: symbol.and_then(|name| CString::new(name).ok()),
            label: without_control_characters(&label),
        }
    }
}

pub(super) fn file_name(path: &(impl AsRef<Path> + ?Sized)) -> impl fmt::Display {
    let path = path.as_ref();
    path.file_name().unwrap_or(path.as_os_str()).display()
}

/// A file name may hold anything, and must not break a line or steer a terminal.
fn without_control_characters(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
