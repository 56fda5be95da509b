//! The optimiser that runs on GCC's PTX when an image loads: text in, text out.
//!
//! It replaces the updates that end GCC's reductions, in which thousands of threads take turns at
//! one address. It lets scalars travel as a kernel parameter, makes old code wait for its lanes,
//! and reports how many gangs each kernel can use. `docs/optimizer.md` has the design.

mod arithmetic;
mod by_value;
mod classify;
mod combiner;
mod escape;
mod flow;
mod gang_loops;
pub mod ir;
mod items;
mod libgcc;
mod liveness;
mod locked_section;
mod origin;
pub mod parse;
mod polynomial;
mod preamble;
mod private_items;
mod reduction;
mod retry_loop;
mod rewrite;
pub mod syntax;
mod term;
pub mod text;
mod trace;
pub mod verify;
mod warp_sync;
mod written_variables;

use std::collections::BTreeSet;
use std::ops::Range;

pub use by_value::ByValue;
use by_value::Parameter;
use flow::Flow;
use gang_loops::GANG_COUNT;
pub use gang_loops::{GangLoop, ScalarArgument};
use preamble::Preamble;
pub use private_items::{PrivateItem, kernel_bodies, private_items};
use rewrite::Rewrite;
use syntax::Module;
use warp_sync::Waiting;
pub use written_variables::written_variables;

/// The most gangs for a kernel that keeps one of GCC's updates. Their cost grows with the square of
/// the gangs, and this many still put several warps on each multiprocessor of the largest GPUs.
const GANGS_THAT_TAKE_TURNS: u32 = 1024;

/// The smallest block whose threads cannot each have as many registers as they ask for.
const THREADS_SHORT_OF_REGISTERS: u32 = 257;

/// The GPU that the PTX is about to be compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Ten times the major version plus the minor one: 90 for `sm_90`.
    pub compute_capability: u32,
}

/// What became of one PTX object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Optimized {
    /// The text to load in the original's place, or `None` where nothing changed.
    pub text: Option<String>,
    /// The object's kernels, in the order of their definitions.
    pub kernels: Vec<KernelFacts>,
}

/// What the optimiser learnt of a kernel. It holds for the optimised text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelFacts {
    /// The kernel's name in the PTX.
    pub name: String,
    /// The most gangs worth launching, where the program leaves their number open.
    pub useful_gangs: Option<u32>,
    /// How many updates of reductions were rewritten. Gangs, workers and long vectors have one each.
    pub rewritten_reductions: usize,
    /// Whether an update remains in which threads take turns.
    pub serialises: bool,
    /// The loops that its gangs share, where all are understood.
    pub gang_loops: Option<Vec<GangLoop>>,
    /// The items that it only reads, in slot order.
    pub by_value: Vec<ByValue>,
    /// The size of its second parameter, which holds those items; 0 if it has none.
    pub value_bytes: usize,
}

impl KernelFacts {
    /// [`Self::useful_gangs`] for one launch, which is less where its scalars make the loops short.
    ///
    /// `read` gives a scalar's value, sign-extended, if the host knows it, as it does for `firstprivate`.
    pub fn useful_gangs_given(
        &self,
        mut read: impl FnMut(ScalarArgument) -> Option<i64>,
    ) -> Option<u32> {
        let longest = |loops: &Vec<GangLoop>| {
            loops
                .iter()
                .try_fold(1, |most, each| Some(each.gangs(&mut read)?.max(most)))
        };
        let with_work = self.gang_loops.as_ref().and_then(longest);
        with_work
            .into_iter()
            .chain(self.serialises.then_some(GANGS_THAT_TAKE_TURNS))
            .min()
    }
}

/// Text to put in the place of a range of the original.
type Edit = (Range<usize>, String);

/// Optimises one PTX object of an image. Text that it does not understand stays as it is.
pub fn optimize(ptx: &str, target: Target) -> Optimized {
    optimize_for_gangs(ptx, target, |_| None)
}

/// Like [`optimize`], given the workers times the vector length of each kernel that fixes both.
///
/// A rewritten kernel needs more registers, which could otherwise leave too few for so many threads.
pub fn optimize_for_gangs(
    ptx: &str,
    target: Target,
    threads: impl Fn(&str) -> Option<u32>,
) -> Optimized {
    let Some(module) = parse::module(ptx) else {
        return Optimized::default();
    };
    let Waiting { text, lanes_rejoin } = warp_sync::add(ptx, &module);
    let Some(waiting) = text else {
        return optimize_functions(ptx, module, target, lanes_rejoin, threads);
    };
    let Optimized { text, kernels } = parse::module(&waiting)
        .map(|module| optimize_functions(&waiting, module, target, lanes_rejoin, threads))
        .unwrap_or_default();
    let text = text.or(Some(waiting));
    Optimized { text, kernels }
}

fn optimize_functions(
    ptx: &str,
    mut module: Module<'_>,
    target: Target,
    lanes_rejoin: bool,
    threads: impl Fn(&str) -> Option<u32>,
) -> Optimized {
    // A combiner may yield to the other lanes, which must not go on without its caller.
    let preamble = Preamble::for_combiners(ptx, &module, target).filter(|_| lanes_rejoin);
    let mentions = |body: &Range<usize>, word| ptx[body.clone()].contains(word);
    let has_gang_routines = module
        .definitions
        .iter()
        .any(|each| !each.is_kernel && mentions(&each.body, GANG_COUNT));

    let (mut kernels, mut edits, mut combiners) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut has_rewritten_routines = false;
    for definition in module
        .definitions
        .iter()
        .filter(|each| each.is_kernel || mentions(&each.body, ".cas."))
    {
        let mut facts = KernelFacts {
            name: definition.name.to_owned(),
            ..KernelFacts::default()
        };
        if let Some(function) = parse::function(ptx, definition) {
            let flow = Flow::new(&function);
            let may_call_gang_routine =
                has_gang_routines && flow.instructions().any(|(_, each)| each.name() == "call");
            facts.gang_loops = gang_loops::find(&flow).filter(|_| !may_call_gang_routine);
            let rewrite = Rewrite::of(&flow);
            facts.serialises = rewrite.serialises || rewrite.rewritten > 0 && preamble.is_none();
            let start = definition.body.start;
            let in_place = |(index, text)| (flow.at(index).span.clone(), text);

            let lists = module.kernel_parameters.remove(definition.name);
            if let Some(lists) = lists.filter(|_| definition.is_kernel)
                && lists
                    .iter()
                    .all(|list| by_value::takes_only_the_array(&ptx[list.clone()]))
                && let Some(parameter) =
                    Parameter::of(&flow, |index| rewrite.replacements.contains_key(&index))
            {
                let ends = lists.iter().map(|list| list.end..list.end);
                edits.extend(ends.map(|end| (end, parameter.declaration())));
                edits.push((start..start, parameter.announcement()));
                edits.extend(parameter.replacements.into_iter().map(in_place));
                (facts.by_value, facts.value_bytes) = (parameter.items, parameter.bytes);
            }

            if rewrite.rewritten > 0 && preamble.is_some() {
                facts.rewritten_reductions = rewrite.rewritten;
                has_rewritten_routines |= !definition.is_kernel;
                edits.push((start..start, rewrite.declarations.to_owned()));
                edits.extend(rewrite.replacements.into_iter().map(in_place));
                combiners.extend(rewrite.combiners);
            }
        }
        facts.useful_gangs = facts.useful_gangs_given(|_| None);
        kernels.extend(definition.is_kernel.then_some(facts));
    }
    let entries = module.definitions.iter().filter(|each| each.is_kernel);
    for (definition, facts) in entries.zip(&kernels) {
        // A kernel needs as many registers as any routine that it calls.
        let has_grown = facts.rewritten_reductions > 0
            || has_rewritten_routines && mentions(&definition.body, "call");
        if let Some(threads @ THREADS_SHORT_OF_REGISTERS..=1024) = threads(definition.name)
            && has_grown
            && !definition.has_directives
        {
            let brace = definition.body.start - 1;
            edits.push((brace..brace, format!(".maxntid {threads}\n")));
        }
    }
    if let Some(preamble) = preamble.filter(|_| !combiners.is_empty()) {
        let definitions = combiners
            .iter()
            .map(|&each| combiner::definition(each, preamble.sm));
        edits.extend(preamble.edits(&module, &combiners));
        edits.push((
            ptx.len()..ptx.len(),
            format!("\n{}", definitions.collect::<String>()),
        ));
    }
    let text = (!edits.is_empty()).then(|| apply(ptx, edits));
    Optimized { text, kernels }
}

/// Makes edits that do not overlap.
fn apply(ptx: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut text, mut copied) = (String::with_capacity(ptx.len()), 0);
    for (range, replacement) in edits {
        text.extend([&ptx[copied..range.start], &replacement]);
        copied = range.end;
    }
    text + &ptx[copied..]
}
