//! What a pass knows beyond the function that it works on.

use std::ops::BitOr;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::effects::{Effects, Summaries};
use crate::analysis::idioms::LITERAL;
use crate::analysis::old_code;
use crate::facts::{Fault, KernelFacts};
use crate::ir::{Function, Linkage, Module, Op, Operand, Space, Symbol};
use crate::library::{self, Neighbours, PREAMBLE};
use crate::options::{Level, Options, Shape};
use crate::text;

/// One object while it is optimised.
pub struct Context<'a> {
    /// Its declarations. Its functions are put back at the end.
    pub module: Module,
    /// The options.
    pub options: &'a Options,
    /// The other objects of the image.
    pub neighbours: &'a Neighbours<'a>,
    /// Its place among them.
    pub number: usize,
    /// Whether GCC wrote it for warps that meet again by themselves.
    pub is_old: bool,
    /// Whether the other lanes wait at the end of all code that lane 0 runs alone.
    pub lanes_rejoin: bool,
    /// Whether the program has a `declare` variable of 64 bits, which a kernel would take as it does a stride.
    pub declares_words: bool,
    /// The effects of the functions that are done.
    pub summaries: Summaries,
    /// The present function's level.
    pub level: Level,
    /// Its shape, if it is a kernel.
    pub shape: Shape,
    /// What has been learnt of it so far.
    pub facts: KernelFacts,
    /// Why the present pass has left something undone.
    pub reasons: Vec<String>,
    bodies: SecondaryMap<Symbol, Option<Box<Function>>>,
    own: Vec<Symbol>,
    changed: EntitySet<Symbol>,
    faults: SecondaryMap<Symbol, Option<Fault>>,
    /// The functions whose stack has a known depth, so far.
    bounded: EntitySet<Symbol>,
}

impl<'a> Context<'a> {
    /// Starts on an object, whose `functions` have been taken out of `module`.
    pub fn new(
        module: Module,
        functions: &[Function],
        options: &'a Options,
        neighbours: &'a Neighbours<'a>,
        number: usize,
    ) -> Self {
        // Code that is called before it has been seen is among the routines, or is text.
        let routines = functions
            .iter()
            .filter(|each| !module.is_kernel(each.symbol));
        let texts = neighbours.apart_from(number).map(Effects::of_text);
        let unseen = (routines.map(|each| Effects::of_own_code(&module, each)))
            .chain(
                module
                    .unparsed
                    .iter()
                    .map(|each| Effects::of_text(&each.text)),
            )
            .chain(texts)
            .fold(Effects::of_text(""), BitOr::bitor);
        let is_old = module.version < old_code::FIRST_VERSION;
        let is_declared_word = |symbol| {
            let variable = module.variable(symbol);
            variable.is_some_and(|it| it.space == Space::Global && it.bytes() == 8)
                && !module.name(symbol).starts_with(LITERAL)
                && module.symbols[symbol].linkage != Linkage::Extern
        };
        Self {
            declares_words: module.symbols.keys().any(is_declared_word),
            lanes_rejoin: !is_old || old_code::lanes_will_rejoin(&module, functions),
            module,
            options,
            neighbours,
            number,
            is_old,
            summaries: Summaries::new(unseen),
            level: Level::Full,
            shape: Shape::default(),
            facts: KernelFacts::default(),
            reasons: Vec::new(),
            bodies: SecondaryMap::new(),
            own: Vec::new(),
            changed: EntitySet::new(),
            faults: SecondaryMap::new(),
            bounded: EntitySet::new(),
        }
    }

    /// Says why the present pass leaves something undone.
    pub fn decline(&mut self, reason: impl Into<String>) {
        let reason = reason.into();
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }

    /// The architecture that added code is written for, if the GPU can run any.
    ///
    /// Atomics on 64 bits need `sm_35`, and on doubles `sm_60`. From `sm_70` on, warps converge by other rules.
    pub fn architecture(&self) -> Option<u32> {
        let fits = |sm: &u32| *sm <= self.options.compute_capability;
        Some([60, 35].into_iter().find(fits)?.max(self.module.target))
    }

    /// Lets the object use what [`Self::architecture`] has, and `activemask`.
    pub fn raise_target(&mut self) {
        self.module.version = self.module.version.max((6, 2));
        self.module.target = self.architecture().unwrap_or(self.module.target);
    }

    /// Takes one of the object's own functions, now that it is done.
    pub fn define(&mut self, function: Function, facts: &KernelFacts) {
        let symbol = function.symbol;
        if !self.module.is_kernel(symbol) {
            self.summaries
                .set(symbol, self.summaries.of(&self.module, &function));
            if facts.is_changed || self.calls_changed_code(&function) {
                self.changed.insert(symbol);
            }
        }
        if self.has_bounded_stack(&function) {
            self.bounded.insert(symbol);
        }
        self.faults[symbol] = facts.fault;
        self.own.push(symbol);
        self.bodies[symbol] = Some(Box::new(function));
    }

    /// Whether the optimiser changed a routine, or one that it calls.
    pub fn is_changed(&self, routine: Symbol) -> bool {
        self.changed.contains(routine)
    }

    /// What keeps a routine that is done from running.
    pub fn fault_of(&self, routine: Symbol) -> Option<Fault> {
        self.faults[routine]
    }

    /// Whether a function calls a changed routine.
    pub fn calls_changed_code(&self, function: &Function) -> bool {
        let mut callees = function.instructions().filter_map(|each| each.callee());
        callees.any(|each| self.changed.contains(each))
    }

    /// Whether the driver can tell how much stack a function needs: nothing that it calls recurses.
    pub fn has_bounded_stack(&self, function: &Function) -> bool {
        let is_bounded = |callee| {
            self.bounded.contains(callee) || self.module.symbols[callee].linkage == Linkage::Extern
        };
        let mut calls = function
            .instructions()
            .filter(|each| matches!(each.op(), Op::Call | Op::Alloca));
        calls.all(|call| call.callee().is_some_and(is_bounded))
    }

    /// The body of a function that is done or imported.
    pub fn body(&self, function: Symbol) -> Option<&Function> {
        self.bodies[function].as_deref()
    }

    /// Copies the function `name` from our own device code, unless that has been done.
    ///
    /// Such code works with any lanes beside it, and never waits for them.
    pub fn import(&mut self, source: &Module, name: &str) -> Option<Symbol> {
        if let Some(known) = self.module.symbol(name) {
            return Some(known);
        }
        self.raise_target();
        let original = source.symbol(name)?;
        let original = source
            .functions
            .iter()
            .find(|each| each.symbol == original)?;
        let function = library::copy(source, original, &mut self.module);
        let symbol = function.symbol;
        self.module.symbols[symbol].linkage = Linkage::Private;
        self.summaries.set(symbol, Effects::default());
        self.bounded.insert(symbol);
        self.bodies[symbol] = Some(Box::new(function));
        Some(symbol)
    }

    /// The same, for a function whose `definition` is text. That is made only if it is needed.
    pub fn import_text(
        &mut self,
        name: &str,
        definition: impl FnOnce() -> String,
    ) -> Option<Symbol> {
        self.architecture()?;
        let known = self.module.symbol(name);
        known.or_else(|| {
            self.import(
                &text::parse(&(PREAMBLE.to_owned() + &definition())).ok()?,
                name,
            )
        })
    }

    /// The object with its own functions, and the imported ones that they still call.
    pub fn finish(mut self) -> Module {
        let mut next = 0;
        while let Some(&symbol) = self.own.get(next) {
            next += 1;
            if let Some(function) = self.bodies[symbol].take() {
                let sources = function.instructions().flat_map(|each| &each.sources);
                self.own.extend(sources.filter_map(|each| match *each {
                    Operand::Symbol(used) => self.bodies[used].as_ref().map(|_| used),
                    _ => None,
                }));
                self.module.functions.push(*function);
            }
        }
        self.module
    }
}
