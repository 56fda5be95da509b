//! What stops a kernel.

use acc_sim::{Cause, Fault, Miss};

use crate::support::{Kernel, kernel};

fn fault(before: &str, body: &str) -> Fault {
    let (_, outcome) = Kernel {
        before,
        ..kernel([2, 2, 32], body)
    }
    .run();
    outcome
        .fault
        .unwrap_or_else(|| panic!("no fault in {body}"))
}

fn miss(before: &str, body: &str) -> Miss {
    match fault(before, body).cause {
        Cause::Access { miss, .. } => miss,
        other => panic!("{other:?} in {body}"),
    }
}

#[test]
fn the_first_lane_out_of_bounds_is_named_with_its_line() {
    let fault = fault("", ".loc 1 12 3\nst.u64 [%own+1880], 1;");
    assert!(matches!(
        fault.cause,
        Cause::Access {
            miss: Miss::Outside(_),
            ..
        }
    ));
    assert_eq!((fault.thread.gang, fault.thread.lane), (0, 21));
    assert_eq!(fault.location.unwrap().to_string(), "test.c:12");
}

#[test]
fn each_kind_of_bad_address_is_told_apart() {
    let frame = ".local .align 4 .b8 %frame[8]; cvta.local.u64 %d0, %frame;";
    assert!(matches!(
        miss("", "ld.u32 %r0, [%data+-4];"),
        Miss::Outside(_)
    ));
    assert!(matches!(
        miss("", "ld.u32 %r0, [%data+2];"),
        Miss::Misaligned
    ));
    assert!(matches!(
        miss("", "ld.v2.u32 {%r0, %r1}, [%data+4];"),
        Miss::Misaligned
    ));
    assert!(matches!(
        miss("", "mov.u64 %d0, 8; ld.u32 %r0, [%d0];"),
        Miss::Null
    ));
    assert!(matches!(
        miss("", "mov.u64 %d0, 0x7f0000000000; ld.u32 %r0, [%d0];"),
        Miss::Foreign
    ));
    assert!(matches!(
        miss("", &format!("{frame} st.u32 [%d0+8], 1;")),
        Miss::OutsideStack
    ));
    assert!(matches!(
        miss("", &format!("{frame} red.add.u32 [%d0], 1;")),
        Miss::AtomicOnStack
    ));
    assert!(matches!(
        miss(".shared .u32 row[4];", "st.shared.u32 [row+16], 1;"),
        Miss::Outside(_)
    ));
}

#[test]
fn the_heap_knows_what_was_freed() {
    let before = ".extern .func (.param .u64 %r) malloc (.param .u64 %a); .extern .func free (.param .u64 %a);";
    let free = "{ .param .u64 %a; st.param.u64 [%a], %d0; call free, (%a); }";
    let freed = format!(
        "{{ .param .u64 %a; .param .u64 %b; st.param.u64 [%a], 8; call (%b), malloc, (%a); ld.param.u64 %d0, [%b]; }} {free}"
    );
    assert!(matches!(
        miss(before, &format!("{freed} st.u32 [%d0], 1;")),
        Miss::Released(_)
    ));
    assert!(matches!(
        fault(before, &format!("{freed} {free}")).cause,
        Cause::BadFree(_)
    ));
}

#[test]
fn a_barrier_that_cannot_be_passed_is_a_fault() {
    for body in [
        ".loc 1 7 1\nbar.sync %worker;",
        "setp.eq.u32 %p, %lane, 0;\n.loc 1 7 1\n@%p bar.warp.sync -1; bar.sync 0;",
    ] {
        let fault = fault("", body);
        assert!(matches!(fault.cause, Cause::Deadlock), "{body}");
        assert_eq!(fault.location.unwrap().line, 7);
    }
}

#[test]
fn endless_recursion_overflows() {
    let fault = fault(".func again () { call again; ret; }", "call again;");
    assert!(matches!(fault.cause, Cause::StackOverflow));
}

#[test]
fn an_unknown_instruction_is_named() {
    for (body, name) in [
        ("add.rz.f32 %r0, %r1, %r2;", "`add.rz.f32`"),
        ("wgmma.fence.sync.aligned;", "`wgmma.fence.sync.aligned`"),
    ] {
        let cause = fault("", body).cause;
        assert!(
            matches!(&cause, Cause::Unknown(what) if what.contains(name)),
            "{cause:?}"
        );
    }
}
