//! The passes in their order, and the walk that takes each function through them.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::context::Context;
use crate::facts::{KernelFacts, Optimized, Remark};
use crate::ir::{Function, Module, Symbol, Unparsed};
use crate::library::{Neighbours, PREFIX};
use crate::options::Level::{self, Full, Mended};
use crate::options::Options;
use crate::passes::{self, Pass};
use crate::{text, verify};

/// Each pass, with its name and the lowest level at which it runs.
///
/// The first ones recognise GCC's idioms, so they come before any that would disturb those.
const PASSES: &[(&str, Level, Pass)] = &[
    ("warp_sync", Mended, passes::warp_sync::run),
    ("note_faults", Mended, passes::note_faults::run),
    ("note_loops", Mended, passes::note_loops::run),
    ("step_checks", Mended, passes::step_checks::run),
    ("last_iteration", Mended, passes::last_iteration::run),
    ("lone_shuffles", Mended, passes::lone_shuffles::run),
    ("early_loads", Mended, passes::early_loads::run),
    ("updates", Mended, passes::updates::run),
    ("call_barrier", Mended, passes::call_barrier::run),
    ("long_vectors", Mended, passes::long_vectors::run),
    ("pin_products", Mended, passes::pin_products::run),
    ("reroll", Full, passes::reroll::run),
    ("maths", Full, passes::maths::run),
    ("inline", Mended, passes::inline::routines),
    ("frame_copies", Full, passes::frame_copies::run),
    ("stack_slots", Full, passes::stack_slots::run),
    ("pack_gangs", Full, passes::pack_gangs::run),
    ("dead_code", Full, passes::dead_code::run),
    ("uniform_lanes", Full, passes::uniform_lanes::run),
    ("divisions", Full, passes::divisions::run),
    ("note_start", Mended, passes::note_start::run),
    ("by_value", Full, passes::by_value::run),
    ("neighbours", Full, passes::neighbours::run),
    ("loop_tests", Full, passes::loop_tests::run),
    ("launch_bounds", Full, passes::launch_bounds::run),
    ("inline_own", Full, passes::inline::own_code),
    ("global_atomics", Full, passes::global_atomics::run),
    ("prefetch", Full, passes::prefetch::run),
    ("register_limit", Mended, passes::register_limit::run),
];

/// Optimises the PTX objects of one image. Text that is not understood stays as it is.
pub fn optimize(objects: &[&str], options: &Options) -> Optimized {
    let (mut optimized, neighbours) = (Optimized::default(), Neighbours::new(objects));
    for (number, &ptx) in objects.iter().enumerate() {
        // GCC puts a program's own code in one object. The others are from its libraries.
        let has = |words: &[&str]| words.iter().any(|word| ptx.contains(word));
        let level = match () {
            () if has(&[PREFIX, "// by-value"]) => Level::Original,
            () if has(&[".entry"]) => Full,
            () if has(&[".cas.", "shfl.", "vote.", "bar.sync"]) => Mended,
            () => Level::Original,
        };
        let mut object = Object {
            ptx,
            number,
            level: level.min(options.level),
            optimized: &mut optimized,
        };
        let text = (object.level > Level::Original).then(|| object.optimize(options, &neighbours));
        optimized.objects.push(text.flatten());
    }
    optimized
}

struct Object<'a> {
    ptx: &'a str,
    number: usize,
    level: Level,
    optimized: &'a mut Optimized,
}

impl Object<'_> {
    fn remark(&mut self, function: &str, pass: &str, reason: String) {
        self.optimized.remarks.push(Remark {
            function: function.to_owned(),
            pass: pass.to_owned(),
            reason,
        });
    }

    fn optimize<'a>(
        &mut self,
        options: &'a Options,
        neighbours: &'a Neighbours<'a>,
    ) -> Option<String> {
        let mut module = match text::parse(self.ptx) {
            Ok(module) => module,
            Err(error) => {
                self.remark(&format!("object {}", self.number), "parse", error.message);
                return None;
            }
        };
        for each in &module.unparsed {
            self.remark(module.name(each.symbol), "parse", each.reason.clone());
        }
        let functions = std::mem::take(&mut module.functions);
        let mut context = Context::new(module, &functions, options, neighbours, self.number);
        let mut is_changed = false;
        for function in callees_first(functions) {
            is_changed |= self.optimize_function(&mut context, function);
        }
        is_changed.then(|| text::print(&context.finish()))
    }

    /// Says whether the function changed.
    fn optimize_function(&mut self, context: &mut Context, mut function: Function) -> bool {
        let (symbol, options) = (function.symbol, context.options);
        let (name, declaration) = (
            context.module.name(symbol).to_owned(),
            context.module.symbols[symbol].clone(),
        );
        context.level = options.level_of(&name).min(self.level);
        context.shape = options.shapes.get(&name).copied().unwrap_or_default();
        context.facts = KernelFacts::default();
        let mut is_changed = false;
        for &(pass, level, run) in PASSES {
            if level > context.level || options.skipped.iter().any(|each| each == pass) {
                continue;
            }
            is_changed |= run(context, &mut function);
            context.facts.is_changed = is_changed;
            debug_assert_eq!(
                verify::function(&context.module, &function),
                Ok(()),
                "{pass} on {name}"
            );
            for reason in context.reasons.drain(..) {
                self.remark(&name, pass, reason);
            }
        }
        if let Err(fault) = verify::function(&context.module, &function) {
            self.remark(&name, "verify", fault);
            context.module.symbols[symbol] = declaration;
            context.level = Level::Original;
        }
        let mut facts = std::mem::take(&mut context.facts);
        if context.level == Level::Original {
            let text = &self.ptx[function.span.clone()];
            facts = KernelFacts {
                serialises: text.contains(".cas."),
                ..KernelFacts::default()
            };
            keep_text(&mut context.module, symbol, text);
        } else {
            context.define(function, &facts);
        }
        if context.module.is_kernel(symbol) {
            self.optimized.kernels.push(KernelFacts { name, ..facts });
        }
        is_changed && context.level > Level::Original
    }
}

fn keep_text(module: &mut Module, symbol: Symbol, text: &str) {
    module.unparsed.push(Unparsed {
        symbol,
        text: text.to_owned(),
        reason: "it is held back".to_owned(),
    });
}

/// The functions in their order, but each after those that it calls, as far as recursion allows.
fn callees_first(functions: Vec<Function>) -> Vec<Function> {
    let mut waiting: Vec<_> = functions
        .iter()
        .rev()
        .map(|each| (each.symbol, false))
        .collect();
    let mut bodies = SecondaryMap::<Symbol, Option<Function>>::new();
    for function in functions {
        let symbol = function.symbol;
        bodies[symbol] = Some(function);
    }
    let (mut order, mut seen) = (Vec::new(), EntitySet::new());
    while let Some((symbol, is_ready)) = waiting.pop() {
        if is_ready {
            order.extend(bodies[symbol].take());
        } else if let Some(function) = bodies[symbol].as_ref().filter(|_| seen.insert(symbol)) {
            waiting.push((symbol, true));
            waiting.extend(
                function
                    .instructions()
                    .filter_map(|each| Some((each.callee()?, false))),
            );
        }
    }
    order
}
