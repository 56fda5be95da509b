//! Reads PTX text into [`Module`] and [`Function`], in one pass each. What is not understood gives `None`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::syntax::{
    Declaration, Definition, Function, Guard, Instruction, Module, Opcode, Operand, Register,
};

/// The longest opcode and the longest instruction, in bytes. They keep each look at one constant in cost.
const OPCODE_LIMIT: usize = 128;
const INSTRUCTION_LIMIT: usize = 16 << 10;

/// Splits text into words, strings and single punctuation marks, and drops comments.
#[derive(Clone)]
struct Tokens<'a> {
    text: &'a str,
    /// The span of the token that was returned last.
    last: Range<usize>,
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$' | '%' | '.')
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let mut rest = self.text[self.last.end..].trim_ascii_start();
        while rest.starts_with("//") || rest.starts_with("/*") {
            let end = if rest.starts_with("//") { "\n" } else { "*/" };
            rest = rest[2..].split_once(end)?.1.trim_ascii_start();
        }
        let length = match rest.chars().next()? {
            '"' => rest[1..].find('"')? + 2,
            first if is_word_character(first) => rest
                .find(|next| !is_word_character(next))
                .unwrap_or(rest.len()),
            first => first.len_utf8(),
        };
        let start = self.text.len() - rest.len();
        self.last = start..start + length;
        Some(&rest[..length])
    }
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str, part: Range<usize>) -> Option<Self> {
        let last = part.start..part.start;
        text.get(part.clone()).map(|_| Self {
            text: &text[..part.end],
            last,
        })
    }

    /// Consumes the next token if it is `wanted`.
    fn accept(&mut self, wanted: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.next() == Some(wanted);
        if found {
            *self = ahead;
        }
        found
    }

    fn next_span(&mut self) -> Option<Range<usize>> {
        self.next().map(|_| self.last.clone())
    }

    /// Consumes everything up to the bracket that matches the one just read.
    fn skip_group(&mut self, open: &str, close: &str) -> Option<()> {
        let mut depth = 1usize;
        while depth > 0 {
            let token = self.next()?;
            depth = depth + usize::from(token == open) - usize::from(token == close);
        }
        Some(())
    }

    fn skip_line(&mut self) {
        let rest = &self.text[self.last.end..];
        self.last.end += rest.find('\n').unwrap_or(rest.len());
    }
}

/// Finds the preamble and the functions of an object.
pub fn module(text: &str) -> Option<Module<'_>> {
    let mut tokens = Tokens::new(text, 0..text.len())?;
    let mut module = Module::default();
    while let Some(token) = tokens.next() {
        match token {
            ".version" => module.version = tokens.next_span()?,
            ".target" => module.target = tokens.next_span()?,
            ".address_size" => module.address_size = tokens.next_span()?,
            ".entry" | ".func" => {
                if tokens.accept("(") {
                    tokens.skip_group("(", ")")?;
                }
                let name = tokens.next()?;
                let mut parameters = tokens.last.end..tokens.last.end;
                if tokens.accept("(") {
                    let start = tokens.last.end;
                    tokens.skip_group("(", ")")?;
                    parameters = start..tokens.last.start;
                }
                if token == ".entry" {
                    let lists = module.kernel_parameters.entry(name).or_default();
                    lists.push(parameters);
                }
                let has_directives = tokens.clone().next() != Some("{");
                if tokens.find(|token| matches!(*token, ";" | "{"))? == "{" {
                    let start = tokens.last.end;
                    tokens.skip_group("{", "}")?;
                    let (is_kernel, body) = (token == ".entry", start..tokens.last.start);
                    module.definitions.push(Definition {
                        name,
                        is_kernel,
                        has_directives,
                        body,
                    });
                }
            }
            _ => {}
        }
    }
    Some(module)
}

/// Parses the body of a function that [`module`] found in `text`.
pub fn function<'a>(text: &'a str, definition: &Definition) -> Option<Function<'a>> {
    let mut parser = BodyParser {
        tokens: Tokens::new(text, definition.body.clone())?,
        function: Function::default(),
        in_scope: FxHashMap::default(),
        blocks: Vec::new(),
    };
    while let Some(token) = parser.tokens.next() {
        parser.statement(token)?;
    }
    let function = parser.function;
    let mut branches = function
        .instructions
        .iter()
        .filter(|each| each.name() == "bra");
    branches
        .all(|branch| {
            branch
                .target()
                .is_some_and(|label| function.labels.contains_key(label))
        })
        .then_some(function)
}

struct BodyParser<'a> {
    tokens: Tokens<'a>,
    function: Function<'a>,
    in_scope: FxHashMap<&'a str, Register>,
    /// For each open block, the names it declares and what they meant outside it.
    blocks: Vec<Vec<(&'a str, Option<Register>)>>,
}

impl<'a> BodyParser<'a> {
    fn statement(&mut self, first: &'a str) -> Option<()> {
        match first {
            "{" => self.blocks.push(Vec::new()),
            "}" => {
                for (name, outer) in self.blocks.pop()?.into_iter().rev() {
                    match outer {
                        Some(register) => self.in_scope.insert(name, register),
                        None => self.in_scope.remove(name),
                    };
                }
            }
            ";" => {}
            ".loc" | ".file" => self.tokens.skip_line(),
            _ if first == ".reg" || first.starts_with(".reg.") => self.declare_registers()?,
            _ if first.starts_with('.') => drop(self.tokens.find(|token| *token == ";")?),
            _ if self.tokens.accept(":") => {
                let next = self.function.instructions.len();
                return self
                    .function
                    .labels
                    .insert(first, next)
                    .is_none()
                    .then_some(());
            }
            _ => {
                let instruction = self.instruction(first)?;
                self.function.instructions.push(instruction);
            }
        }
        Some(())
    }

    fn declare_registers(&mut self) -> Option<()> {
        loop {
            match self.tokens.next()? {
                ";" => return Some(()),
                // GCC writes no numbered ranges of registers.
                "<" => return None,
                word if word == "," || word.starts_with('.') => {}
                name => {
                    let register = Register(self.function.registers.len());
                    let nested = !self.blocks.is_empty();
                    self.function.registers.push(Declaration { name, nested });
                    let outer = self.in_scope.insert(name, register);
                    if let Some(block) = self.blocks.last_mut() {
                        block.push((name, outer));
                    }
                }
            }
        }
    }

    fn instruction(&mut self, first: &'a str) -> Option<Instruction<'a>> {
        let start = self.tokens.last.start;
        let (guard, opcode) = if first == "@" {
            let runs_on = !self.tokens.accept("!");
            let register = *self.in_scope.get(self.tokens.next()?)?;
            (
                Some(Guard { register, runs_on }),
                Opcode(self.tokens.next()?),
            )
        } else {
            (None, Opcode(first))
        };
        // The targets of an indirect branch are not among its operands.
        if !opcode
            .0
            .starts_with(|first: char| first.is_ascii_lowercase())
            || opcode.name() == "brx"
            || opcode.0.len() > OPCODE_LIMIT
        {
            return None;
        }
        let operands = self.list(";", Self::operand)?;
        let span = start..self.tokens.last.end;
        (span.len() <= INSTRUCTION_LIMIT).then_some(Instruction {
            span,
            guard,
            opcode,
            operands,
        })
    }

    fn list(
        &mut self,
        end: &str,
        item: fn(&mut Self) -> Option<Operand<'a>>,
    ) -> Option<Vec<Operand<'a>>> {
        let mut items = Vec::new();
        while !self.tokens.accept(end) {
            if !items.is_empty() && !self.tokens.accept(",") {
                return None;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn operand(&mut self) -> Option<Operand<'a>> {
        if self.tokens.accept("{") {
            return self.list("}", Self::scalar).map(Operand::List);
        }
        if self.tokens.accept("(") {
            return self.list(")", Self::scalar).map(Operand::List);
        }
        let bracketed = self.tokens.accept("[");
        let first = self.scalar()?;
        if self.tokens.accept("|") {
            return Some(Operand::List(vec![first, self.scalar()?]));
        }
        let offset = match self.tokens.accept("+").then(|| self.scalar()) {
            // Far beyond any frame, yet small enough that sums of offsets cannot overflow.
            Some(Some(Operand::Immediate(offset))) => i32::try_from(offset.cast_signed()).ok()?,
            Some(_) => return None,
            None if bracketed => 0,
            None => return Some(first),
        };
        (!bracketed || self.tokens.accept("]"))
            .then(|| Operand::Address(Box::new(first), offset.into()))
    }

    fn scalar(&mut self) -> Option<Operand<'a>> {
        if self.tokens.accept("-") {
            return Some(Operand::Immediate(
                self.tokens.next()?.parse::<u64>().ok()?.wrapping_neg(),
            ));
        }
        let word = self
            .tokens
            .next()
            .filter(|word| word.starts_with(is_word_character))?;
        if !word.starts_with(|first: char| first.is_ascii_digit()) {
            let (name, element) = word.split_once('.').unzip();
            return Some(match (self.in_scope.get(name.unwrap_or(word)), element) {
                (Some(&register), None) => Operand::Register(register),
                (Some(&register), Some(_)) => Operand::Element(register),
                (None, _) => Operand::Name(word),
            });
        }
        let bits = match word.split_at_checked(2) {
            Some(("0x" | "0X" | "0f" | "0F" | "0d" | "0D", digits)) => {
                u64::from_str_radix(digits, 16)
            }
            Some(_) if word.starts_with('0') => u64::from_str_radix(word, 8),
            _ => word.parse(),
        };
        bits.ok().map(Operand::Immediate)
    }
}
