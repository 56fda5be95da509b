//! Lanes, warps and gangs together.

use acc_sim::Settings;

use crate::support::{Kernel, kernel};

#[test]
fn shuffles_keep_within_their_segments() {
    let shuffled = |code: &str| {
        let words = kernel([1, 1, 32], &format!("{code}, -1; st.u32 [%own], %r0;")).words();
        [words[0], words[9], words[15], words[31]]
    };
    assert_eq!(shuffled("shfl.sync.idx.b32 %r0, %lane, 3, 31"), [3; 4]);
    assert_eq!(
        shuffled("shfl.sync.down.b32 %r0, %lane, 4, 31"),
        [4, 13, 19, 31]
    );
    assert_eq!(
        shuffled("shfl.sync.down.b32 %r0, %lane, 4, 0x101f"),
        [4, 13, 15, 31]
    );
    assert_eq!(
        shuffled("shfl.sync.up.b32 %r0, %lane, 2, 0x1800"),
        [0, 9, 13, 29]
    );
    assert_eq!(
        shuffled("shfl.sync.bfly.b32 %r0, %lane, 1, 31"),
        [1, 8, 14, 30]
    );
    assert_eq!(
        shuffled("setp.lt.u32 %p, %lane, 3; vote.sync.ballot.b32 %r0, %p"),
        [7; 4]
    );
}

#[test]
fn lanes_meet_again_after_a_loop_whatever_the_order_of_its_text() {
    let body = "mov.u32 %r0, 0; bra $test;
        $after: activemask.b32 %r1; st.u32 [%own], %r1; ret;
        $test: setp.ge.u32 %p, %r0, %lane; @%p bra $after;
        add.u32 %r0, %r0, 1; bra $test;";
    assert_eq!(kernel([1, 1, 32], body).words()[..32], [0xffff_ffff; 32]);
}

#[test]
fn every_thread_gets_its_turn_at_a_lock() {
    let body = "$wait: atom.cas.b32 %r0, [%data], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra $wait;
        ld.u32 %r1, [%data+8]; add.u32 %r1, %r1, 1; st.u32 [%data+8], %r1;
        atom.exch.b32 %r0, [%data], 0;";
    assert_eq!(kernel([3, 2, 32], body).words()[1], 192);
}

#[test]
fn a_gang_may_wait_for_a_later_one() {
    let body = "setp.eq.u32 %p, %gang, 5; @%p st.u32 [%data], 7;
        $wait: ld.u32 %r0, [%data]; setp.eq.u32 %p, %r0, 0; @%p bra $wait;
        red.add.u32 [%data+8], %r0;";
    assert_eq!(kernel([6, 1, 1], body).words()[1], 42);
}

#[test]
fn a_barrier_counts_its_threads_and_leaves_out_warps_that_have_ended() {
    let body = "setp.eq.u32 %p, %worker, 1; @%p exit;
        setp.lt.u32 %p, %lane, 5; bar.red.popc.u32 %r0, 2, %p; st.u32 [%data], %r0;";
    assert_eq!(kernel([1, 4, 32], body).words()[0], 15);
}

#[test]
fn a_gang_sees_its_own_bytes_among_the_others() {
    let body = "cvt.u64.u32 %d0, %gang; add.u64 %d1, %d0, %data; st.u8 [%d1], 0x11;
        ld.u32 %r0, [%data]; mad.lo.u64 %d1, %d0, 8, %data; st.u32 [%d1+8], %r0;";
    assert_eq!(kernel([2, 1, 1], body).words()[..3], [0x1111, 0x11, 0x1100]);
}

#[test]
fn each_lane_recurses_on_a_stack_of_its_own() {
    let call = |to: &str, from: &str| {
        format!(
            "{{ .param .u32 %in; .param .u32 %out; st.param.u32 [%in], {from};
            call (%out), sum, (%in); ld.param.u32 {to}, [%out]; }}"
        )
    };
    let before = format!(
        ".func (.param .u32 %result) sum (.param .u32 %count) {{
            .reg .u32 %n, %rest; .reg .pred %p; .local .align 4 .b8 %frame[4];
            ld.param.u32 %n, [%count]; st.local.u32 [%frame], %n; mov.u32 %rest, 0;
            setp.eq.u32 %p, %n, 0; @%p bra $end; sub.u32 %n, %n, 1; {}
            $end: ld.local.u32 %n, [%frame]; add.u32 %n, %n, %rest; st.param.u32 [%result], %n; ret;
        }}",
        call("%rest", "%n")
    );
    let body = call("%r0", "%lane") + "st.u32 [%own], %r0;";
    let words = Kernel {
        before: &before,
        ..kernel([1, 1, 32], &body)
    }
    .words();
    assert_eq!(
        words[..32],
        Vec::from_iter((0..32).map(|n| n * (n + 1) / 2))
    );
}

#[test]
fn parameters_may_be_declared_as_a_range() {
    let before = ".func put (.param .u64 %to, .param .u64 %value) {
        .reg .u64 %a, %b; ld.param.u64 %a, [%to]; ld.param.u64 %b, [%value]; st.u64 [%a], %b; ret; }";
    let body = "{ .param .u64 %P<2>; st.param.u64 [%P0], %data; st.param.u64 [%P1], 9; call.uni put, (%P0, %P1); }";
    assert_eq!(
        Kernel {
            before,
            ..kernel([1, 1, 1], body)
        }
        .words()[0],
        9
    );
}

#[test]
fn a_seed_changes_the_order_of_warps() {
    let last_worker = |seed| {
        let settings = Settings {
            seed,
            ..Settings::default()
        };
        Kernel {
            settings,
            ..kernel([1, 8, 32], "st.u32 [%data], %worker;")
        }
        .words()[0]
    };
    assert_eq!(last_worker(0), 7);
    assert!((1..4).any(|seed| last_worker(seed) != 7));
}

#[test]
fn many_short_gangs_each_run_once_and_race_alike_on_any_number_of_cores() {
    // Each gang sets a bit in a word that it shares with 63 others, which is a race.
    let body = "div.u32 %r0, %gang, 64; mad.wide.u32 %d0, %r0, 8, %data; rem.u32 %r1, %gang, 64;
        ld.u64 %d1, [%d0]; shl.b64 %d2, 1, %r1; or.b64 %d1, %d1, %d2; st.u64 [%d0], %d1;
        mov.u32 %r2, 0; $next: add.u32 %r2, %r2, 1; setp.ne.u32 %p, %r2, 30; @%p bra $next;";
    let [alone, together] = [1, 4].map(|cores| {
        let settings = Settings {
            cores,
            ..Settings::default()
        };
        let (words, outcome) = Kernel {
            settings,
            ..kernel([64 * 200, 1, 1], body)
        }
        .run();
        (words, outcome.lane_instructions)
    });
    assert_eq!(alone, together);
    let one_gang = kernel([1, 1, 1], body).run().1.lane_instructions;
    assert_eq!(alone.1, 64 * 200 * one_gang);
}
