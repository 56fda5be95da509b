//! Any text is left alone, or becomes text with the same functions that reads as well.

#[path = "../../../crates/ptx/tests/ptx_support/kernels.rs"]
mod kernels;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use acc_ptx::{Options, Shape, optimize, text};
use arbitrary::{Result, Unstructured};

static KERNELS: LazyLock<Vec<(String, String)>> = LazyLock::new(kernels::reductions);

/// GCC's division of a loop among gangs, whose length is a scalar argument.
const GANG_LOOP: &str = "ld.u64 %u, [%ar0+24];\nld.u32 %t32, [%u];\nmov.u32 %a32, %nctaid.x;
shl.b32 %b32, %a32, 5;\nadd.u32 %c32, %b32, %t32;\ndiv.s32 %d32, %c32, %b32;\nret;";

/// GCC's other ways with values, which no small change to a reduction's kernel would come upon.
const IDIOMS: [&str; 12] = [
    "st.u64 [%frame+8], %new;\n",
    "ld.u32 %t, [%frame+12];\n",
    "add.u64 %a, %frame, 16;\nst.u64 [%frame], %a;\n",
    "ld.u64 %b, [%frame];\nst.u64 [%b+8], %old;\n",
    "st.param.u64 [%out_arg1], %frame;\ncall routine, (%out_arg1);\n",
    "add.u64 %c, %frame, 16;\nst.u8 [%c+3], %v;\nld.s16 %new32, [%c+2];\n",
    "mov.b64 {%gang, %lanes}, %p;\nshfl.sync.idx.b32 %gang, %gang, 0, 31, -1;
shfl.sync.idx.b32 %lanes, %lanes, 0, 31, -1;\nmov.b64 %p, {%gang, %lanes};\n",
    "cvta.shared.u64 %d, __oacc_bcast;\nst.u64 [%d+8], %p;\nbar.sync 0;\nld.u64 %p, [%d+8];\n",
    "mov.u64 %u, %frame;\n$copy:\nld.u64 %t, [%u];\nadd.u64 %u, %u, 8;\n@%q bra $copy;\n",
    "{\n.reg .u32 %x;\nmov.u32 %x, %tid.x;\nsetp.ne.u32 %q, %x, 0;\n}\n@%q ret;\n",
    ".reg .v2 .u32 %pair;\nld.v2.u32 %pair, [%p];\nmov.u32 %pair.y, %new32;\n",
    "set.u32.lt.s64 %t32, %old, %v;\nneg.s32 %t32, %t32;\nshr.u64 %a, %old, 32;\nnot.b64 %b, %a;\n",
];

/// A reduction's kernel in which words or lines are dropped, repeated or made up.
fn damaged_kernel(input: &mut Unstructured<'_>) -> Result<String> {
    let mut text = input.choose(&KERNELS)?.1.replace("ret;", GANG_LOOP);
    for _ in 0..input.int_in_range(0..=6)? {
        let separators = *input.choose(&[&['\n'][..], &[' ', ',', ';', '\n', '.']])?;
        let mut pieces: Vec<_> = text.split_inclusive(separators).collect();
        let new = match input.int_in_range(0..=4)? {
            0 => "",
            1 => input.arbitrary()?,
            2 => *input.choose(&IDIOMS)?,
            _ => *input.choose(&pieces)?,
        };
        let place = input.choose_index(pieces.len())?;
        let replaced = usize::from(input.arbitrary::<bool>()?);
        pieces.splice(place..place + replaced, [new]);
        text = pieces.concat();
    }
    Ok(text)
}

/// The names of the functions that are understood, and of those that are not.
fn functions(ptx: &str) -> [BTreeSet<String>; 2] {
    let module = text::parse(ptx).expect("the text can be read");
    let name = |symbol| module.name(symbol).to_owned();
    [
        module
            .functions
            .iter()
            .map(|each| name(each.symbol))
            .collect(),
        module
            .unparsed
            .iter()
            .map(|each| name(each.symbol))
            .collect(),
    ]
}

/// Says whether the text was rewritten. Bytes that start as GCC's objects do are the text itself.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let input = &mut Unstructured::new(bytes);
    let (ptx, compute_capability, workers) = if bytes.starts_with(b"//") {
        (String::from_utf8_lossy(bytes).into(), kernels::HOPPER, 1)
    } else {
        let gpu = *input.choose(&[kernels::HOPPER, 52])?;
        (damaged_kernel(input)?, gpu, *input.choose(&[1, 32])?)
    };
    let shapes = [(
        "k".to_owned(),
        Shape {
            workers,
            vector_length: 32,
        },
    )]
    .into();
    let optimized = optimize(
        &[&ptx],
        &Options {
            shapes,
            ..Options::new(compute_capability)
        },
    );
    assert!(
        optimized.remarks.iter().all(|each| each.pass != "verify"),
        "{ptx}"
    );
    for facts in &optimized.kernels {
        assert!(facts.rewritten_reductions == 0 || optimized.objects[0].is_some());
        for scalar in [i64::MIN, -1, 0, 1, 1 << 31, i64::MAX] {
            let demand = facts.gang_loops.demand(
                Shape {
                    workers,
                    vector_length: 32,
                },
                |_| Some(scalar),
            );
            assert!(demand.with_work != Some(0) && demand.most != Some(0));
        }
    }
    let Some(rewritten) = &optimized.objects[0] else {
        return Ok(false);
    };
    let (before, after) = (functions(&ptx), functions(rewritten));
    assert!(
        after[0].is_superset(&before[0]) && after[1] == before[1],
        "{ptx}"
    );
    Ok(true)
}
