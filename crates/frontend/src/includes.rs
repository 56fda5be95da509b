//! Puts the text of each file that Fortran's `include` names in the place of that line.

use std::fmt::Write;

use crate::cursor::Cursor;
use crate::source::{self, LineKind, Source};

/// Deeper than this a file must be including itself, which GCC reports.
const DEEPEST: usize = 64;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The line marker that says that line `line` of `path` comes next.
fn line_marker(line: usize, path: &[u8]) -> Vec<u8> {
    let name = source::decode(path)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    source::encode(&format!("# {line} \"{name}\"\n"))
}

/// The file at `path`, whose contents are `text`, with its includes and with line markers.
///
/// `read` gives the path and the contents of the file of a name. A line whose file it lacks stays.
pub fn expand_includes(
    path: &[u8],
    text: &[u8],
    read: &mut impl FnMut(&[u8]) -> Option<(Vec<u8>, Vec<u8>)>,
) -> Vec<u8> {
    let mut expanded = String::new();
    expand(path, text, read, 0, &mut expanded);
    source::encode(&expanded)
}

fn included_name(mut line: Cursor<'_>) -> Option<&str> {
    line.eat("include").then_some(())?;
    let quote = line
        .text()
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))?;
    let (name, rest) = line.text()[1..].split_once(quote)?;
    (rest.trim_ascii().is_empty() || rest.trim_ascii().starts_with('!')).then_some(name)
}

fn expand(
    path: &[u8],
    text: &[u8],
    read: &mut impl FnMut(&[u8]) -> Option<(Vec<u8>, Vec<u8>)>,
    depth: usize,
    expanded: &mut String,
) {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let file = Source::with_markers(source::decode(&[&line_marker(1, path), text].concat()));
    for line in &file.lines {
        let name = included_name(Cursor::new(&file, line.span))
            .filter(|_| line.kind != LineKind::Marker && depth < DEEPEST);
        match name.and_then(|name| read(&source::encode(name))) {
            Some((path, text)) => {
                expand(&path, &text, read, depth + 1, expanded);
                let _ = writeln!(
                    expanded,
                    "# {} \"{}\"",
                    line.origin.line + 1,
                    file.files[line.origin.file]
                );
            }
            None => expanded.extend([file[line.span].trim_end_matches('\n'), "\n"]),
        }
    }
}
