//! What the optimiser changes, what it must leave alone, and what it reports.

mod ptx_support {
    pub mod kernels;
}

use acc_ptx::{KernelFacts, Level, Options, ScalarArgument, Shape};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptx_support::kernels::{HOPPER, kernel, locked, narrowed, reductions, retry_loop};

const ONE_WARP: Shape = Shape {
    workers: 1,
    vector_length: 32,
};
const ZERO: &str = "mov.u64 %old, 0;";
const SUM: &str = "add.u64 %new, %old, %v;";

/// What became of one object.
#[derive(Debug, PartialEq)]
struct Optimized {
    text: Option<String>,
    kernels: Vec<KernelFacts>,
}

fn optimize_with(ptx: &str, options: Options) -> Optimized {
    let mut optimized = acc_ptx::optimize(&[ptx], &options);
    assert!(
        optimized.remarks.iter().all(|each| each.pass != "parse"),
        "{:?}\n{ptx}",
        optimized.remarks
    );
    Optimized {
        text: optimized.objects.remove(0),
        kernels: optimized.kernels,
    }
}

/// Without the passes that would change every kernel.
fn options(compute_capability: u32) -> Options {
    let skipped = ["stack_slots", "by_value", "dead_code"]
        .map(String::from)
        .into();
    Options {
        skipped,
        ..Options::new(compute_capability)
    }
}

fn optimize(ptx: &str, compute_capability: u32) -> Optimized {
    optimize_with(ptx, options(compute_capability))
}

fn with_workers(ptx: &str, workers: u32) -> String {
    let shapes = [(
        "k".to_owned(),
        Shape {
            workers,
            vector_length: 32,
        },
    )]
    .into();
    optimize_with(
        ptx,
        Options {
            shapes,
            level: Level::Mended,
            ..options(HOPPER)
        },
    )
    .text
    .unwrap()
}

fn gangs_with_work(facts: &KernelFacts) -> Option<u32> {
    facts.gang_loops.demand(ONE_WARP, |_| None).with_work
}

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
            (kernels[0].rewritten_reductions, kernels[0].serialises),
            (1, false),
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
fn a_function_that_is_not_understood_or_is_held_back_keeps_its_text_and_the_rest_is_optimised() {
    let strange = ".func strange\t()\r\n{ /* é */ tcgen05.wait; }";
    let held = kernel(&retry_loop(64, ZERO, SUM)).replace(".entry k", ".entry held");
    let held = held[held.find(".entry").unwrap()..].trim_end();
    let ptx = kernel(&retry_loop(64, ZERO, SUM)) + strange + held;
    let held_back = [("held".to_owned(), Level::Original)].into();
    let optimized = acc_ptx::optimize(
        &[&ptx],
        &Options {
            held_back,
            ..Options::new(HOPPER)
        },
    );
    let text = optimized.objects[0].as_ref().unwrap();
    assert!(
        text.contains(strange) && text.contains(held) && text.contains("call __acc_rs_add_u64")
    );
    assert!(text.starts_with(".version 6.2\n.target sm_60\n.address_size 64\n"));
    assert_eq!(
        optimized
            .kernels
            .iter()
            .map(|each| each.serialises)
            .collect::<Vec<_>>(),
        [false, true]
    );
    assert_eq!(
        optimized.remarks[0].to_string(),
        "strange: parse: `tcgen05.wait` is not known"
    );
}

#[test]
fn the_drivers_log_holds_back_only_the_function_that_it_blames() {
    let routine = ".func (.param .u32 %out) other () { .reg .u32 %t; mov.u32 %t, 777; st.param.u32 [%out], %t; }";
    let objects = acc_ptx::optimize(
        &[&(kernel(&retry_loop(64, ZERO, SUM)) + routine)],
        &options(HOPPER),
    )
    .objects;
    let line = 1 + objects[0]
        .as_ref()
        .unwrap()
        .lines()
        .position(|each| each.ends_with(", 777;"))
        .unwrap();
    let held = |log: &str, times| {
        let mut options = options(HOPPER);
        let is_found = (0..times).all(|_| !options.hold_back_rejected(&objects, log).is_empty());
        is_found.then(|| Vec::from_iter(options.held_back))
    };
    let by_name =
        "error   : entry function 'k' with max regcount of 64 calls function '__acc_rs_add_u64'";
    assert_eq!(
        held(by_name, 1),
        Some(vec![("k".to_owned(), Level::Mended)])
    );
    let by_line = format!("ptxas application ptx input, line {line}; error   : Unknown symbol");
    assert_eq!(
        held(&by_line, 2),
        Some(vec![("other".to_owned(), Level::Original)])
    );
    assert_eq!(
        [held(&by_line, 3), held("warning : about 'k'", 1)],
        [None, None]
    );
}

#[test]
fn the_target_is_raised_only_as_far_as_the_gpu_goes_and_never_lowered() {
    let ptx = kernel(&retry_loop(64, ZERO, "add.f64 %new, %old, %v;"));
    let on = |ptx: &str, compute_capability| optimize(ptx, compute_capability).text;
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
    assert_eq!((text, kernels[0].serialises), (None, true));
}

fn as_gcc_11_writes(body: &str) -> String {
    kernel(body).replace(".version 6.0", ".version 3.1")
}

const WARP_CHECK: &str = "{ .reg .b32 act; vote.ballot.b32 act,1; .reg .pred uni; \
    setp.eq.b32 uni,act,0xffffffff; @ ! uni trap; @ ! uni exit; }";

#[test]
fn old_code_waits_for_its_lanes_wherever_it_needs_them_all() {
    let shuffles = "shfl.idx.b32 %w32,%w32,0,31; shfl.down.b32 %w32,%w32,16,31;";
    let old = as_gcc_11_writes(&format!(
        "{WARP_CHECK} {shuffles} bar.sync 0; bar.sync %held,64;"
    ));
    let waiting = optimize(&old, HOPPER).text.unwrap();
    let forms = [
        ".version 6.0",
        "shfl.sync.",
        "vote.sync.",
        ", 4294967295;",
        "bar.warp.sync 4294967295;\nbar.sync",
    ];
    assert_eq!(
        forms.map(|each| waiting.matches(each).count()),
        [1, 2, 1, 4, 2]
    );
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
        assert_eq!(
            optimize(&as_gcc_11_writes(&narrowed(32, body)), HOPPER).text,
            None
        );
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
    let old = as_gcc_11_writes(WARP_CHECK) + ".func other () { tcgen05.wait; }";
    let optimized = acc_ptx::optimize(&[&old], &options(HOPPER));
    assert!(optimized.objects[0].as_ref().unwrap().contains("vote.sync"));
}

#[test]
fn a_large_gang_keeps_enough_registers_to_launch() {
    let ptx = kernel(&retry_loop(64, ZERO, SUM));
    assert!(with_workers(&ptx, 32).contains(")\n.maxntid 1024\n{"));
    assert!(!with_workers(&ptx, 8).contains(".maxntid"));
}

#[test]
fn a_large_gang_takes_in_the_changed_routine_that_it_calls() {
    let routine = kernel(&retry_loop(64, ZERO, SUM)).replace(".entry k", ".func changed");
    let counts = |(body, workers)| {
        let text = with_workers(
            &format!("{routine}.entry k () {{ .param .u64 %p; {body} }}"),
            workers,
        );
        [".maxntid", "call changed"].map(|each| text.matches(each).count())
    };
    let cases = [
        ("call changed, (%p);", 32),
        ("call changed, (%p);", 8),
        ("ret;", 32),
    ];
    assert_eq!(cases.map(counts), [[1, 0], [0, 1], [0, 0]]);
}

#[test]
fn an_atomic_construct_is_one_instruction_if_there_is_one_and_its_result_is_unused() {
    let with = |step: &str, after: &str| {
        let Optimized { text, kernels } =
            optimized(&(retry_loop(64, "ld.u64 %old, [%p];", step) + after));
        assert!(!kernels[0].serialises && kernels[0].rewritten_reductions == 0);
        text.map(|text| text.contains(" red.add.f64 ") && !text.contains("atom.cas"))
    };
    let sum = "add.f64 %new, %old, %v;";
    assert_eq!(with(sum, ""), Some(true));
    for after in [
        "st.u64 [%data], %seen;",
        "st.u64 [%data], %old;",
        "st.u64 [%data], %new;",
    ] {
        assert_eq!(with(sum, after), None, "{after}");
    }
    assert_eq!(with("mul.f64 %new, %old, %v;", ""), None);
    for (keep, after) in [
        ("mov.u64 %t, %old;", "st.u64 [%data], %t;"),
        (
            "st.u64 [%frame+8], %old;",
            "ld.u64 %t, [%frame+8]; st.u64 [%data], %t;",
        ),
        ("st.u64 [%data], %old;", ""),
        ("add.f64 %v, %v, %old;", ""),
        ("add.u64 %p, %p, %old;", ""),
        ("setp.eq.u64 %q, %old, 0; @%q ret;", ""),
    ] {
        let kept = retry_loop(64, &format!("ld.u64 %old, [%p]; {keep}"), sum) + after;
        assert_eq!(optimized(&kept).text, None, "{keep}");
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
        "cvt.u32.u64 %old32, %old; add.u32 %t32, %old32, %v32; cvt.u64.u32 %new, %t32;",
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
        "st.u64 [%frame+8], %new; add.u64 %a, %frame, 8; st.u64 [%data], %a; call routine, (%out_arg1);",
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
            assert_eq!((text, kernels[0].serialises), (None, true), "{after}");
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
        assert_eq!((result.text, result.kernels[0].serialises), (None, false));
    }
}

#[test]
fn half_precision_has_no_combiner() {
    for name in ["add", "mul", "min", "max"] {
        let body = locked(
            16,
            &format!(
                "{{ .reg .b16 %h, %g; cvt.u16.u64 %h, %old; cvt.u16.u64 %g, %v; {name}.f16 %h, %h, %g; cvt.u64.u16 %new, %h; }}"
            ),
        );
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
const SHARE: &str = "mov.u32 %a32, %nctaid.x; shl.b32 %b32, %a32, 5; add.u32 %c32, %b32, %t32; div.s32 %d32, %c32, %b32;";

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
        let body = format!("mov.u32 %t32, {}; {SHARE}", iterations - 1);
        assert_eq!(gangs_with_work(&facts(&body)), Some(gangs), "{iterations}");
    }
}

#[test]
fn a_loop_up_to_a_scalar_needs_gangs_for_its_value() {
    let facts = facts(&format!(
        "ld.u64 %u, [%ar0+24]; ld.u32 %old32, [%u]; add.u32 %t32, %old32, -1; {SHARE}"
    ));
    let given = |n| {
        let expected = ScalarArgument {
            is_behind: false,
            slot: 3,
            offset: 0,
            bytes: 4,
        };
        facts
            .gang_loops
            .demand(ONE_WARP, |scalar| (scalar == expected).then_some(n))
            .with_work
    };
    assert_eq!(
        [gangs_with_work(&facts), given(1000), given(-1)],
        [None, Some(32), Some(1)]
    );
}

#[test]
fn a_length_may_have_a_maximum_and_a_quotient() {
    let length = "ld.u64 %u, [%ar0+24]; ld.u32 %old32, [%u]; max.s32 %new32, %old32, 100; div.s32 %t32, %new32, 3;";
    let facts = facts(&[length, SHARE].concat());
    let given = |n| facts.gang_loops.demand(ONE_WARP, |_| Some(n)).with_work;
    assert_eq!([-5, 960].map(given), [Some(2), Some(11)]);
    assert_eq!(facts.gang_loops.scalars().count(), 1);
}

#[test]
fn a_large_step_limits_the_gangs_to_what_the_loops_type_holds() {
    let share = SHARE.replace(
        "shl.b32 %b32, %a32, 5;",
        "shl.b32 %u32, %a32, 5; mul.lo.u32 %b32, %u32, %w32;",
    );
    let facts = facts(&format!(
        "ld.u64 %u, [%ar0+24]; ld.u32 %w32, [%u]; mov.u32 %t32, 9999999; {share}"
    ));
    let most = |step| facts.gang_loops.demand(ONE_WARP, |_| step).most.unwrap();
    let end_of_last_share = |gangs| 9_999_999 + (i64::from(gangs) + 1) * 32 * 20_000;
    assert!(end_of_last_share(most(Some(20_000))) <= i32::MAX.into());
    assert_eq!(
        [most(Some(20_000)), most(Some(1 << 30)), most(None)],
        [3338, 1, 4096]
    );
}

#[test]
fn a_length_in_the_frame_counts_only_if_nothing_else_can_change_it() {
    let gangs = |between: &str| {
        let body = format!("st.u32 [%frame+4], 63; {between} ld.u32 %t32, [%frame+4]; {SHARE}");
        gangs_with_work(&facts(&body))
    };
    assert_eq!(
        gangs("st.u32 [%data], 0; call routine, (%out_arg1);"),
        Some(2)
    );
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
    let short = format!("mov.u32 %t32, 63; {SHARE}");
    let longer = "add.u32 %u32, %b32, 3199; div.s32 %new32, %u32, %b32;";
    assert_eq!(
        gangs_with_work(&facts(&(short.clone() + longer))),
        Some(100)
    );
    let unknown_length = "add.u32 %u32, %b32, %v32; div.s32 %new32, %u32, %b32;";
    let striding =
        "$next: add.u32 %lane, %lane, %b32; setp.lt.u32 %q, %lane, 99999; @%q bra $next;";
    for other in [unknown_length, striding, "st.u32 [%p], %a32;"] {
        assert_eq!(
            gangs_with_work(&facts(&(short.clone() + other))),
            None,
            "{other}"
        );
    }
    let with_routine = kernel(&(short + "call routine, (%out_arg1);"))
        + ".func routine (.param .u64 %in) { .reg .u32 %a; mov.u32 %a, %nctaid.x; }";
    assert_eq!(
        gangs_with_work(&optimize(&with_routine, HOPPER).kernels[0]),
        None
    );
}

#[test]
fn a_kernel_with_thousands_of_updates_is_finished_and_never_half_rewritten() {
    let updates =
        (0..3000).map(|index| retry_loop(64, ZERO, SUM).replace("$retry", &format!("$L{index}")));
    let Optimized { text, kernels } = optimized(&updates.collect::<String>());
    let left = text.unwrap().matches("atom.cas.b64").count();
    assert_eq!(kernels[0].rewritten_reductions + left, 3000);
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
    fn any_text_gives_one_result_that_can_be_read(text in prop_oneof![9 => damaged_kernel(), 1 => ".*"]) {
        let optimize = |text: &str| acc_ptx::optimize(&[text], &Options::new(HOPPER));
        let first = optimize(&text);
        prop_assert_eq!(&first, &optimize(&text));
        prop_assert!(first.remarks.iter().all(|each| each.pass != "verify"));
        if let Some(text) = &first.objects[0] {
            prop_assert!(acc_ptx::text::parse(text).is_ok());
        }
    }

    #[test]
    fn old_code_cut_anywhere_never_waits_without_the_version_for_it(start in any::<usize>(), len in 0..12usize) {
        let waits = format!("{WARP_CHECK} shfl.down.b32 %w32,%w32,16,31; bar.sync 0;");
        let mut text = as_gcc_11_writes(&waits);
        let start = start % (text.len() - len);
        text.replace_range(start..start + len, "");
        if let Some(waiting) = acc_ptx::optimize(&[&text], &options(HOPPER)).objects.remove(0) {
            prop_assert!(waiting.contains(".version 6.0") || !waiting.contains("bar.warp"), "{waiting}");
        }
    }
}
