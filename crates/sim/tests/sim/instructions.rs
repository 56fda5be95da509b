//! The cases of the PTX manual in which an instruction differs from the host's.

use crate::support::kernel;

/// Runs each piece of code, which sets `%r0` or `%d0`, in one lane and in all, and compares that.
fn expect(cases: &[(&str, u64)]) {
    for &(code, expected) in cases {
        let is_narrow = !code.contains("%d0");
        let store = if is_narrow {
            "st.u32 [%own], %r0;"
        } else {
            "st.u64 [%own], %d0;"
        };
        for lanes in [1, 32] {
            let found =
                kernel([1, 1, lanes], &format!("{code}; {store}")).words()[lanes as usize - 1];
            assert_eq!(found, expected, "{code} gave {found:#x} in {lanes} lanes");
        }
    }
}

#[test]
fn integers_keep_to_their_width_and_sign() {
    expect(&[
        ("add.u32 %r1, 0xffffffff, 2; cvt.u64.u32 %d0, %r1", 1),
        (
            "neg.s32 %r1, 2; cvt.s64.s32 %d0, %r1",
            0xffff_ffff_ffff_fffe,
        ),
        ("mul.wide.s32 %d0, -2, 3", 0xffff_ffff_ffff_fffa),
        ("mul.wide.u32 %d0, -2, 3", 0x2_ffff_fffa),
        ("mul.hi.u64 %d0, -1, -1", 0xffff_ffff_ffff_fffe),
        ("mul.hi.s64 %d0, -1, 5", u64::MAX),
        ("mad.hi.u32 %r0, 0x80000000, 6, 1", 4),
        ("div.s32 %r0, -7, 2", 0xffff_fffd),
        ("rem.s32 %r0, -7, 2", 0xffff_ffff),
        ("div.s64 %d0, 0x8000000000000000, -1", 1 << 63),
        ("div.u64 %d0, -2, 2", u64::MAX / 2),
        ("min.s32 %r0, -1, 1", 0xffff_ffff),
        ("min.u32 %r0, -1, 1", 1),
        ("abs.s32 %r0, -5", 5),
        ("add.sat.s32 %r0, 0x7fffffff, 1", 0x7fff_ffff),
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0", 6),
        ("sub.cc.u64 %d1, 0, 1; subc.u64 %d0, 5, 0", 4),
        ("mov.u32 %r1, 0x180; cvt.s32.s8 %r0, %r1", 0xffff_ff80),
        ("cvt.sat.u8.s32 %r0, 300", 255),
        ("set.u32.lt.s32 %r0, -1, 0", 0xffff_ffff),
        ("setp.lt.u32 %p|%q, -1, 0; selp.u32 %r0, 7, 8, %q", 7),
        (
            "st.u8 [%own], 0x80; ld.s8 %d0, [%own]",
            0xffff_ffff_ffff_ff80,
        ),
    ]);
}

#[test]
fn shifts_and_fields_are_clamped() {
    expect(&[
        ("shl.b32 %r0, 1, 32", 0),
        ("shl.b64 %d0, 1, 200", 0),
        ("shr.s32 %r0, 0x80000000, 99", 0xffff_ffff),
        ("shr.u32 %r0, -1, 28", 15),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("shf.r.clamp.b32 %r0, 2, 1, 33", 1),
        ("clz.b32 %r0, 0", 32),
        ("popc.b32 %r0, -1", 32),
        ("brev.b32 %r0, 1", 0x8000_0000),
        ("bfind.u32 %r0, 0", 0xffff_ffff),
        ("bfind.s32 %r0, -3", 1),
        ("bfe.s32 %r0, 0xc0, 6, 2", 0xffff_ffff),
        ("bfe.u32 %r0, 0xf0000000, 30, 8", 3),
        ("bfi.b32 %r0, 0xff, 0x1001, 4, 4", 0x10f1),
        ("prmt.b32 %r0, 0x33221180, 0x77665544, 0x8741", 0xff77_4411),
        (
            "mov.b64 %d1, 0x100000002; mov.b64 {%r1, %r2}, %d1; mov.b64 %d0, {%r2, %r1}",
            0x2_0000_0001,
        ),
    ]);
}

#[test]
fn floats_round_and_treat_nan_as_the_manual_says() {
    expect(&[
        // (1 + 2^-52)(1 - 2^-52) - 1 is 0 unless the product is exact.
        (
            "fma.rn.f64 %d0, 0d3ff0000000000001, 0d3feffffffffffffe, 0dbff0000000000000",
            0xb970 << 48,
        ),
        ("div.rn.f32 %r0, 0f00000000, 0f00000000", 0x7fff_ffff),
        ("min.f32 %r0, 0f7fc00000, 0f3f800000", 0x3f80_0000),
        (
            "min.f64 %d0, 0d0000000000000000, 0d8000000000000000",
            1 << 63,
        ),
        ("max.f64 %d0, 0d8000000000000000, 0d0000000000000000", 0),
        ("add.f32 %r0, 0f00000001, 0f00000001", 2),
        ("add.ftz.f32 %r0, 0f00000001, 0f00000001", 0),
        ("add.sat.f32 %r0, 0f3f800000, 0f3f800000", 0x3f80_0000),
        ("copysign.f32 %r0, 0f80000000, 0f3f800000", 0xbf80_0000),
        ("sqrt.rn.f32 %r0, 0f40000000", 0x3fb5_04f3),
        ("ex2.approx.f32 %r0, 0f40400000", 0x4100_0000),
        (
            "setp.ne.f32 %p, 0f7fc00000, 0f00000000; selp.u32 %r0, 1, 2, %p",
            2,
        ),
        (
            "setp.neu.f32 %p, 0f7fc00000, 0f00000000; selp.u32 %r0, 1, 2, %p",
            1,
        ),
        ("testp.normal.f32 %p, 0f00000000; selp.u32 %r0, 1, 2, %p", 1),
        ("cvt.rzi.s32.f32 %r0, 0f7fc00000", 0),
        ("cvt.rzi.s32.f64 %r0, 0d7ff8000000000000", 0x8000_0000),
        ("cvt.rzi.s32.f64 %r0, 0d7ff0000000000000", 0x7fff_ffff),
        ("cvt.rzi.u64.f64 %d0, 0dbff0000000000000", 0),
        ("cvt.rzi.u64.f64 %d0, 0d43e0000000000000", 1 << 63),
        ("cvt.rni.s32.f32 %r0, 0f40200000", 2),
        ("cvt.rmi.f64.f64 %d0, 0dbfe0000000000000", 0xbff0 << 48),
        ("cvt.rn.f32.u32 %r0, 0xffffffff", 0x4f80_0000),
        ("cvt.rz.f32.u32 %r0, 0xffffffff", 0x4f7f_ffff),
        ("cvt.rn.f64.u64 %d0, -1", 0x43f0 << 48),
        ("cvt.rp.f32.f64 %r0, 0d3ff0000000000001", 0x3f80_0001),
        ("cvt.rz.f32.f64 %r0, 0d7fe0000000000000", 0x7f7f_ffff),
        (
            "st.u32 [%own], 1; red.add.f32 [%own], 0f00000001; ld.u32 %r0, [%own]",
            0,
        ),
        (
            "st.u32 [%own], 9; atom.inc.u32 %r1, [%own], 9; ld.u32 %r2, [%own]; add.u32 %r0, %r1, %r2",
            9,
        ),
    ]);
}
