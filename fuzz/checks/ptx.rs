//! Any text is left alone, or becomes text with the same kernels that reads as well and is then left alone.

#[path = "../../crates/ptx/tests/ptx_support/kernels.rs"]
mod kernels;

use std::sync::LazyLock;

use acc_ptx::{Optimized, Target, optimize_for_gangs, parse};
use arbitrary::{Result, Unstructured};

static KERNELS: LazyLock<Vec<(String, String)>> = LazyLock::new(kernels::reductions);

/// GCC's division of a loop among gangs, whose length is a scalar argument.
const GANG_LOOP: &str = "ld.u64 %u, [%ar0+24];\nld.u32 %t, [%u];\nmov.u32 %a, %nctaid.x;
shl.b32 %b, %a, 5;\nadd.u32 %c, %b, %t;\ndiv.s32 %d, %c, %b;\nret;";

/// GCC's other ways with values, which no small change to a reduction's kernel would come upon.
const IDIOMS: [&str; 12] = [
    "st.u64 [%frame+8], %new;\n",
    "ld.u32 %t, [%frame+12];\n",
    "add.u64 %a, %frame, 16;\nst.u64 [%frame], %a;\n",
    "ld.u64 %b, [%frame];\nst.u64 [%b+8], %old;\n",
    "st.param.u64 [%out_arg1], %frame;\ncall routine, (%out_arg1);\n",
    "add.u64 %c, %frame, 16;\nst.param.u64 [%o1], %c;\nst.param.f64 [%o2], %old;
st.param.f64 [%o3], %old_high;\nst.param.f64 [%o4], %v;\nst.param.f64 [%o5], %w;
call __muldc3, (%o1, %o2, %o3, %o4, %o5);\nld.f64 %new, [%c];\nld.f64 %new_high, [%c+8];\n",
    "mov.b64 {%gang, %lanes}, %p;\nshfl.sync.idx.b32 %gang, %gang, 0, 31, -1;
shfl.sync.idx.b32 %lanes, %lanes, 0, 31, -1;\nmov.b64 %p, {%gang, %lanes};\n",
    "cvta.shared.u64 %d, __oacc_bcast;\nst.u64 [%d+8], %p;\nbar.sync 0;\nld.u64 %p, [%d+8];\n",
    "mov.u64 %u, %frame;\n$copy:\nld.u64 %t, [%u];\nadd.u64 %u, %u, 8;\n@%q bra $copy;\n",
    "{\n.reg .u32 %x;\nmov.u32 %x, %tid.x;\nsetp.ne.u32 %q, %x, 0;\n}\n@%q ret;\n",
    ".reg .v2 .u32 %pair;\nld.v2.u32 %pair, [%p];\nmov.u32 %pair.y, %new;\n",
    "set.u32.lt.s64 %t, %old, %v;\nneg.s32 %t, %t;\nshr.u64 %a, %old, 32;\nnot.b64 %b, %a;\n",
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

/// Each function's name, and whether the reader understands its body.
fn functions(text: &str) -> Option<Vec<(&str, bool)>> {
    let definitions = parse::module(text)?.definitions;
    let described = definitions.iter().map(|definition| {
        let function = parse::function(text, definition);
        let mut end = definition.body.start;
        for instruction in function.iter().flat_map(|function| &function.instructions) {
            assert!(end <= instruction.span.start && instruction.span.end <= definition.body.end);
            end = instruction.span.end;
        }
        (definition.name, function.is_some())
    });
    Some(described.collect())
}

/// Says whether the text was rewritten. Bytes that start as GCC's objects do are the text itself.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let input = &mut Unstructured::new(bytes);
    let older = Target {
        compute_capability: 52,
    };
    let (text, target) = if bytes.starts_with(b"//") {
        (String::from_utf8_lossy(bytes).into(), kernels::HOPPER)
    } else {
        let target = *input.choose(&[kernels::HOPPER, older])?;
        (damaged_kernel(input)?, target)
    };
    let optimize = |text: &str| optimize_for_gangs(text, target, |_| Some(1024));
    let names = |result: &Optimized| -> Vec<_> {
        result
            .kernels
            .iter()
            .map(|facts| facts.name.clone())
            .collect()
    };

    let (first, before) = (optimize(&text), functions(&text));
    for facts in &first.kernels {
        assert!(facts.rewritten_reductions == 0 || first.text.is_some());
        for scalar in [i64::MIN, -1, 0, 1, 1 << 31, i64::MAX] {
            assert_ne!(facts.useful_gangs_given(|_| Some(scalar)), Some(0));
        }
    }
    let Some(rewritten) = &first.text else {
        return Ok(false);
    };
    let after = functions(rewritten).expect("the result can be read");
    assert!(after.starts_with(&before.unwrap()), "{text}");
    let second = optimize(rewritten);
    assert_eq!((names(&second), &second.text), (names(&first), &None));
    Ok(true)
}
