//! What orders two accesses, and what does not.

use acc_sim::Finding;

use crate::support::{Kernel, kernel};

fn findings(shape: [u32; 3], body: &str) -> Vec<Finding> {
    let (_, outcome) = Kernel {
        is_checked: true,
        ..kernel(shape, body)
    }
    .run();
    assert!(outcome.fault.is_none(), "{:?}", outcome.fault);
    outcome.findings
}

/// Whether it is a race that the first thread writes a word, `between` comes, and all read it.
fn races(shape: [u32; 3], between: &str) -> bool {
    let body = format!(
        "or.b32 %r0, %lane, %worker; or.b32 %r0, %r0, %gang; setp.eq.u32 %p, %r0, 0;
        @%p st.u32 [%data], 1; {between} ld.u32 %r1, [%data];"
    );
    matches!(findings(shape, &body)[..], [Finding::Race(_)])
}

#[test]
fn a_synchronisation_orders_only_those_who_take_part() {
    let (warp, worker, gang) = (
        "bar.warp.sync -1;",
        "add.u32 %r2, %worker, 1; bar.sync %r2, 64;",
        "bar.sync 0;",
    );
    assert!(!races([1, 1, 1], ""));
    assert!(races([1, 1, 32], "") && !races([1, 1, 32], warp));
    assert!(races([1, 1, 64], warp) && !races([1, 1, 64], worker));
    assert!(races([1, 2, 64], worker) && !races([1, 2, 64], gang));
    assert!(races([2, 1, 32], gang));
}

#[test]
fn the_first_of_many_readers_may_not_write() {
    let body = "ld.u32 %r1, [%data]; setp.eq.u32 %p, %lane, 0; @%p st.u32 [%data], 1;";
    assert!(matches!(findings([1, 1, 32], body)[..], [Finding::Race(_)]));
}

#[test]
fn a_byte_races_with_the_word_around_it_and_not_with_the_next() {
    let byte_after = |offset| {
        let body = format!(
            "setp.eq.u32 %p, %lane, 0; @%p st.u32 [%data], -1; @!%p st.u8 [%data+{offset}], 1;"
        );
        findings([1, 1, 2], &body).len()
    };
    assert_eq!([byte_after(3), byte_after(4)], [1, 0]);
}

#[test]
fn a_read_is_of_unwritten_memory_if_none_of_its_bytes_was_written() {
    let read = "ld.u32 %r0, [%data+1024];";
    assert!(matches!(
        findings([1, 1, 1], read)[..],
        [Finding::Unwritten { offset: 1024, .. }]
    ));
    assert!(findings([1, 1, 1], "ld.u32 %r0, [%data+1020];").is_empty());
    assert!(findings([1, 1, 1], &format!("st.u8 [%data+1024], 0; {read}")).is_empty());
}
