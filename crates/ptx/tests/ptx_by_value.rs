//! Which items the optimiser lets a kernel take by value, and which it must not.

use acc_ptx::{ByValue, Optimized, Options, optimize};

const SIGNATURE: &str = ".entry k (.param .u64 %in_ar0)";
const READ: &str = "ld.u32 %word, [%p];";

/// A kernel whose `body` finds slot 2 in `%p`. Slot 0 is only read, and slot 1, in `%out`, is written.
fn kernel(body: &str) -> String {
    format!(
        ".version 6.0\n.target sm_30\n.address_size 64\n.shared .align 8 .u8 __oacc_bcast[64];
.extern .func f (.param .u64 %in_ar0);\n{SIGNATURE};\n{SIGNATURE}\n{{
.reg .u64 %ar0, %first, %out, %p, %a, %b, %buffer;
.reg .u32 %word, %low, %high, %other;
.reg .pred %q;
ld.param.u64 %ar0, [%in_ar0];
ld.u64 %first, [%ar0];
ld.u64 %out, [%ar0+8];
ld.u64 %p, [%ar0+16];
ld.u8 %word, [%first];
cvta.shared.u64 %buffer, __oacc_bcast;
{body}
st.u32 [%out], %word;
ret;
}}\n"
    )
}

fn on_hopper(ptx: &str) -> Optimized {
    let optimized = optimize(&[ptx], &Options::new(90));
    assert_eq!(optimized.remarks, [], "{ptx}");
    optimized
}

fn slots(body: &str) -> Vec<usize> {
    let facts = on_hopper(&kernel(body)).kernels.remove(0);
    facts
        .by_value
        .iter()
        .filter(|item| !item.is_behind)
        .map(|item| item.slot)
        .collect()
}

fn to_lanes(register: &str) -> String {
    format!(
        "mov.b64 {{%low, %high}}, {register};
         shfl.sync.idx.b32 %low, %low, 0, 31, 0xffffffff; shfl.idx.b32 %high, %high, 0, 31;
         mov.b64 {register}, {{%low, %high}};"
    )
}

fn to_workers(register: &str) -> String {
    format!("st.u64 [%buffer+8], {register}; bar.sync 0; ld.u64 {register}, [%buffer+8];")
}

#[test]
fn the_parameter_is_declared_everywhere_and_its_items_are_aligned() {
    let Optimized {
        objects, kernels, ..
    } = on_hopper(&kernel("ld.v2.u32 {%low, %high}, [%p+8];"));
    let expected = [(0, 24, 1), (2, 32, 16)].map(|(slot, offset, bytes)| ByValue {
        slot,
        is_behind: false,
        offset,
        bytes,
        is_required: false,
    });
    assert_eq!(kernels[0].by_value, expected);
    assert_eq!((kernels[0].addresses, kernels[0].value_bytes), (3, 48));
    let text = objects[0].as_ref().unwrap();
    assert_eq!(text.matches(", .param .align 16 .b8 %").count(), 2);
    assert!(text.starts_with(".version 6.0\n.target sm_30\n"));
    assert!(text.contains("\n// by-value bytes=48 slots=3 0@24 2@32\n"));
    assert!(text.contains("[%local0+16];") && text.contains("}, [%local0+40];"));
    assert_eq!(on_hopper(text).objects, [None]);
}

#[test]
fn a_descriptor_behind_a_pointer_goes_by_value_if_both_are_only_read() {
    let behind = |more: &str| {
        let body = format!("ld.u64 %a, [%p]; ld.u64 %b, [%a+40]; st.u64 [%out], %b; {more}");
        let facts = on_hopper(&kernel(&body)).kernels.remove(0);
        facts
            .by_value
            .iter()
            .find(|item| item.is_behind)
            .map(|item| (item.slot, item.bytes))
    };
    assert_eq!(behind(""), Some((2, 48)));
    for other in [
        "st.u64 [%a], %b;",
        "setp.eq.u64 %q, %a, 0;",
        "ld.u32 %word, [%p+4];",
        "st.u64 [%p], %b;",
        "ld.u64 %b, [%a+208];",
    ] {
        assert_eq!(behind(other), None, "{other}");
    }
}

#[test]
fn copies_and_broadcasts_are_followed() {
    let again = "ld.u64 %a, [%ar0+16]; ld.u32 %word, [%a+12];";
    for body in [
        "mov.u64 %a, %p; mov.u64 %b, %a; ld.u32 %word, [%b];".to_owned(),
        "mov.u64 %a, 0; @%q mov.u64 %a, %p; @%q ld.u32 %word, [%a];".to_owned(),
        to_lanes("%p") + READ,
        to_workers("%p") + READ,
        to_lanes("%ar0") + again,
        to_workers("%ar0") + again,
    ] {
        assert_eq!(slots(&body), [0, 2], "{body}");
    }
}

#[test]
fn an_item_with_any_other_use_keeps_its_address() {
    assert_eq!((slots(READ), slots("")), (vec![0, 2], vec![0]));
    let uses = [
        "st.u32 [%p], %word;",
        "atom.add.u32 %word, [%p], 1;",
        "red.add.u32 [%p], 1;",
        "st.u64 [%out], %p;",
        "{ .param .u64 %argument; st.param.u64 [%argument], %p; call f, (%argument); }",
        "call %p;",
        "setp.eq.u64 %q, %p, 0;",
        "add.u64 %a, %p, %b; ld.u32 %word, [%a];",
        "add.u64 %a, %p, 4; ld.u32 %word, [%a];",
        "cvta.to.global.u64 %a, %p;",
        "selp.u64 %a, %p, %b, %q;",
        "ld.volatile.u32 %word, [%p];",
        "ld.relaxed.gpu.u32 %word, [%p];",
        "ld.u32 %word, [%p+208];",
        "ld.u32 %word, [%p+-4];",
        "ld.u64 %a, [%p+4];",
        "ld.u64 %p, [%p];",
        "@%q mov.u64 %p, %b;",
        "@%q mov.u64 %p, 8;",
        "@%q ld.u64 %p, [%ar0+24];",
        "mov.u64 %a, %p; @%q mov.u64 %a, %out;",
        // Another load of the slot gives the same pointer.
        "ld.u64 %a, [%ar0+16]; st.u32 [%a], %word;",
        "ld.u32 %word, [%ar0+20];",
        "ld.s64 %a, [%ar0+16];",
        "ld.v2.u64 {%a, %b}, [%ar0+16];",
        // These only resemble broadcasts.
        "mov.b64 {%low, %high}, %p; st.u32 [%out], %low;",
        "mov.b64 {%low, %high}, %p; mov.b64 %p, {%high, %low};",
        "mov.b64 {%low, %high}, %p; mov.b64 %a, {%low, %other};",
        "mov.b64 {%low, %high}, %p; shfl.idx.b32 %other, %low, 0, 31;",
        "st.u64 [%buffer], %p; ld.u64 %a, [%buffer];",
        "st.u64 [%buffer], %p; ld.u64 %p, [%buffer+8];",
        "st.u64 [%buffer], %a; ld.u64 %p, [%buffer];",
        "st.u64 [%b], %p; ld.u64 %p, [%b];",
    ];
    for other in uses {
        for body in [format!("{READ}{other}"), format!("{other}{READ}")] {
            assert_eq!(slots(&body), [0], "{body}");
        }
    }
}

#[test]
fn nothing_goes_by_value_once_the_array_is_out_of_sight() {
    for escape in [
        "st.u64 [%out], %ar0;",
        "st.u64 [%ar0+16], %out;",
        "add.u64 %a, %ar0, %b; ld.u64 %b, [%a];",
        "{ .param .u64 %argument; st.param.u64 [%argument], %ar0; call f, (%argument); }",
        "ld.volatile.u64 %a, [%ar0+16];",
        "ld.u64 %a, [%ar0+12];",
        "@%q mov.u64 %ar0, %b;",
        "ld.param.u32 %word, [%in_ar0];",
        "ld.param.u64 %a, [%in_ar0]; st.u64 [%out], %a;",
    ] {
        let result = on_hopper(&kernel(&format!("{READ}{escape}")));
        assert_eq!(
            (result.objects[0].clone(), result.kernels[0].value_bytes),
            (None, 0),
            "{escape}"
        );
    }
}

#[test]
fn openmp_kernels_and_functions_stay() {
    for signature in [
        ".entry k (.param .u64 %in_ar0, .param .u64 %stack, .param .u64 %sz)",
        ".func k (.param .u64 %in_ar0)",
    ] {
        let ptx = kernel(READ).replace(SIGNATURE, signature);
        assert_eq!(on_hopper(&ptx).objects, [None], "{signature}");
    }
}

#[test]
fn items_that_do_not_fit_keep_their_addresses() {
    let read = |slot| {
        let offset = 8 * slot;
        format!("{{ .reg .u64 %item; ld.u64 %item, [%ar0+{offset}]; ld.u64 %a, [%item]; }}")
    };
    let body: String = (3..5000).map(read).collect();
    let Optimized {
        objects, kernels, ..
    } = on_hopper(&kernel(&body));
    assert_eq!(
        (
            kernels[0].addresses,
            kernels[0].value_bytes,
            kernels[0].by_value.len()
        ),
        (0, 2048, 256)
    );
    assert_eq!(
        objects[0].as_ref().unwrap().matches("[%local0").count(),
        256
    );
}
