//! Code from outside the object that is being optimised: our own, and that of the image's other objects.

use std::cell::OnceCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{Function, Module, Operand};
use crate::text;

/// How the names of our own device code start.
pub const PREFIX: &str = "__acc_rs_";

/// How the names of the functions among it start that are meant to be inlined.
pub const INLINE_PREFIX: &str = "__acc_rs_inline_";

/// The first lines of an object of our own.
pub const PREAMBLE: &str = ".version 6.2\n.target sm_35\n.address_size 64\n";

/// The comment before each definition that other objects can call.
const ANNOUNCEMENT: &str = "// BEGIN GLOBAL FUNCTION DEF: ";

/// Whether a function is one that the optimiser adds to update the variable of a reduction.
pub fn is_combiner(function: &str) -> bool {
    function.starts_with(PREFIX) && !function.starts_with(INLINE_PREFIX)
}

/// Our maths functions.
pub fn maths() -> Option<&'static Module> {
    static MATHS: LazyLock<Option<Module>> =
        LazyLock::new(|| text::parse(include_str!("../../../kernels/maths/maths.ptx")).ok());
    MATHS.as_ref()
}

/// Whether a function is one of those.
pub fn is_maths(function: &str) -> bool {
    function.starts_with(INLINE_PREFIX) && maths().is_some_and(|all| all.symbol(function).is_some())
}

/// Copies a function of `source` for use in `module`, and declares there what it names.
pub fn copy(source: &Module, function: &Function, module: &mut Module) -> Function {
    let mut declare = |symbol| {
        let known = module.symbol(source.name(symbol));
        known.unwrap_or_else(|| module.declare(source.symbols[symbol].clone()))
    };
    let mut copy = function.clone();
    copy.symbol = declare(copy.symbol);
    for instruction in copy.instructions_mut() {
        instruction.location = None;
        for operand in &mut instruction.sources {
            if let Operand::Symbol(symbol) = operand {
                *symbol = declare(*symbol);
            }
        }
    }
    copy
}

/// The objects of an image, each read when it is first asked for.
pub struct Neighbours<'a> {
    texts: &'a [&'a str],
    modules: Vec<OnceCell<Option<Module>>>,
    definitions: OnceCell<FxHashMap<&'a str, Vec<usize>>>,
}

impl<'a> Neighbours<'a> {
    /// Keeps the objects' texts.
    pub fn new(texts: &'a [&'a str]) -> Self {
        Self {
            texts,
            modules: vec![OnceCell::new(); texts.len()],
            definitions: OnceCell::new(),
        }
    }

    /// The text of each object but one.
    pub fn apart_from(&self, number: usize) -> impl Iterator<Item = &'a str> {
        let (before, rest) = self.texts.split_at(number);
        before.iter().chain(&rest[1..]).copied()
    }

    /// The numbers of the objects that define a function for all.
    pub fn definers(&self, name: &str) -> &[usize] {
        let all = self.definitions.get_or_init(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for (number, text) in self.texts.iter().enumerate() {
                for rest in text.split(ANNOUNCEMENT).skip(1) {
                    all.entry(rest.lines().next().unwrap_or(rest))
                        .or_default()
                        .push(number);
                }
            }
            all
        });
        all.get(name).map_or(&[], |each| each)
    }

    /// A function's only definition, and the object that has it.
    pub fn definition(&self, name: &str) -> Option<(&Module, &Function)> {
        let &[number] = self.definers(name) else {
            return None;
        };
        let module = self.modules[number].get_or_init(|| {
            let mut module = text::parse(self.texts[number]).ok()?;
            // Its numbers for files mean nothing in another object.
            let instructions = module
                .functions
                .iter_mut()
                .flat_map(Function::instructions_mut);
            instructions.for_each(|each| each.location = None);
            Some(module)
        });
        let module = module.as_ref()?;
        let symbol = module.symbol(name)?;
        Some((
            module,
            module.functions.iter().find(|each| each.symbol == symbol)?,
        ))
    }
}
