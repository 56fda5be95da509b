//! One PTX object: its names, variables and functions.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::function::Function;
use super::ids::{Register, Symbol};
use super::instruction::Operand;
use super::spelled::spelled;
use super::types::Type;
use super::variable::Variable;

spelled! {
    /// How a name is shared with the other objects of an image.
    Linkage {
        /// It is not. The text has no word for it.
        Private = "private",
        /// Another object or the driver defines it.
        Extern = "extern",
        /// It is defined here, for all.
        Visible = "visible",
        /// It is defined here, unless another object's definition is chosen.
        Weak = "weak",
        /// Like weak, and the largest definition is chosen.
        Common = "common",
    }
}

/// The type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterType {
    /// One value.
    Scalar(Type),
    /// An array of bytes, which only a kernel takes.
    Bytes {
        /// Its alignment.
        align: u32,
        /// Its size.
        size: u32,
    },
}

/// What a function takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// Whether it is an `.entry`.
    pub is_kernel: bool,
    /// Its parameters.
    pub parameters: Vec<ParameterType>,
    /// Its result.
    pub result: Option<Type>,
}

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// A variable.
    Variable(Variable),
    /// A function. Its body, if this module has it, is among [`Module::functions`].
    Function(Signature),
}

/// A name and what it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The name.
    pub name: String,
    /// Who else sees it.
    pub linkage: Linkage,
    /// What it stands for.
    pub item: Item,
}

/// A definition that is kept as text, because its body was not understood or is to stay as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unparsed {
    /// Its declaration.
    pub symbol: Symbol,
    /// The whole definition.
    pub text: String,
    /// Why it is text.
    pub reason: String,
}

/// One PTX object, with addresses of 64 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// The major and minor number of `.version`.
    pub version: (u32, u32),
    /// The number of `.target`: 30 for `sm_30`.
    pub target: u32,
    /// What follows that number, such as `a` or `, debug`.
    pub target_suffix: String,
    /// The source files that locations refer to, as they stand between the quotes.
    pub files: BTreeMap<u32, String>,
    /// Its names. [`Self::declare`] adds one.
    pub symbols: PrimaryMap<Symbol, Declaration>,
    /// The functions that it defines, in order.
    pub functions: Vec<Function>,
    /// The definitions that are kept as text.
    pub unparsed: Vec<Unparsed>,
    /// Each second name for a function, with that function.
    pub aliases: Vec<(Symbol, Symbol)>,
    names: FxHashMap<String, Symbol>,
}

impl Module {
    /// The symbol that has this name.
    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.names.get(name).copied()
    }

    /// A symbol's name.
    pub fn name(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol].name
    }

    /// A symbol's signature, if it is a function.
    pub fn signature(&self, symbol: Symbol) -> Option<&Signature> {
        match &self.symbols[symbol].item {
            Item::Function(signature) => Some(signature),
            Item::Variable(_) => None,
        }
    }

    /// A symbol's variable, if it is one.
    pub fn variable(&self, symbol: Symbol) -> Option<&Variable> {
        match &self.symbols[symbol].item {
            Item::Variable(variable) => Some(variable),
            Item::Function(_) => None,
        }
    }

    /// Whether a symbol is a kernel.
    pub fn is_kernel(&self, symbol: Symbol) -> bool {
        self.signature(symbol).is_some_and(|each| each.is_kernel)
    }

    /// The parameter of an OpenACC kernel: the address of its array of addresses.
    pub fn array_of(&self, kernel: &Function) -> Option<Register> {
        match kernel.parameters[..] {
            [Operand::Register(array)] if kernel.registers[array].ty.bits() == 64 => {
                self.is_kernel(kernel.symbol).then_some(array)
            }
            _ => None,
        }
    }

    /// Adds a name. A later declaration replaces an earlier one, unless it is only `.extern`.
    pub fn declare(&mut self, declaration: Declaration) -> Symbol {
        let Some(symbol) = self.symbol(&declaration.name) else {
            let symbol = self.symbols.next_key();
            self.names.insert(declaration.name.clone(), symbol);
            return self.symbols.push(declaration);
        };
        if declaration.linkage != Linkage::Extern {
            self.symbols[symbol] = declaration;
        }
        symbol
    }
}
