//! Preprocessed text, and the user's file and line for each place in it.

use std::ops::Index;

use indexmap::IndexSet;

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The place of something that has no text of its own.
    pub fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn to(self, last: Self) -> Self {
        Self::new(self.start, last.end)
    }
}

/// A line of one of the user's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub file: usize,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    User,
    /// It comes from a system header that was included.
    System,
    /// It says where the next line comes from.
    Marker,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// With its newline.
    pub span: Span,
    pub origin: Origin,
    pub kind: LineKind,
}

/// Text whose characters each stand for one byte of the input, so that any encoding survives.
#[derive(Default)]
pub struct Source {
    pub text: String,
    pub lines: Vec<Line>,
    /// Each name as a marker spells it, between its quotes.
    pub files: IndexSet<String>,
}

pub fn decode(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

pub fn encode(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

/// Splits `# 12 "file" 1 3` into the line, the file and the flags.
fn marker(line: &str) -> Option<(usize, &str, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let (file, flags) = rest.rsplit_once('"')?;
    Some((number.parse().ok()?, file, flags))
}

impl Source {
    pub fn with_markers(text: String) -> Self {
        let mut files = IndexSet::from(["<input>".to_owned()]);
        let mut lines = Vec::new();
        let mut origin = Origin { file: 0, line: 1 };
        // A system header's macro is flagged too, but it expands within the user's own code.
        let mut includes = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            let span = Span::new(start, start + line.len());
            start = span.end;
            let found = marker(line);
            let kind = match (found, includes.last()) {
                (Some(_), _) => LineKind::Marker,
                (None, Some(true)) => LineKind::System,
                (None, _) => LineKind::User,
            };
            lines.push(Line { span, origin, kind });
            origin.line = origin.line.saturating_add(1);
            if let Some((line, file, flags)) = found {
                let file = files.insert_full(file.to_owned()).0;
                origin = Origin { file, line };
                if flags.contains('1') {
                    includes.push(flags.contains('3'));
                } else if flags.contains('2') {
                    includes.pop();
                }
            }
        }
        Self { text, lines, files }
    }

    /// Appends a line, which must not have its newline yet.
    pub fn push_line(&mut self, text: &str, origin: Origin) {
        let start = self.text.len();
        self.text.extend([text, "\n"]);
        self.lines.push(Line {
            span: Span::new(start, self.text.len()),
            origin,
            kind: LineKind::User,
        });
    }

    pub fn line_index(&self, offset: usize) -> usize {
        (self.lines.partition_point(|line| line.span.start <= offset)).saturating_sub(1)
    }

    pub fn line_at(&self, offset: usize) -> &Line {
        &self.lines[self.line_index(offset)]
    }

    /// `file:line`.
    pub fn place(&self, offset: usize) -> String {
        let Origin { file, line } = self.line_at(offset).origin;
        format!("{}:{line}", self.files[file])
    }

    /// The parts of `span` that are not markers, line by line.
    pub fn parts(&self, span: Span) -> impl Iterator<Item = &str> {
        (self.lines[self.line_index(span.start)..].iter())
            .take_while(move |line| line.span.start < span.end)
            .filter(|line| line.kind != LineKind::Marker)
            .map(move |line| {
                &self.text[line.span.start.max(span.start)..line.span.end.min(span.end)]
            })
    }

    /// `span` without the blanks at its ends.
    pub fn trimmed(&self, span: Span) -> Span {
        let start = span.end - self[span].trim_ascii_start().len();
        Span::new(start, start + self[span].trim_ascii().len())
    }
}

impl Index<Span> for Source {
    type Output = str;

    fn index(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }
}
