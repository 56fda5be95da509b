//! Small kernels that end as GCC's reductions do. Each thread updates the accumulator once.
//!
//! The argument is the address of two addresses: the accumulator's, and that of 16 bytes for each thread.

/// The compute capability of the GPU that most tests optimise for.
pub const HOPPER: u32 = 90;

/// Gives registers their twins of 32 bits, where `bits` is no more.
pub fn narrowed(bits: u32, code: &str) -> String {
    let names = ["v", "w", "old", "new", "seen", "a", "b", "c", "d", "t", "u"];
    let words = code.split_inclusive(|each: char| !(each.is_alphanumeric() || "%_".contains(each)));
    let narrow = |word: &str| {
        let (name, end) = word.split_at(word.len() - 1);
        let has_twin = bits <= 32 && name.strip_prefix('%').is_some_and(|it| names.contains(&it));
        [name, if has_twin { "32" } else { "" }, end].concat()
    };
    words.map(narrow).collect()
}

/// An object with the kernel `k`, whose `body` finds its value in `%v` and `%w`, and the accumulator at `%p`.
pub fn kernel(body: &str) -> String {
    format!(
        "// BEGIN PREAMBLE\n.version 6.0\n.target sm_30\n.address_size 64\n// END PREAMBLE
.extern .global .align 4 .u32 __reduction_lock[1];
.shared .align 8 .u8 __oacc_bcast[64];
.extern .func routine (.param .u64 %in_ar0);
.entry k (.param .u64 %in_ar0)
{{
.local .align 16 .b8 %frame_ar[32];
.reg .u64 %frame, %ar0, %p, %data, %v, %w, %old, %old_high, %new, %new_high, %seen, %a, %b, %c, %d, %t, %u;
.reg .u32 %v32, %w32, %old32, %new32, %seen32, %a32, %b32, %c32, %d32, %t32, %u32;
.reg .u32 %gang, %lanes, %lane, %held;
.param .u64 %out_arg1;
.reg .pred %again, %q;
cvta.local.u64 %frame, %frame_ar;
ld.param.u64 %ar0, [%in_ar0];
ld.u64 %p, [%ar0];
ld.u64 %data, [%ar0+8];
mov.u32 %gang, %ctaid.x;
mov.u32 %lanes, %ntid.x;
mov.u32 %lane, %tid.x;
mad.lo.u32 %lane, %gang, %lanes, %lane;
mad.wide.u32 %data, %lane, 16, %data;
ld.u64 %v, [%data];
ld.u64 %w, [%data+8];
cvt.u32.u64 %v32, %v;
{body}
ret;
}}
"
    )
}

/// A compare-and-swap loop in which `first` sets `%old`, and `step` makes `%new` from it.
pub fn retry_loop(bits: u32, first: &str, step: &str) -> String {
    format!(
        "{first}\n$retry:\n{step}
atom.cas.b{bits} %seen, [%p], %old, %new;
setp.ne.u{bits} %again, %seen, %old;
mov.b{bits} %old, %seen;
@%again bra $retry;\n"
    )
}

/// A section under GCC's lock in which `step` makes `%new` from `%old`, and their high words at 128 bits.
pub fn locked(bits: u32, step: &str) -> String {
    let (load, store) = match bits {
        128 => (
            "ld.u64 %old, [%p];\nld.u64 %old_high, [%p+8];".to_owned(),
            "st.u64 [%p], %new;\nst.u64 [%p+8], %new_high;".to_owned(),
        ),
        _ => (
            format!("ld.u{bits} %old, [%p];"),
            format!("st.u{bits} [%p], %new;"),
        ),
    };
    format!(
        "$spin:
atom.global.cas.b32 %held, [__reduction_lock], 0, 1;
setp.ne.u32 %again, %held, 0;
@%again bra $spin;
membar.gl;\n{load}\n{step}\n{store}\nmembar.gl;
atom.global.cas.b32 _, [__reduction_lock], 1, 0;\n"
    )
}

/// One kernel for each combiner, after the end of that combiner's name.
pub fn reductions() -> Vec<(String, String)> {
    let mut all = Vec::new();
    let mut add = |name: String, bits: u32, step: &str| {
        let first = format!("mov.b{bits} %old, {};", first_guess(&name, bits));
        let body = if matches!(bits, 32 | 64) {
            retry_loop(bits, &first, step)
        } else {
            locked(bits, step)
        };
        all.push((name, kernel(&narrowed(bits, &body))));
    };
    for bits in [8, 16, 32, 64] {
        let wide = bits.max(32);
        for (name, opcode) in [
            ("add", "add.u"),
            ("mul", "mul.lo.u"),
            ("and", "and.b"),
            ("or", "or.b"),
            ("xor", "xor.b"),
        ] {
            add(
                format!("{name}_u{bits}"),
                bits,
                &format!("{opcode}{wide} %new, %v, %old;"),
            );
        }
        for (name, sign) in [("min", 'u'), ("min", 's'), ("max", 'u'), ("max", 's')] {
            let widen = format!("cvt.{sign}{wide}.{sign}{bits}");
            add(
                format!("{name}_{sign}{bits}"),
                bits,
                &format!("{widen} %a, %old; {widen} %b, %v; {name}.{sign}{wide} %new, %a, %b;"),
            );
        }
    }
    for (name, bits) in ["add", "mul", "min", "max"]
        .into_iter()
        .flat_map(|name| [(name, 32), (name, 64)])
    {
        add(
            format!("{name}_f{bits}"),
            bits,
            &format!("{name}.f{bits} %new, %old, %v;"),
        );
    }
    let product = |bits, [a, b, c, d, real, imaginary]: [&str; 6]| {
        format!(
            "mul.f{bits} %t, {b}, {d}; mul.f{bits} %u, {a}, {c}; sub.f{bits} {real}, %u, %t;
             mul.f{bits} %t, {a}, {d}; fma.rn.f{bits} {imaginary}, {b}, {c}, %t;"
        )
    };
    let packed = |step: &str| {
        let step = narrowed(32, step);
        format!(
            "mov.b64 {{%a32, %b32}}, %old; mov.b64 {{%c32, %d32}}, %v; {step} mov.b64 %new, {{%u32, %t32}};"
        )
    };
    add(
        "mul_complex_f64".into(),
        64,
        &packed(&product(32, ["%a", "%b", "%c", "%d", "%u", "%t"])),
    );
    add(
        "mul_complex_f128".into(),
        128,
        &product(64, ["%old", "%old_high", "%v", "%w", "%new", "%new_high"]),
    );
    add(
        "add_f32".into(),
        64,
        &packed("add.f32 %u, %a, %c; add.f32 %t, %b, %d;"),
    );
    add(
        "add_f64".into(),
        128,
        "add.f64 %new, %old, %v; add.f64 %new_high, %old_high, %w;",
    );
    add(
        "xor_u64".into(),
        128,
        "xor.b64 %new, %old, %v; xor.b64 %new_high, %old_high, %w;",
    );
    add(
        "or_u64".into(),
        128,
        "or.b64 %new, %old, %v; or.b64 %new_high, %old_high, 0;",
    );
    add(
        "add_u128".into(),
        128,
        "add.u64 %new, %old, %v; setp.lt.u64 %q, %new, %v; selp.u64 %t, 1, 0, %q;
         add.u64 %u, %old_high, %w; add.u64 %new_high, %u, %t;",
    );
    add(
        "mul_u128".into(),
        128,
        "mul.lo.u64 %new, %old, %v; mul.hi.u64 %t, %old, %v; mad.lo.u64 %u, %old, %w, %t;
         mad.lo.u64 %new_high, %old_high, %v, %u;",
    );
    for (name, keeps, sign) in [
        ("min", "lt", 's'),
        ("max", "gt", 's'),
        ("min", "lt", 'u'),
        ("max", "gt", 'u'),
    ] {
        let step = format!(
            "setp.{keeps}.{sign}64 %q, %old_high, %w; setp.ne.u64 %again, %old_high, %w; @%again bra $chosen;
             setp.{keeps}.u64 %q, %old, %v;
             $chosen: selp.u64 %new, %old, %v, %q; selp.u64 %new_high, %old_high, %w, %q;"
        );
        add(format!("{name}_{sign}128"), 128, &step);
    }
    all
}

/// GCC's first guess for floats is not the true identity; for the rest any constant must do.
fn first_guess(name: &str, bits: u32) -> i64 {
    match name {
        "max_f32" => 0xff80_0000,
        _ if name.starts_with("and") => -1,
        _ => (name.starts_with("mul_u") && bits <= 64).into(),
    }
}
