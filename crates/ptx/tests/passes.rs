//! What the passes make of GCC's code for `loops/loops.c`. `ptx_simulation.rs` runs the results.

use acc_ptx::{Optimized, Options, Packing, embedded, optimize, text};

const O0: &str = include_str!("loops/O0.ptx");
const O2: &str = include_str!("loops/O2.ptx");

fn optimized(objects: &[&str], compute_capability: u32) -> Optimized {
    let shapes = embedded::likely_shapes(objects);
    optimize(
        objects,
        &Options {
            shapes,
            ..Options::new(compute_capability)
        },
    )
}

/// The optimised text of the function whose name starts with `name`.
fn function(optimized: &Optimized, name: &str) -> String {
    let module = optimized.objects[0].as_ref().unwrap();
    let mut definitions = module.split_inclusive("\n}\n.").filter_map(|each| {
        let parameters = each[..each.find("\n{\n")?].rfind('(')?;
        let start = each[..parameters].rfind('\n').map_or(0, |at| at + 1);
        Some(each[start..].trim_end_matches('.'))
    });
    let header = format!(" {name}$");
    definitions
        .find(|each| each.lines().next().unwrap().contains(&header))
        .expect(name)
        .to_owned()
}

#[test]
fn kernels_are_as_reviewed() {
    let optimized = optimized(&[O2], 90);
    for name in [
        "lanes",
        "collapsed",
        "gangs_alone",
        "read_then_written",
        "rows",
        "routine",
        "atomics",
    ] {
        insta::assert_snapshot!(name, function(&optimized, name));
    }
}

#[test]
fn only_a_lock_keeps_a_pass_from_its_work() {
    for ptx in [O0, O2] {
        let optimized = optimized(&[ptx], 90);
        let remarks = Vec::from_iter(
            optimized
                .remarks
                .iter()
                .map(|each| (&*each.function, &*each.pass)),
        );
        assert_eq!(remarks, [("gangs_with_a_lock$_omp_fn$0", "pack_gangs")]);
        let packing = |name| {
            optimized
                .kernels
                .iter()
                .find(|each| each.name.starts_with(name))
                .unwrap()
                .packing
        };
        assert_eq!(
            [
                "gangs_alone",
                "serial",
                "gangs_with_a_lock",
                "lanes",
                "rows"
            ]
            .map(packing),
            [
                Packing::Threads,
                Packing::Threads,
                Packing::Warps,
                Packing::Warps,
                Packing::Blocks
            ]
        );
        assert!(
            !function(&optimized, "maths").contains("call")
                && !function(&optimized, "routine").contains("call")
        );
    }
}

#[test]
fn a_frame_stays_in_memory_only_if_it_is_indexed() {
    let optimized = optimized(&[O2], 90);
    let has_frame = |name| function(&optimized, name).contains(".local");
    assert_eq!(
        ["routine", "maths", "indexed_frame"].map(has_frame),
        [false, false, true]
    );
}

#[test]
fn floats_are_computed_as_doubles_only_where_that_is_fast() {
    let calls = |capability| function(&optimized(&[O2], capability), "maths").contains("tanhf");
    assert_eq!([90, 89].map(calls), [false, true]);
}

#[test]
fn a_function_that_the_program_defines_is_not_replaced() {
    let own = O2.to_owned()
        + ".visible .func (.param .f64 %out) log (.param .f64 %in) { st.param.f64 [%out], 0d4045000000000000; }";
    assert!(function(&optimized(&[&own], 90), "maths").contains("0d4045000000000000"));
}

#[test]
fn a_library_function_is_inlined_unless_it_names_something_of_its_own() {
    let caller =
        ".version 6.0\n.target sm_30\n.address_size 64\n.extern .func helper (.param .u64 %in);
        .entry k$0 (.param .u64 %in) { call helper, (%in); }";
    let is_inlined = |body: &str| {
        let library = format!(
            ".version 6.0\n.target sm_30\n.address_size 64\n.global .u64 state;
// BEGIN GLOBAL FUNCTION DEF: helper\n.visible .func helper (.param .u64 %in) {{ .reg .u64 %p; ld.param.u64 %p, [%in]; {body} }}"
        );
        optimized(&[caller, &library], 90).objects[0]
            .as_ref()
            .is_some_and(|text| !text.contains("call"))
    };
    assert_eq!(
        ["st.u64 [%p], 1;", "st.global.u64 [state], %p;"].map(is_inlined),
        [true, false]
    );
}

#[test]
fn every_maths_function_is_understood() {
    let module = text::parse(include_str!("../../../kernels/maths/maths.ptx")).unwrap();
    assert_eq!(module.unparsed, []);
}

#[test]
fn lanes_that_walk_a_row_prefetch_its_next_part() {
    let prefetches = |step: u32, test: &str, after: &str| {
        let kernel = format!(
            ".version 6.0\n.target sm_30\n.address_size 64\n.entry k$0 (.param .u64 %in) {{
            .reg .u64 %at, %end; .reg .f64 %x; .reg .pred %more;
            ld.param.u64 %at, [%in];
            row: add.u64 %end, %at, 4096;
            part: ld.f64 %x, [%at+8]; st.f64 [%end], %x; add.u64 %at, %at, {step};
            setp.{test}; @%more bra part;
            setp.ne.f64 %more, %x, %x; {after} ret; }}"
        );
        let text = optimized(&[&kernel], 90).objects.remove(0);
        let lines = text.iter().flat_map(|it| it.lines());
        let prefetches = lines.filter(|it| it.starts_with('@') && it.contains("prefetch.L2"));
        Vec::from_iter(prefetches.filter_map(|it| Some(it.rsplit_once('+')?.1.to_owned())))
    };
    let (is_short, again) = ("ne.u64 %more, %at, %end", "@%more bra row;");
    assert_eq!(prefetches(256, is_short, again), ["264];"]);
    assert_eq!(prefetches(8, is_short, again), [""; 0]);
    assert_eq!(prefetches(256, is_short, ""), [""; 0]);
    assert_eq!(prefetches(256, "ne.f64 %more, %x, %x", again), [""; 0]);
}

const HEAD: &str = ".version 6.0\n.target sm_30\n.address_size 64\n";

fn optimized_text(definitions: &str) -> String {
    let object = HEAD.to_owned() + definitions;
    optimized(&[&object], 90)
        .objects
        .remove(0)
        .unwrap_or(object)
}

#[test]
fn an_unrolled_loop_is_rolled_up_only_if_its_copies_agree() {
    let stores = |second: &str, step: u32| {
        let text = optimized_text(&format!(
            ".entry k$0 (.param .u64 %in) {{
            .reg .u64 %at, %half, %end; .reg .f64 %x; .reg .pred %more, %even;
            ld.param.u64 %at, [%in]; add.u64 %end, %at, 4096; setp.eq.u64 %even, %at, 0; @%even bra pair;
            ld.f64 %x, [%at]; st.f64 [%at+8], %x; add.u64 %at, %at, {step};
            setp.ne.u64 %more, %at, %end; @%more bra pair;
            bra done;
            pair: ld.f64 %x, [%at]; st.f64 [%at+8], %x; add.u64 %half, %at, {step}; ld.f64 %x, [%at+{step}];
            {second} add.u64 %at, %half, {step}; setp.ne.u64 %more, %at, %end; @%more bra pair;
            done: st.u64 [%end], %at; }}"
        ));
        text.matches("st.f64").count()
    };
    let same = "st.f64 [%half+8], %x;";
    assert_eq!(stores(same, 256), 1);
    assert_eq!(stores(same, 8), 3);
    assert_eq!(stores("st.f64 [%half+16], %x;", 256), 3);
    assert_eq!(stores("neg.f64 %x, %x; st.f64 [%half+8], %x;", 256), 3);
    assert_eq!(stores(&[same, "add.u64 %end, %end, 8;"].concat(), 256), 3);
}

#[test]
fn a_function_with_many_constants_is_copied_only_a_few_times() {
    let calls = |name: &str, count| {
        let body = format!(
            "{{ .param .f64 %y; .param .f64 %a; st.param.f64 [%a], %x;
            call (%y), {name}, (%a); ld.param.f64 %x, [%y]; }}"
        )
        .repeat(count);
        let text = optimized_text(&format!(
            ".extern .func (.param .f64 %out) {name} (.param .f64 %in);
            .entry k$0 (.param .u64 %in) {{ .reg .f64 %x; .reg .u64 %at;
            ld.param.u64 %at, [%in]; ld.f64 %x, [%at]; {body} st.f64 [%at], %x; }}"
        ));
        text.matches("call ").count()
    };
    assert_eq!(
        [calls("erf", 3), calls("erf", 4), calls("exp", 4)],
        [0, 4, 0]
    );
}

#[test]
fn only_a_stride_that_is_read_at_the_start_must_come_by_value() {
    let other = |n| format!("ld.u64 %i{n}, [%array+{}]; ld.u64 %v{n}, [%i{n}];", 8 * n);
    let others = [1, 2, 3].map(other).concat();
    let required = |variables: &str, early: &str, late: &str| {
        let object = format!(
            "{HEAD}{variables} .entry k$0 (.param .u64 %in) {{
            .reg .u64 %array, %item, %value, %at, %to, %i<4>, %v<4>; .reg .u32 %gangs, %gang;
            ld.param.u64 %array, [%in]; ld.u64 %item, [%array]; {early} {others}
            // fork 4;
            mov.u32 %gangs, %nctaid.x; mov.u32 %gang, %ctaid.x; cvt.u64.u32 %at, %gang;
            mul.lo.u64 %at, %at, %v1; mul.lo.u64 %at, %at, %v2; mul.lo.u64 %at, %at, %v3; {late}
            st.u32 [%to], %gangs; }}"
        );
        optimized(&[&object], 90).kernels[0].by_value[0].is_required
    };
    let (load, scale) = ("ld.u64 %value, [%item];", "mul.lo.u64 %to, %at, %value;");
    assert!(required("", load, scale));
    assert!(!required("", "", &[load, scale].concat()));
    assert!(!required("", load, "add.u64 %to, %at, %value;"));
    assert!(!required(".visible .global .u64 declared[1];", load, scale));
}
