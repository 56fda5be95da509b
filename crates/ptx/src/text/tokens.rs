//! Splits text into words, strings and single punctuation marks.

use super::error::{ParseError, Result};
use crate::ir::{Op, Type};

/// A place in the text. A token is empty only at the end.
#[derive(Clone)]
pub struct Tokens<'a> {
    pub text: &'a str,
    /// The token that comes next, and where it starts.
    pub ahead: &'a str,
    pub start: usize,
    /// Where the token before it ended.
    pub end: usize,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.')
}

/// The mark that a comment such as `// fork 4;` stands for.
pub fn mark(comment: &str) -> Option<(Op, u64)> {
    let (name, levels) = comment
        .strip_prefix("// ")?
        .strip_suffix(';')?
        .split_once(' ')?;
    let op = Op::named(name).filter(|op| *op >= Op::Fork)?;
    Some((op, levels.parse().ok()?))
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self {
            text,
            ahead: "",
            start: 0,
            end: 0,
        };
        tokens.take();
        tokens
    }

    /// Consumes the next token. Comments are dropped, apart from GCC's marks.
    pub fn take(&mut self) -> &'a str {
        let taken = self.ahead;
        self.end = self.start + taken.len();
        let mut rest = &self.text[self.end..];
        let length = loop {
            rest = rest.trim_ascii_start();
            let until = |end: &str, from: usize| {
                let found = rest[from..].find(end);
                found.map_or(rest.len(), |at| from + at + end.len())
            };
            match rest.as_bytes() {
                [first, ..] if is_word_byte(*first) => {
                    let end = rest.bytes().position(|byte| !is_word_byte(byte));
                    break end.unwrap_or(rest.len());
                }
                [b'/', b'/', ..] => {
                    let line = rest[..rest.find('\n').unwrap_or(rest.len())].trim_ascii_end();
                    if mark(line).is_some() {
                        break line.len();
                    }
                    rest = &rest[line.len()..];
                }
                [b'/', b'*', ..] => rest = &rest[until("*/", 2)..],
                [b'"', ..] => break until("\"", 1),
                _ => break rest.chars().next().map_or(0, char::len_utf8),
            }
        };
        self.start = self.text.len() - rest.len();
        self.ahead = &rest[..length];
        taken
    }

    /// Consumes the next token if it is `wanted`.
    pub fn accept(&mut self, wanted: &str) -> bool {
        let found = self.ahead == wanted;
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, wanted: &str) -> Result {
        if self.accept(wanted) {
            return Ok(());
        }
        Err(self.expected(&format!("`{wanted}`")))
    }

    pub fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError {
            position: self.start,
            message: message.into(),
        }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        self.error(format!("expected {what}, found `{:.40}`", self.ahead))
    }

    /// Consumes the next token if `read` makes something of it.
    pub fn read<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let value = read(self.ahead).ok_or_else(|| self.expected(what))?;
        self.take();
        Ok(value)
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let starts_name = |byte: u8| is_word_byte(byte) && !byte.is_ascii_digit() && byte != b'.';
        self.read("a name", |word| {
            starts_name(word.bytes().next()?).then_some(word)
        })
    }

    pub fn scalar_type(&mut self) -> Result<Type> {
        self.read("a type", |word| Type::named(word.strip_prefix('.')?))
    }

    pub fn is_at_number(&self) -> bool {
        matches!(self.ahead.as_bytes(), [b'0'..=b'9' | b'-', ..])
    }

    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let sign = if self.accept("-") { -1 } else { 1 };
        self.read("an integer", |word| {
            T::try_from(sign * i128::from(unsigned(word)?)).ok()
        })
    }

    /// What follows a base in `base+8` or `base+-8`, or else 0.
    pub fn offset<T: TryFrom<i128> + Default>(&mut self) -> Result<T> {
        if self.accept("+") || self.ahead == "-" {
            return self.integer();
        }
        Ok(T::default())
    }

    /// The bits of a constant that is used as a value of type `ty`.
    pub fn constant(&mut self, ty: Type) -> Result<u64> {
        let is_negative = self.accept("-");
        self.read("a constant", |word| {
            let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
            let value = match (word.split_at_checked(2), ty.bits()) {
                (Some(("0f" | "0F", digits)), 32) | (Some(("0d" | "0D", digits)), 64) => {
                    let sign = u64::from(is_negative) << (ty.bits() - 1);
                    return Some(hexadecimal(digits)? ^ sign);
                }
                (Some(("0f" | "0F", digits)), _) => {
                    f32::from_bits(hexadecimal(digits)?.try_into().ok()?).into()
                }
                (Some(("0d" | "0D", digits)), _) => f64::from_bits(hexadecimal(digits)?),
                _ if ty.is_float() => word.parse().ok().filter(|_| word.contains('.'))?,
                _ if is_negative => return Some(unsigned(word)?.wrapping_neg()),
                _ => return unsigned(word),
            };
            let value = if is_negative { -value } else { value };
            match ty {
                Type::F32 => Some((value as f32).to_bits().into()),
                Type::F64 => Some(value.to_bits()),
                _ => None,
            }
        })
    }

    /// The items of a list, up to and including its `end`.
    pub fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Consumes everything up to the brace that matches the one just read.
    pub fn skip_braces(&mut self) -> Result {
        let mut depth = 1usize;
        while depth > 0 {
            match self.take() {
                "" => return Err(self.expected("`}`")),
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Consumes the tokens that are left on the line of the last one.
    pub fn skip_line(&mut self) {
        while !self.ahead.is_empty() && !self.text[self.end..self.start].contains('\n') {
            self.take();
        }
    }
}

fn unsigned(word: &str) -> Option<u64> {
    let word = word.strip_suffix('U').unwrap_or(word);
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b" | "0B", digits)) => (digits, 2),
        Some(_) if word.starts_with('0') => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}
