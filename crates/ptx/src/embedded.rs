//! Reads PTX out of a program's file, for tools that do not run the program.

use std::collections::BTreeMap;

use memchr::{memchr, memmem};

use crate::ir::{Instruction, Op, Operand, Special};
use crate::options::Shape;
use crate::text;

/// The PTX objects in a file. GCC embeds each as a C string.
pub fn objects(file: &[u8]) -> Vec<&str> {
    let rests = memmem::find_iter(file, "// BEGIN PREAMBLE").map(|start| &file[start..]);
    let texts = rests.filter_map(|rest| str::from_utf8(&rest[..memchr(0, rest)?]).ok());
    texts.collect()
}

/// The shapes that kernels seem to have. Only the running program says for sure.
pub fn likely_shapes(objects: &[&str]) -> BTreeMap<String, Shape> {
    let mut shapes = BTreeMap::new();
    let with_kernels = objects.iter().filter(|each| each.contains(".entry"));
    for module in with_kernels.filter_map(|each| text::parse(each).ok()) {
        for kernel in module
            .functions
            .iter()
            .filter(|each| module.is_kernel(each.symbol))
        {
            let has = |test: &dyn Fn(&Instruction) -> bool| kernel.instructions().any(test);
            let has_workers = has(&|each| each.sources.contains(&Operand::Special(Special::TidY)));
            // Workers meet at barrier 0, and the warps of a long vector at their worker's own.
            let has_long_vectors = has(&|each| {
                each.op() == Op::Barrier
                    && (!has_workers || each.sources[0] != Operand::Immediate(0))
            });
            let shape = Shape {
                workers: u32::from(!has_workers),
                vector_length: if has_long_vectors { 0 } else { 32 },
            };
            shapes.insert(module.name(kernel.symbol).to_owned(), shape);
        }
    }
    shapes
}
