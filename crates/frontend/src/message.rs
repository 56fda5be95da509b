//! Errors, warnings and the lines of the report.

use itertools::Itertools;

use crate::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// A line of the report that `-Minfo` asks for.
    Report,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub severity: Severity,
    pub at: usize,
    pub text: String,
}

/// No more of a line is quoted than this.
const LONGEST_QUOTE: usize = 200;

#[derive(Default)]
pub struct Messages(Vec<Message>);

impl Messages {
    fn add(&mut self, severity: Severity, span: Span, text: String) {
        let at = span.start;
        self.0.push(Message { severity, at, text });
    }

    pub fn error(&mut self, span: Span, text: impl Into<String>) {
        self.add(Severity::Error, span, text.into());
    }

    pub fn warn(&mut self, span: Span, text: impl Into<String>) {
        self.add(Severity::Warning, span, text.into());
    }

    pub fn report(&mut self, span: Span, text: impl Into<String>) {
        self.add(Severity::Report, span, text.into());
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn has_errors(&self) -> bool {
        (self.0.iter()).any(|message| message.severity == Severity::Error)
    }

    /// Those of the given severities, in the source's order and in the form of GCC's own.
    pub fn render(&self, source: &Source, severities: &[Severity]) -> String {
        let mut chosen: Vec<_> = (self.0.iter())
            .filter(|message| severities.contains(&message.severity))
            .collect();
        chosen.sort_by_key(|message| message.at);
        let chosen = chosen
            .into_iter()
            .unique_by(|message| (message.at, &message.text));
        let render = |message: &Message| {
            let (place, text) = (source.place(message.at), &message.text);
            let label = match message.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Report => return format!("{place}: {text}\n"),
            };
            let line = source.line_at(message.at);
            let (number, quote) = (line.origin.line, source[line.span].trim_ascii());
            format!("{place}: {label}: {text}\n{number:>5} | {quote:.LONGEST_QUOTE$}\n")
        };
        chosen.map(render).collect()
    }
}
