//! What the optimiser changes, what it must leave alone, and what it reports.

mod ptx_support {
    pub mod kernels;
}

use acc_ptx::{KernelFacts, Optimized, ScalarArgument, Target, optimize, optimize_for_gangs};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptx_support::kernels::{HOPPER, kernel, locked, reductions, retry_loop};

const ZERO: &str = "mov.u64 %old, 0;";
const SUM: &str = "add.u64 %new, %old, %v;";

fn optimized(body: &str) -> Optimized {
    optimize(&kernel(body), HOPPER)
}

fn facts(body: &str) -> KernelFacts {
    optimized(body).kernels.remove(0)
}

#[test]
fn each_reduction_gets_the_combiner_for_its_operator_and_type() {
    for (name, ptx) in reductions() {
        let Optimized { text, kernels } = optimize(&ptx, HOPPER);
        let text = text.expect(&name);
        assert!(text.contains(&format!("call __acc_rs_{name},")), "{name}");
        assert!(
            !text.contains("[__reduction_lock]") && !text.contains("{{"),
            "{name}"
        );
        assert_eq!(
            (kernels[0].rewritten_reductions, kernels[0].useful_gangs),
            (1, None),
            "{name}"
        );
    }
}

#[test]
fn a_product_by_shifts_and_sums_is_still_a_product() {
    let times_five = "shl.b64 %t, %old, 2; add.u64 %new, %t, %old;";
    let text = optimized(&retry_loop(64, "mov.u64 %old, 1;", times_five)).text;
    assert!(text.unwrap().contains("call __acc_rs_mul_u64,"));
}

#[test]
fn only_the_update_and_the_preamble_change() {
    let ptx = kernel(&retry_loop(64, ZERO, SUM)) + "/* é */ .func other\t()\r\n{ ret ; }";
    let text = optimize(&ptx, HOPPER).text.unwrap();
    let (_, code) = ptx.split_once("// END PREAMBLE").unwrap();
    let (before, after) = code
        .split_once("atom.cas.b64 %seen, [%p], %old, %new;")
        .unwrap();
    assert!(text.contains(before) && text.contains(after));
    assert!(text.starts_with("// BEGIN PREAMBLE\n.version 6.2\n.target sm_60\n.address_size 64\n"));
}

#[test]
fn the_target_is_raised_only_as_far_as_the_gpu_goes_and_never_lowered() {
    let ptx = kernel(&retry_loop(64, ZERO, "add.f64 %new, %old, %v;"));
    let on = |ptx: &str, compute_capability| optimize(ptx, Target { compute_capability }).text;
    let maxwell = on(&ptx, 52).unwrap();
    assert!(maxwell.contains(".target sm_35\n") && !maxwell.contains("red.add.f64"));
    assert_eq!(on(&ptx, 30), None);
    let newer = on(&ptx.replace("sm_30", "sm_80").replace("6.0", "7.8"), 90).unwrap();
    assert!(newer.contains(".version 7.8\n.target sm_80\n") && newer.contains("red.add.f64"));
}

#[test]
fn code_that_cannot_synchronise_a_warp_keeps_its_update_and_gets_fewer_gangs() {
    let ptx = as_gcc_11_writes(&retry_loop(64, ZERO, SUM));
    let Optimized { text, kernels } = optimize(&ptx, HOPPER);
    assert_eq!((text, kernels[0].useful_gangs), (None, Some(1024)));
}

fn as_gcc_11_writes(body: &str) -> String {
    kernel(body).replace(".version 6.0", ".version 3.1")
}

const WARP_CHECK: &str = "{ .reg .b32 act; vote.ballot.b32 act,1; .reg .pred uni; \
    setp.eq.b32 uni,act,0xffffffff; @ ! uni trap; @ ! uni exit; }";

#[test]
fn old_code_waits_for_its_lanes_wherever_it_needs_them_all() {
    let shuffles = "shfl.idx.b32 %w,%w,0,31; shfl.down.b32 %w,%w,16,31;";
    let old = as_gcc_11_writes(&format!(
        "{WARP_CHECK} {shuffles} bar.sync 0; bar.sync %held,64;"
    ));
    let waiting = (old.replace("3.1", "6.0").replace("shfl.", "shfl.sync."))
        .replace(",31;", ",31,0xffffffff;")
        .replace("ballot.b32 act,1", "sync.ballot.b32 act,1,0xffffffff")
        .replace("bar.sync", "bar.warp.sync 0xffffffff;\nbar.sync");
    assert_eq!(optimize(&old, HOPPER).text.as_ref(), Some(&waiting));
    assert_eq!(optimize(&waiting, HOPPER).text, None);
}

#[test]
fn old_code_does_not_wait_where_lanes_may_be_missing() {
    for body in [
        "vote.ballot.b32 %w,1; setp.eq.b32 %q,%w,1; @%q ret;",
        "@%q shfl.idx.b32 %w,%w,0,31;",
        "shfl.idx.b32 %w,%w,%w,31;",
        "shfl.down.b32 %w,%w,1,0x181f;",
    ] {
        assert_eq!(optimize(&as_gcc_11_writes(body), HOPPER).text, None);
    }
}

#[test]
fn old_code_has_its_reductions_rewritten_only_if_every_check_waits() {
    let by_gcc_12 = WARP_CHECK.replace("setp", "mov.pred uni,0; setp");
    let rewritten = |after: &str| {
        let old = as_gcc_11_writes(&(retry_loop(64, ZERO, SUM) + after));
        optimize(&old, HOPPER).kernels[0].rewritten_reductions
    };
    let guarded = WARP_CHECK.to_owned() + &WARP_CHECK.replace("vote", "@%q vote");
    let cases = [WARP_CHECK, &by_gcc_12, &guarded, "bar.sync 0;"];
    assert_eq!(cases.map(rewritten), [1, 1, 0, 0]);
}

#[test]
fn a_function_that_is_not_understood_leaves_the_others_their_waits() {
    let old = as_gcc_11_writes(WARP_CHECK) + ".func other () { .reg .u32 %t<2>; }";
    assert!(optimize(&old, HOPPER).text.unwrap().contains("vote.sync"));
}

#[test]
fn a_large_gang_keeps_enough_registers_to_launch() {
    let ptx = kernel(&retry_loop(64, ZERO, SUM));
    let with = |threads| {
        optimize_for_gangs(&ptx, HOPPER, |_| Some(threads))
            .text
            .unwrap()
    };
    assert!(with(1024).contains("%in_ar0)\n.maxntid 1024\n{"));
    assert!(!with(256).contains(".maxntid"));
}

#[test]
fn a_large_gang_keeps_enough_registers_for_the_routine_that_it_calls() {
    let routine = kernel(&retry_loop(64, ZERO, SUM)).replace(".entry k", ".func routine");
    let limits = |body| {
        let ptx = format!("{routine}.entry k () {{ {body} }}");
        let text = optimize_for_gangs(&ptx, HOPPER, |_| Some(1024)).text;
        text.unwrap().matches(".maxntid 1024").count()
    };
    assert_eq!(["call routine;", "ret;"].map(limits), [1, 0]);
}

#[test]
fn an_atomic_construct_is_neither_changed_nor_given_fewer_gangs() {
    for after in ["", "st.u64 [%data], %seen;"] {
        let result = optimized(&(retry_loop(64, "ld.u64 %old, [%p];", SUM) + after));
        assert_eq!((result.text, result.kernels[0].useful_gangs), (None, None));
    }
}

#[test]
fn loops_that_only_resemble_a_reduction_stay() {
    let steps = [
        "sub.u64 %new, %v, %old;",
        "mad.lo.u64 %new, %old, %v, %w;",
        "mul.lo.u64 %new, %old, %old;",
        "add.u64 %t, %old, %v; min.u64 %new, %t, %w;",
        "and.b64 %t, %old, %v; or.b64 %new, %t, %w;",
        "min.s64 %t, %old, %v; min.u64 %new, %t, %w;",
        "add.u32 %t, %old, %v; cvt.u64.u32 %new, %t;",
        "and.b64 %t, %old, 255; max.u64 %new, %t, %v;",
        "setp.eq.u64 %q, %old, %v; selp.u64 %new, 1, 0, %q;",
        "add.rz.f64 %new, %old, %v;",
        "mov.u64 %new, %v;",
        "add.u64 %v, %v, 1; add.u64 %new, %old, %v;",
        "ld.u64 %t, [%p]; add.u64 %new, %old, %t;",
        "st.u64 [%data], %old; add.u64 %new, %old, %v;",
        "add.u64 %p, %p, 8; add.u64 %new, %old, %v;",
        "setp.gt.u64 %q, %old, 99; @%q ret; add.u64 %new, %old, %v;",
        "add.u64 %new, %old, %v; setp.gt.u64 %q, %old, 99; @%q add.u64 %new, %old, %w;",
    ];
    for step in steps {
        assert_eq!(optimized(&retry_loop(64, ZERO, step)).text, None, "{step}");
    }
    let sum = retry_loop(64, ZERO, SUM);
    let different_first_attempt = sum
        .replace(ZERO, "mov.u64 %old, 0; mov.u64 %new, 5; bra $try;")
        .replace("atom", "$try: atom");
    for body in [
        different_first_attempt,
        sum.replace("atom.cas", "atom.acq_rel.cas"),
        sum.replace("atom", "@%q atom"),
        sum.replace("@%again bra", "@!%again st.u64 [%data], %seen; @%again bra"),
    ] {
        assert_eq!(optimized(&body).text, None, "{body}");
    }
}

#[test]
fn a_result_that_is_used_keeps_its_loop_and_gets_fewer_gangs() {
    let uses = [
        "st.u64 [%data], %new;",
        "setp.eq.u64 %q, %seen, 0; @%q ret; st.u64 [%data], %v;",
        "st.u64 [%frame+8], %new; ld.u32 %t, [%frame+12]; st.u32 [%data], %t;",
        "add.u64 %a, %frame, 8; st.u64 [%frame], %a; ld.u64 %b, [%frame]; st.u64 [%b], %new;
         ld.u64 %t, [%frame+8]; st.u64 [%data], %t;",
        "st.u64 [%frame+8], %new; add.u64 %a, %frame, 8; st.u64 [%data], %a; call routine;",
        "st.u64 [%frame+8], %new; st.u64 [%data], %frame; ld.u64 %b, [%data];
         ld.u64 %t, [%b+8]; st.u64 [%data], %t;",
        "st.u64 [%frame+8], %new; st.param.u64 [%out_arg1], %frame; call routine, (%out_arg1);",
        "st.u64 [%frame+8], %new; add.u64 %a, %frame, %w; ld.u64 %t, [%a]; st.u64 [%data], %t;",
        "st.u64 [%frame+8], %new; mov.u64 %a, %frame;
         $next: ld.u64 %t, [%a]; st.u64 [%data], %t; add.u64 %a, %a, 8; @%q bra $next;",
        "st.u64 [%frame+8], %new; st.u64 [%frame+16], %frame; st.u8 [%frame+23], 0;
         ld.u64 %a, [%frame+16]; ld.u64 %t, [%a+8]; st.u64 [%data], %t;",
        ".reg .v2 .u64 %pair; mov.u64 %pair.x, %new; mov.u64 %pair.y, 0; st.v2.u64 [%data], %pair;",
        ".reg .v2 .u64 %pair; st.u64 [%frame+8], %new; ld.v2.u64 %pair, [%frame]; st.u64 [%data], %pair.y;",
        "@%q mov.u64 %new, 0; st.u64 [%data], %new;",
    ];
    for update in [retry_loop(64, ZERO, SUM), locked(16, SUM)] {
        for after in uses
            .iter()
            .filter(|after| update.contains("%seen") || !after.contains("%seen"))
        {
            let Optimized { text, kernels } = optimized(&(update.clone() + after));
            assert_eq!(
                (text, kernels[0].useful_gangs),
                (None, Some(1024)),
                "{after}"
            );
        }
        let overwritten =
            "st.u64 [%frame], %new; st.u64 [%frame], %v; ld.u64 %t, [%frame]; st.u64 [%data], %t;";
        assert_eq!(facts(&(update + overwritten)).rewritten_reductions, 1);
    }
}

#[test]
fn a_private_array_or_a_vector_register_does_not_keep_a_reduction_slow() {
    let befores = [
        "add.u64 %c, %frame, %w; ld.u64 %v, [%c+8];",
        "st.param.u64 [%out_arg1], %frame; call routine, (%out_arg1);",
        ".reg .v2 .u32 %pair; ld.v2.u32 %pair, [%data]; mov.u32 %pair.y, 0; st.v2.u32 [%data], %pair;",
    ];
    // As at -O0: the result goes to its slot, and the next reduction looks up its accumulator.
    let after = "st.u64 [%frame], %new; ld.u64 %a, [%ar0+16]; ld.u64 %b, [%a]; ld.u64 %t, [%b];
                 st.u64 [%b], %t; st.u64 [%a], %t;";
    for before in befores {
        for update in [retry_loop(64, ZERO, SUM), locked(16, SUM)] {
            let body = [before, &update, after].concat();
            assert_eq!(facts(&body).rewritten_reductions, 1, "{body}");
        }
    }
}

#[test]
fn code_that_cannot_be_traced_does_not_hide_the_reduction_after_it() {
    for before in [
        "st.u32 [%frame], %v; st.u8 [%frame+1], %w;".to_owned(),
        "vote.any.pred %q, %q;".to_owned(),
        "{ .reg .u32 %x; mov.u32 %x, %tid.x; setp.ne.u32 %q, %x, 0; } @%q bra $idle;".to_owned(),
        "mad.lo.u64 %v, %v, %v, %w;".repeat(30),
    ] {
        let body = before + &retry_loop(64, ZERO, SUM) + "$idle:";
        assert_eq!(facts(&body).rewritten_reductions, 1, "{body}");
    }
}

#[test]
fn a_loop_that_notes_a_failed_attempt_stays() {
    let noting = |before: &str, on_failure: &str, after: &str| {
        let retry = format!("@!%again bra $done; {on_failure} bra $retry; $done:");
        let sum = retry_loop(64, &format!("{before} {ZERO}"), SUM);
        facts(&(sum.replace("@%again bra $retry;", &retry) + after)).rewritten_reductions
    };
    let (in_register, in_slot) = (
        "st.u64 [%data], %t;",
        "ld.u64 %u, [%frame]; st.u64 [%data], %u;",
    );
    for (before, on_failure, after) in [
        ("mov.u64 %t, 1;", "mov.u64 %t, 0;", in_register),
        ("mov.u64 %t, 1;", "add.u64 %t, %t, 1;", in_register),
        ("st.u64 [%frame], 1;", "st.u64 [%frame], 0;", in_slot),
    ] {
        let rewritten = [after, ""].map(|after| noting(before, on_failure, after));
        assert_eq!(rewritten, [0, 1], "{on_failure}");
    }
}

#[test]
fn a_loop_that_orders_memory_is_the_programs_own() {
    for fence in ["membar.sys;", "fence.acq_rel.gpu;"] {
        let result = optimized(&retry_loop(64, ZERO, &[SUM, fence].concat()));
        assert_eq!((result.text, result.kernels[0].useful_gangs), (None, None));
    }
}

#[test]
fn a_locked_section_with_a_fence_that_names_an_address_stays() {
    let step = [SUM, "fence.proxy.tensormap.acquire.gpu [%p], 128;"].concat();
    assert_eq!(optimized(&locked(16, &step)).text, None);
}

#[test]
fn half_precision_has_no_combiner() {
    for name in ["add", "mul", "min", "max"] {
        let body = locked(16, &format!("{name}.f16 %new, %old, %v;"));
        assert_eq!(optimized(&body).text, None, "{name}");
    }
}

#[test]
fn locked_sections_are_rewritten_together_or_not_at_all() {
    let second = |step| locked(16, step).replace("$spin", "$second");
    assert_eq!(
        facts(&(locked(16, SUM) + &second(SUM))).rewritten_reductions,
        2
    );
    assert_eq!(
        optimized(&(locked(16, SUM) + &second("sub.u64 %new, %v, %old;"))).text,
        None
    );
}

/// GCC's division of `%t + 1` iterations among gangs of 32 lanes.
const SHARE: &str =
    "mov.u32 %a, %nctaid.x; shl.b32 %b, %a, 5; add.u32 %c, %b, %t; div.s32 %d, %c, %b;";

#[test]
fn a_constant_loop_needs_only_the_gangs_that_get_iterations() {
    for (iterations, gangs) in [
        (0, 1),
        (1, 1),
        (32, 1),
        (33, 2),
        (1024, 32),
        (1 << 30, 1 << 25),
    ] {
        let body = format!("mov.u32 %t, {}; {SHARE}", iterations - 1);
        assert_eq!(facts(&body).useful_gangs, Some(gangs), "{iterations}");
    }
}

#[test]
fn a_loop_up_to_a_scalar_needs_gangs_for_its_value() {
    let facts = facts(&format!(
        "ld.u64 %u, [%ar0+24]; ld.u32 %old, [%u]; add.u32 %t, %old, -1; {SHARE}"
    ));
    let given = |n| {
        facts.useful_gangs_given(|scalar| {
            (scalar == ScalarArgument { slot: 3, bytes: 4 }).then_some(n)
        })
    };
    assert_eq!(
        [facts.useful_gangs, given(1000), given(-1)],
        [None, Some(32), None]
    );
}

#[test]
fn a_length_in_the_frame_counts_only_if_nothing_else_can_change_it() {
    let gangs = |between: &str| {
        let body = format!("st.u32 [%frame+4], 63; {between} ld.u32 %t, [%frame+4]; {SHARE}");
        facts(&body).useful_gangs
    };
    assert_eq!(gangs("st.u32 [%data], 0; call routine;"), Some(2));
    for change in [
        "st.param.u64 [%out_arg1], %frame; call routine, (%out_arg1);",
        "add.u64 %u, %frame, %w; st.u32 [%u], %v;",
        "mov.u64 %u, %frame; $next: st.u32 [%u], %v; add.u64 %u, %u, 4; @%q bra $next;",
        "st.u64 [%frame+8], %frame; ld.u64 %u, [%frame+8]; st.u32 [%u+4], %v;",
        "st.v2.u32 [%frame], {%v, %w};",
        "st.u32 [%frame+4], %v; @%q st.u32 [%frame+4], 63;",
    ] {
        assert_eq!(gangs(change), None, "{change}");
    }
}

#[test]
fn no_loop_is_starved_by_a_shorter_one() {
    let short = format!("mov.u32 %t, 63; {SHARE}");
    let longer = "add.u32 %u, %b, 3199; div.s32 %new, %u, %b;";
    assert_eq!(facts(&(short.clone() + longer)).useful_gangs, Some(100));
    let unknown_length = "add.u32 %u, %b, %v; div.s32 %new, %u, %b;";
    let striding = "$next: add.u32 %lane, %lane, %b; setp.lt.u32 %q, %lane, 99999; @%q bra $next;";
    for other in [unknown_length, striding, "st.u32 [%p], %a;"] {
        assert_eq!(
            facts(&(short.clone() + other)).useful_gangs,
            None,
            "{other}"
        );
    }
    let with_routine = kernel(&(short + "call routine;"))
        + ".func routine { .reg .u32 %a; mov.u32 %a, %nctaid.x; }";
    assert_eq!(
        optimize(&with_routine, HOPPER).kernels[0].useful_gangs,
        None
    );
}

#[test]
fn a_kernel_with_thousands_of_updates_is_finished_and_never_half_rewritten() {
    let updates =
        (0..3000).map(|index| retry_loop(64, ZERO, SUM).replace("$retry", &format!("$L{index}")));
    let Optimized { text, kernels } = optimized(&updates.collect::<String>());
    let left = text.unwrap().matches("atom.cas").count();
    assert_eq!(kernels[0].rewritten_reductions + left, 3000);
}

#[test]
fn a_kernel_with_an_enormous_instruction_stays() {
    let with = |instruction: String| optimized(&(retry_loop(64, ZERO, SUM) + &instruction)).text;
    let list = |length| format!("mov.b64 {{%a{}}}, %w;", ", %a".repeat(length));
    let opcode = |length| format!("mov{}.u64 %a, %w;", ".x".repeat(length));
    assert!(with(list(10)).is_some() && with(opcode(10)).is_some());
    assert_eq!([with(list(10_000)), with(opcode(1000))], [None, None]);
}

/// A kernel in which a few words are dropped, or replaced by others of its own or by awkward ones.
fn damaged_kernel() -> impl Strategy<Value = String> {
    let awkward = [
        "{",
        "}",
        ";",
        "[",
        "/*",
        "\"",
        "é",
        "@",
        "-1",
        "64",
        "99999999999999999999",
        "[%frame+-2147483648]",
    ];
    let kernels: Vec<_> = reductions().into_iter().map(|(_, ptx)| ptx).collect();
    let changes = prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..4);
    (prop::sample::select(kernels), changes).prop_map(move |(ptx, changes)| {
        let mut words: Vec<_> = ptx.split_inclusive([' ', ',', ';', '\n', '.']).collect();
        let choices = [&words[words.len() / 2..], &awkward, &[""; 20]].concat();
        for [place, choice] in changes {
            *place.get_mut(&mut words) = choices[choice.index(choices.len())];
        }
        words.concat()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_one_result_that_a_second_pass_keeps(text in prop_oneof![9 => damaged_kernel(), 1 => ".*"]) {
        let first = optimize(&text, HOPPER);
        prop_assert_eq!(&first, &optimize(&text, HOPPER));
        prop_assert_eq!(optimize(&first.text.unwrap_or(text), HOPPER).text, None);
    }

    #[test]
    fn old_code_cut_anywhere_never_waits_without_the_version_for_it(start in any::<usize>(), len in 0..12usize) {
        let waits = format!("{WARP_CHECK} shfl.down.b32 %w,%w,16,31; bar.sync 0;");
        let mut text = as_gcc_11_writes(&waits);
        let start = start % (text.len() - len);
        text.replace_range(start..start + len, "");
        if let Some(waiting) = optimize(&text, HOPPER).text {
            prop_assert!(waiting.contains(".version 6.0") || !waiting.contains("bar.warp"), "{waiting}");
        }
    }
}
