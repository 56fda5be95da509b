//! Runs PTX before and after the optimiser on the simulator, and compares what it leaves in memory.

mod ptx_support {
    pub mod device;
    pub mod kernels;
}

use acc_ptx::{KernelFacts, Options, embedded, optimize};
use acc_sim::Settings;
use fastrand::Rng;
use ptx_support::device::{Run, in_order, interleaved};
use ptx_support::kernels::{HOPPER, kernel, reductions};

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Sixteen bytes of numbers whose sums and products come out the same in any order.
fn exact_values(of: &str, random: &mut Rng) -> [u64; 2] {
    let pack = |[low, high]: [f32; 2]| u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32;
    let real = |random: &mut Rng| pick(random, &[1.0, -1.0, 1.0, -1.0, 2.0, 0.5, -0.25, 4.0]);
    let unit = |random: &mut Rng| pick(random, &[[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]);
    match of {
        "f32" => [(); 2].map(|()| pack([real(random), real(random)])),
        "f64" => [(); 2].map(|()| f64::from(real(random)).to_bits()),
        "c32" => [(); 2].map(|()| pack(unit(random))),
        "c64" => unit(random).map(|part| f64::from(part).to_bits()),
        "boolean" => [(); 2].map(|()| random.u64(..) & 0x0101_0101_0101_0101),
        // Odd in every width, so that a product does not soon become zero.
        _ => [(); 2].map(|()| random.u64(..) | 0x0101_0101_0101_0101),
    }
}

/// A complex product's zeros have signs that depend on the order.
fn without_signed_zeros(of: &str, word: u64) -> u64 {
    let half = |shift: u32| {
        if word >> shift & 0xffff_ffff == 1 << 31 {
            1 << (31 + shift)
        } else {
            0
        }
    };
    match of {
        "c32" => word ^ half(0) ^ half(32),
        "c64" if word == 1 << 63 => 0,
        _ => word,
    }
}

fn type_of(combiner: &str) -> &str {
    match combiner {
        "mul_complex_f64" => "c32",
        "mul_complex_f128" => "c64",
        _ => combiner.rsplit_once('_').unwrap().1,
    }
}

fn named(name: &str) -> String {
    reductions()
        .into_iter()
        .find(|(each, _)| each == name)
        .unwrap()
        .1
}

/// A launch of the kernel `k`, in which neighbouring gangs reduce into different accumulators.
struct Trial {
    accumulators: u32,
    /// For each accumulator.
    gangs: u32,
    lanes: u32,
    compute_capability: u32,
}

const ONE_THREAD: Trial = Trial {
    accumulators: 1,
    gangs: 1,
    lanes: 1,
    compute_capability: HOPPER,
};

impl Trial {
    /// Checks the optimised kernel against the original, and gives the instructions that it ran.
    fn compare_on(
        &self,
        name: &str,
        ptx: &str,
        settings: Settings,
        mut value: impl FnMut(&mut Rng) -> [u64; 2],
    ) -> u64 {
        let (gangs, count) = (self.accumulators * self.gangs, self.accumulators);
        let choice =
            format!("%ctaid.x; rem.u32 %held, %gang, {count}; mad.wide.u32 %p, %held, 16, %p;");
        let ptx = ptx.replace("%ctaid.x;", &choice);
        let optimized = optimize(&[&ptx], &Options::new(self.compute_capability));
        assert_eq!(optimized.kernels[0].rewritten_reductions, 1, "{name}");

        let mut random = Rng::with_seed(settings.seed);
        let items = [count, gangs * self.lanes]
            .map(|length| (0..length).flat_map(|_| value(&mut random)).collect());
        let original = Run {
            ptx: &ptx,
            kernel: &optimized.kernels[0],
            shape: [gangs, 1, self.lanes],
            passes_values: false,
            settings: in_order(),
        };
        let rewritten = Run {
            ptx: optimized.objects[0].as_ref().unwrap(),
            settings,
            ..original
        };
        let (before, after) = (original.on(&items), rewritten.on(&items));
        let [expected, found] = [&before, &after].map(|each| {
            let words = each.items[0].iter();
            Vec::from_iter(words.map(|&word| without_signed_zeros(type_of(name), word)))
        });
        assert_eq!(found, expected, "{name} with seed {}", settings.seed);
        after.instructions
    }

    /// The same, on values whose order does not matter.
    fn compare(&self, name: &str, ptx: &str, settings: Settings) -> u64 {
        self.compare_on(name, ptx, settings, |random| {
            exact_values(type_of(name), random)
        })
    }
}

#[test]
fn reductions_agree_with_the_original_in_any_order() {
    let trial = Trial {
        accumulators: 2,
        gangs: 24,
        ..ONE_THREAD
    };
    for (seed, (name, ptx)) in (0..).step_by(3).zip(reductions()) {
        trial.compare(&name, &ptx, interleaved(seed, 48, 1));
        trial.compare(&name, &ptx, interleaved(seed + 1, 30, 12));
        trial.compare(&name, &ptx, interleaved(seed + 2, 3, 40));
    }
}

#[test]
fn lanes_that_come_together_are_each_counted_once() {
    let trial = Trial {
        lanes: 40,
        ..ONE_THREAD
    };
    for (seed, (name, ptx)) in (0..).zip(reductions()) {
        trial.compare(&name, &ptx, interleaved(seed, 1, 100));
    }
}

#[test]
fn accumulators_that_share_a_gate_or_a_cell_stay_apart() {
    let trial = Trial {
        accumulators: 300,
        gangs: 4,
        ..ONE_THREAD
    };
    trial.compare("add_u16", &named("add_u16"), interleaved(7, 1200, 6));
}

#[test]
fn the_cost_of_contention_grows_no_faster_than_the_gangs() {
    for name in ["mul_u32", "add_u16"] {
        let each = |gangs, settings| {
            Trial {
                gangs,
                ..ONE_THREAD
            }
            .compare(name, &named(name), settings)
                / u64::from(gangs)
        };
        let alone = each(100, in_order());
        let [few, many] = [100, 1000].map(|gangs| each(gangs, interleaved(1, 1000, 2)));
        assert!(
            alone < few && many < 2 * few,
            "{name}: {alone}, {few}, {many}"
        );
    }
}

#[test]
fn subnormal_numbers_zeros_and_nans_come_out_as_before() {
    const NAN: u64 = 0x7fff_ffff;
    const MINUS: u64 = 1 << 31;
    let cases: [(&str, &[u64]); 7] = [
        ("add_f32", &[1, 2, MINUS | 1, 0]),
        ("add_f32", &[0x0080_0000, MINUS | 0x0080_0001]),
        ("add_f32", &[MINUS]),
        ("max_f32", &[MINUS, 0, NAN]),
        ("min_f32", &[MINUS, 0, NAN]),
        ("max_f32", &[NAN, NAN, NAN, 0xc000_0000]),
        ("max_f32", &[NAN]),
    ];
    for (seed, (name, values)) in (0..).zip(cases.repeat(8)) {
        // Few enough that sums near the smallest normal number stay exact.
        let gangs = if values[0] == 0x0080_0000 { 1 } else { 6 };
        let trial = Trial {
            accumulators: 3,
            gangs,
            ..ONE_THREAD
        };
        trial.compare_on(name, &named(name), interleaved(seed, 12, 3), |random| {
            [pick(random, values), 0]
        });
    }
}

#[test]
fn a_gpu_without_atomics_on_doubles_still_sums_them() {
    let maxwell = Trial {
        gangs: 20,
        compute_capability: 52,
        ..ONE_THREAD
    };
    maxwell.compare("add_f64", &named("add_f64"), interleaved(3, 20, 2));
}

#[test]
fn an_item_reads_the_same_by_value_as_by_address() {
    let ptx = kernel(
        "setp.eq.u32 %q, %lane, 1; mov.u64 %a, 3; ld.s8 %b, [%p+1]; @%q ld.u32 %a, [%p+12];
         st.u64 [%data], %a; st.u64 [%data+8], %b;",
    );
    let optimized = optimize(&[&ptx], &Options::new(HOPPER));
    let text = optimized.objects[0].as_ref().unwrap();
    assert_eq!(optimized.kernels[0].by_value.len(), 1);
    for (ptx, passes_values) in [(&ptx, false), (text, false), (text, true)] {
        let run = Run {
            ptx,
            kernel: &optimized.kernels[0],
            shape: [1, 1, 2],
            passes_values,
            settings: in_order(),
        };
        let after = run.on(&[vec![0xfe00, 9 << 32], vec![0; 4]]);
        assert_eq!(after.items[1], [3, -2, 9, -2].map(i64::cast_unsigned));
    }
}

/// Four arrays of small whole numbers, which most kernels of `loops.c` read as doubles.
fn arrays() -> [Vec<u64>; 4] {
    let mut random = Rng::with_seed(1);
    [(); 4].map(|()| {
        (0..600)
            .map(|_| f64::from(random.i8(-2..7)).to_bits())
            .collect()
    })
}

#[test]
fn loops_agree_with_their_originals_in_any_order() {
    for ptx in [include_str!("loops/O0.ptx"), include_str!("loops/O2.ptx")] {
        let options = Options {
            shapes: embedded::likely_shapes(&[ptx]),
            ..Options::new(HOPPER)
        };
        let optimized = optimize(&[ptx], &options);
        // GCC's code for the first needs the C library, and for the second it has a race.
        let runs_as_it_is = |kernel: &&KernelFacts| {
            !kernel.name.starts_with("maths") && !kernel.name.starts_with("racing")
        };
        for kernel in optimized.kernels.iter().filter(runs_as_it_is) {
            let name = &kernel.name;
            let gangs = if name.starts_with("serial") { 1 } else { 6 };
            let workers = if options.shapes[name].workers == 1 {
                1
            } else {
                3
            };
            let original = Run {
                ptx,
                kernel,
                shape: [gangs, workers, 32],
                passes_values: false,
                settings: in_order(),
            };
            let expected = original.on(&arrays()).items;
            assert!(expected != arrays(), "{name} does nothing");
            for (seed, longest_turn) in [(1, 1), (2, 40), (3, 4000)] {
                let run = Run {
                    ptx: optimized.objects[0].as_ref().unwrap(),
                    passes_values: seed % 2 == 1,
                    settings: interleaved(seed.into(), 4, longest_turn),
                    ..original
                };
                let found = run.packed(gangs.min(seed)).on(&arrays()).items;
                assert!(found == expected, "{name} with seed {seed}");
            }
        }
    }
}

#[test]
fn workers_read_their_callers_frame_before_a_routine_overwrites_it() {
    let is_right = |skipped: &[&str]| {
        let options = Options {
            skipped: skipped.iter().map(|&each| each.to_owned()).collect(),
            ..Options::new(HOPPER)
        };
        let optimized = optimize(&[include_str!("loops/O2.ptx")], &options);
        let mut kernels = optimized.kernels.iter();
        let kernel = kernels
            .find(|each| each.name.starts_with("racing"))
            .unwrap();
        let before = arrays().concat();
        (0..8).all(|seed| {
            let run = Run {
                ptx: optimized.objects[0].as_ref().unwrap(),
                kernel,
                shape: [1, 3, 32],
                passes_values: false,
                settings: interleaved(seed, 1, 4000),
            };
            let after = run.on(&arrays()).items.concat();
            let has_grown =
                |&at: &usize| f64::from_bits(after[at]) == f64::from_bits(before[at]) + 5.0;
            (0..after.len()).filter(has_grown).count() == 200
        })
    };
    assert_eq!([is_right(&[]), is_right(&["call_barrier"])], [true, false]);
}

/// Runs `body` in three lanes before and after the optimiser, on two arrays of distinct numbers, and gives the new text.
fn checked_against_original(body: &str) -> String {
    let ptx = kernel(body);
    let optimized = optimize(&[&ptx], &Options::new(HOPPER));
    let text = optimized.objects[0].clone().unwrap();
    let items = [(); 2].map(|()| (0..200).map(|each| each * each + 5).collect());
    let [before, after] = [&ptx, &text].map(|ptx| {
        let run = Run {
            ptx,
            kernel: &optimized.kernels[0],
            shape: [1, 1, 3],
            passes_values: false,
            settings: in_order(),
        };
        run.on(&items).items
    });
    assert!(before != items && before == after, "{text}");
    text
}

#[test]
fn a_neighbours_address_follows_from_a_stride_only_while_that_is_steady() {
    // `%v` is the length of a row, and the loop goes down a column.
    let stencil = |between: &str| {
        checked_against_original(&format!(
            "bra $before; $before: mov.u64 %w, 1; add.u64 %u, %v, %v;
             $next: mul.lo.u64 %t, %w, %v; shl.b64 %a, %t, 3; add.u64 %a, %p, %a; ld.u64 %old, [%a];
             {between}
             sub.u64 %b, %t, %v; shl.b64 %b, %b, 3; add.u64 %b, %b, %p; ld.u64 %new, [%b+8];
             sub.u64 %c, %t, %v; add.u64 %c, %c, %u; add.u64 %c, %c, 2; mad.lo.u64 %c, %c, 8, %p; ld.u64 %seen, [%c];
             mad.lo.u64 %d, %old, 1000, %new; mad.lo.u64 %d, %d, 1000, %seen; st.u64 [%data+8], %d;
             add.u64 %w, %w, 1; setp.ne.u64 %q, %w, 4; @%q bra $next;"
        ))
    };
    let derived = |text: String| {
        text.matches("add.s64")
            .chain(text.matches("sub.s64"))
            .count()
    };
    assert_eq!(derived(stencil("")), 2);
    assert_eq!(derived(stencil("add.u64 %v, %v, 1;")), 1);
    assert_eq!(
        derived(stencil(
            "setp.eq.u32 %again, %lane, 1; @%again add.u64 %t, %t, 1;"
        )),
        1
    );
}

#[test]
fn a_loop_goes_on_while_unequal_and_its_old_test_keeps_its_value() {
    let text = checked_against_original(
        "mov.u64 %a, 0; $next: add.u64 %a, %a, 1; setp.eq.u64 %q, %a, %v; @!%q bra $next;
         selp.u64 %b, %a, 0, %q; st.u64 [%data+8], %b;",
    );
    assert!(!text.contains("@!"), "{text}");
}

#[test]
fn one_lane_of_a_gang_updates_an_argument_with_no_combiner() {
    let mut direct = Vec::new();
    for (name, ptx) in reductions() {
        let ptx = ptx.replace("%ctaid.x;", "%ctaid.x;\n// fork 4;\n");
        let optimized = optimize(&[&ptx], &Options::new(HOPPER));
        let text = optimized.objects[0].as_ref().unwrap();
        if text.contains("call") {
            continue;
        }
        let mut random = Rng::with_seed(1);
        let mut values = |count| {
            (0..count)
                .flat_map(|_| exact_values(type_of(&name), &mut random))
                .collect()
        };
        let items = [values(1), values(7)];
        let original = Run {
            ptx: &ptx,
            kernel: &optimized.kernels[0],
            shape: [7, 1, 1],
            passes_values: false,
            settings: in_order(),
        };
        let rewritten = Run {
            ptx: text,
            ..original
        };
        assert_eq!(
            rewritten.on(&items).items[0],
            original.on(&items).items[0],
            "{name}"
        );
        direct.push(name);
    }
    let is_direct = |name: &str| direct.iter().any(|it| it == name);
    assert_eq!(
        ["add_f64", "max_s32", "add_f32", "mul_u64"].map(is_direct),
        [true, true, false, false],
        "{direct:?}"
    );
}
