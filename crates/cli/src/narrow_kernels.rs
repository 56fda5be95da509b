//! Finds the kernels whose loops are shared among no gangs, or among no lanes.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use acc_ptx::ir::{Function, Instruction, Module, Op, Operand, Special};

/// In GCC's marks, the bit for a loop over lanes.
const VECTOR_LEVEL: u64 = 4;

/// A kernel with a loop, which leaves most of a GPU idle.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NarrowKernel {
    /// Its first line, if it was built with `-g`.
    place: Option<(String, u32)>,
    name: String,
    pub uses_gangs: bool,
    pub uses_lanes: bool,
}

impl fmt::Display for NarrowKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name.escape_debug())?;
        match &self.place {
            Some((file, line)) => write!(f, " ({}:{line})", file.escape_debug()),
            None => Ok(()),
        }
    }
}

/// The narrow kernels of one PTX object.
pub fn find(object: &str) -> Vec<NarrowKernel> {
    // OpenMP's code, which has these stacks, spreads its loops through calls of libgomp.
    let is_openacc = object.contains("\n.entry ") && !object.contains("__nvptx_stacks");
    let Some(Ok(module)) = is_openacc.then(|| acc_ptx::text::parse(object)) else {
        return Vec::new();
    };
    let is_region = |each: &&Function| {
        module.is_kernel(each.symbol) && module.name(each.symbol).contains("_omp_fn")
    };
    let kernels = module.functions.iter().filter(is_region);
    kernels
        .filter_map(|kernel| examine(&module, kernel))
        .collect()
}

fn examine(module: &Module, kernel: &Function) -> Option<NarrowKernel> {
    let code = with_callees(module, kernel);
    let instructions = || code.iter().flat_map(|function| function.instructions());
    let uses_gangs =
        instructions().any(|each| each.sources.contains(&Operand::Special(Special::CtaidX)));
    let uses_lanes = instructions().any(forks_lanes);
    let mut callees = instructions().filter_map(Instruction::callee);
    let is_openmp = callees.any(|callee| module.name(callee).starts_with("GOMP_"));
    if uses_gangs && uses_lanes || is_openmp || !code.iter().any(|function| has_loop(function)) {
        return None;
    }
    let mut locations = kernel.instructions().filter_map(|each| each.location);
    let place = locations.next().and_then(|first| {
        let file = Path::new(module.files.get(&first.file)?).file_name()?;
        Some((file.display().to_string(), first.line))
    });
    Some(NarrowKernel {
        place,
        name: module.name(kernel.symbol).to_owned(),
        uses_gangs,
        uses_lanes,
    })
}

fn forks_lanes(instruction: &Instruction) -> bool {
    instruction.op() == Op::Forked
        && matches!(instruction.sources[..], [Operand::Immediate(levels)] if levels & VECTOR_LEVEL != 0)
}

/// A kernel, and the routines of its object that it reaches.
fn with_callees<'a>(module: &'a Module, kernel: &'a Function) -> Vec<&'a Function> {
    let (mut code, mut seen, mut next) = (vec![kernel], BTreeSet::new(), 0);
    while let Some(&caller) = code.get(next) {
        let callees = caller.instructions().filter_map(Instruction::callee);
        for callee in callees.filter(|&callee| seen.insert(callee)) {
            code.extend(module.functions.iter().find(|each| each.symbol == callee));
        }
        next += 1;
    }
    code
}

/// Whether some blocks are left when all that lead only out of the function are taken away.
fn has_loop(function: &Function) -> bool {
    let mut left = BTreeSet::from_iter(function.blocks.keys());
    loop {
        let before = left.len();
        for (block, data) in function.blocks.iter().rev() {
            if !data
                .terminator
                .successors()
                .any(|next| left.contains(&next))
            {
                left.remove(&block);
            }
        }
        if left.len() == before {
            return before > 0;
        }
    }
}
