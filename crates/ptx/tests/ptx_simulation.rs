//! Runs PTX before and after the optimiser on a simulated GPU, and compares what it leaves in memory.

mod ptx_support {
    pub mod arithmetic;
    pub mod kernels;
    pub mod machine;
    pub mod random;
}

use acc_ptx::ir::Module;
use acc_ptx::{KernelFacts, Options, Packing, embedded, optimize, text};
use ptx_support::kernels::{HOPPER, kernel, reductions};
use ptx_support::machine::{Launch, Machine, Schedule};
use ptx_support::random::Random;

/// Where tests put the bytes of a kernel's second parameter.
const SECOND_PARAMETER: u64 = 0x8000;

fn parsed(objects: &[&str]) -> Vec<Module> {
    objects
        .iter()
        .map(|each| text::parse(each).unwrap())
        .collect()
}

/// Sixteen bytes of numbers whose sums and products come out the same in any order.
fn exact_values(of: &str, random: &mut Random) -> [u64; 2] {
    let pack = |[low, high]: [f32; 2]| u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32;
    let real = |random: &mut Random| random.pick(&[1.0, -1.0, 1.0, -1.0, 2.0, 0.5, -0.25, 4.0]);
    let unit =
        |random: &mut Random| random.pick(&[[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]);
    match of {
        "f32" => [(); 2].map(|()| pack([real(random), real(random)])),
        "f64" => [(); 2].map(|()| f64::from(real(random)).to_bits()),
        "c32" => [(); 2].map(|()| pack(unit(random))),
        "c64" => unit(random).map(|part| f64::from(part).to_bits()),
        "boolean" => [(); 2].map(|()| random.word() & 0x0101_0101_0101_0101),
        // Odd in every width, so that a product does not soon become zero.
        _ => [(); 2].map(|()| random.word() | 0x0101_0101_0101_0101),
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

/// Concurrent launches of the kernel `k`, each with its own accumulator and the given values.
struct Trial {
    launches: u64,
    gangs: u64,
    lanes: u64,
}

impl Trial {
    /// The accumulators at the end, and the number of atomic instructions.
    fn run(
        &self,
        ptx: &str,
        schedule: Schedule,
        mut value: impl FnMut() -> [u64; 2],
    ) -> (Vec<u64>, u64) {
        let objects = parsed(&[ptx]);
        let mut machine = Machine::new(&objects);
        let launch = |index| Launch {
            kernel: "k",
            argument: index << 24,
            values: index << 24,
            gangs: self.gangs,
            workers: 1,
            lanes: self.lanes,
        };
        let launches: Vec<_> = (1..=self.launches).map(launch).collect();
        for Launch { argument, .. } in &launches {
            *machine.word(*argument) = argument + 16;
            *machine.word(argument + 8) = argument + 32;
            for item in 1..2 + self.gangs * self.lanes {
                let [low, high] = value();
                *machine.word(argument + 16 * item) = low;
                *machine.word(argument + 16 * item + 8) = high;
            }
        }
        machine.run(&launches, schedule);
        assert!(machine.is_at_rest());
        let words = launches
            .iter()
            .flat_map(|each| [each.argument + 16, each.argument + 24]);
        (
            words.map(|address| *machine.word(address)).collect(),
            machine.atomics,
        )
    }

    /// Checks the optimised kernel against the original, and returns its number of atomic instructions.
    fn compare(
        &self,
        name: &str,
        ptx: &str,
        compute_capability: u32,
        schedule: Schedule,
        value: impl Fn(&mut Random) -> [u64; 2],
    ) -> u64 {
        let run = |ptx, order| {
            let mut random = Random(schedule.seed);
            let (words, atomics) = self.run(ptx, order, || value(&mut random));
            (
                words
                    .into_iter()
                    .map(|word| without_signed_zeros(type_of(name), word))
                    .collect::<Vec<_>>(),
                atomics,
            )
        };
        let optimized = optimize(&[ptx], &Options::new(compute_capability))
            .objects
            .remove(0)
            .expect(name);
        let (found, atomics) = run(&optimized, schedule);
        assert_eq!(
            found,
            run(ptx, Schedule::SERIAL).0,
            "{name} under {schedule:?}"
        );
        atomics
    }
}

#[test]
fn concurrent_launches_agree_with_the_original_in_any_order() {
    for (seed, (name, ptx)) in (0..).step_by(3).zip(reductions()) {
        for (seed, resident_gangs, longest_turn) in
            [(seed, 48, 1), (seed + 1, 30, 12), (seed + 2, 3, 40)]
        {
            let schedule = Schedule {
                seed,
                resident_gangs,
                longest_turn,
            };
            let trial = Trial {
                launches: 2,
                gangs: 24,
                lanes: 1,
            };
            trial.compare(&name, &ptx, HOPPER, schedule, |random| {
                exact_values(type_of(&name), random)
            });
        }
    }
}

#[test]
fn lanes_that_come_together_are_each_counted_once() {
    for (seed, (name, ptx)) in (0..).zip(reductions()) {
        let schedule = Schedule {
            seed,
            resident_gangs: 1,
            longest_turn: 100,
        };
        let trial = Trial {
            launches: 1,
            gangs: 1,
            lanes: 40,
        };
        trial.compare(&name, &ptx, HOPPER, schedule, |random| {
            exact_values(type_of(&name), random)
        });
    }
}

fn named(name: &str) -> String {
    reductions()
        .into_iter()
        .find(|(each, _)| each == name)
        .unwrap()
        .1
}

#[test]
fn accumulators_that_share_a_gate_or_a_cell_stay_apart() {
    let schedule = Schedule {
        seed: 7,
        resident_gangs: 1200,
        longest_turn: 6,
    };
    let trial = Trial {
        launches: 300,
        gangs: 4,
        lanes: 1,
    };
    trial.compare("add_u16", &named("add_u16"), HOPPER, schedule, |random| {
        exact_values("u16", random)
    });
}

#[test]
fn contention_costs_a_few_atomics_for_each_gang() {
    for (name, gangs) in [("mul_u32", 100), ("mul_u32", 1000), ("add_u16", 1000)] {
        let schedule = Schedule {
            seed: 1,
            resident_gangs: 1000,
            longest_turn: 2,
        };
        let trial = Trial {
            launches: 1,
            gangs,
            lanes: 1,
        };
        let atomics = trial.compare(name, &named(name), HOPPER, schedule, |random| {
            exact_values("u32", random)
        });
        assert!(
            atomics < 25 * gangs,
            "{atomics} atomics for {gangs} gangs of {name}"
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
        let schedule = Schedule {
            seed,
            resident_gangs: 4,
            longest_turn: 3,
        };
        // Few enough that sums near the smallest normal number stay exact.
        let trial = Trial {
            launches: 3,
            gangs: if values[0] == 0x0080_0000 { 1 } else { 6 },
            lanes: 1,
        };
        trial.compare(name, &named(name), HOPPER, schedule, |random| {
            [random.pick(values), 0]
        });
    }
}

#[test]
fn a_gpu_without_atomics_on_doubles_still_sums_them() {
    let schedule = Schedule {
        seed: 3,
        resident_gangs: 20,
        longest_turn: 2,
    };
    let trial = Trial {
        launches: 1,
        gangs: 20,
        lanes: 1,
    };
    let maxwell = 52;
    trial.compare("add_f64", &named("add_f64"), maxwell, schedule, |random| {
        exact_values("f64", random)
    });
}

/// Fills a kernel's second parameter, as the runtime does. If `moves_items`, those go there too.
fn fill_parameter(machine: &mut Machine, kernel: &KernelFacts, argument: u64, moves_items: bool) {
    for offset in (0..8 * kernel.addresses as u64).step_by(8) {
        *machine.word(SECOND_PARAMETER + offset) = *machine.word(argument + offset);
    }
    for item in kernel
        .by_value
        .iter()
        .filter(|item| moves_items && !item.is_behind)
    {
        let address = std::mem::take(machine.word(SECOND_PARAMETER + 8 * item.slot as u64));
        for byte in 0..item.bytes as u64 {
            let value = *machine.word((address + byte) & !7) >> (byte % 8 * 8) & 0xff;
            let to = SECOND_PARAMETER + item.offset as u64 + byte;
            let (word, shift) = (machine.word(to & !7), to % 8 * 8);
            *word = *word & !(0xff << shift) | value << shift;
        }
    }
}

#[test]
fn an_item_reads_the_same_by_value_as_by_address() {
    let ptx = kernel(
        "setp.eq.u32 %q, %lane, 1; mov.u64 %a, 3; ld.s8 %b, [%p+1]; @%q ld.u32 %a, [%p+12];
         st.u64 [%data], %a; st.u64 [%data+8], %b;",
    );
    let optimized = optimize(&[&ptx], &Options::new(HOPPER));
    let (text, facts) = (optimized.objects[0].clone().unwrap(), &optimized.kernels[0]);
    for (ptx, by_value) in [(&ptx, false), (&text, false), (&text, true)] {
        let objects = parsed(&[ptx]);
        let mut machine = Machine::new(&objects);
        for (address, word) in [
            (0x100, 0x200),
            (0x108, 0x300),
            (0x200, 0xfe00),
            (0x208, 9 << 32),
        ] {
            *machine.word(address) = word;
        }
        fill_parameter(&mut machine, facts, 0x100, by_value);
        let launch = Launch {
            kernel: "k",
            argument: 0x100,
            values: SECOND_PARAMETER,
            gangs: 1,
            workers: 1,
            lanes: 2,
        };
        machine.run(&[launch], Schedule::SERIAL);
        let results = [0x300, 0x308, 0x310, 0x318].map(|at| machine.word(at).cast_signed());
        assert_eq!(results, [3, -2, 9, -2], "{by_value}");
    }
}

/// The same gangs, with this many in a block if the kernel takes them so.
fn packed<'a>(launch: Launch<'a>, kernel: &KernelFacts, together: u64) -> Launch<'a> {
    let gangs = launch.gangs / together;
    match kernel.packing {
        Packing::Blocks => launch,
        Packing::Warps => Launch {
            gangs,
            workers: together,
            ..launch
        },
        Packing::Threads => Launch {
            gangs,
            lanes: together,
            ..launch
        },
    }
}

/// Every slot has an array of small whole numbers, which most kernels of `loops.c` read as doubles.
fn after_loop(
    objects: &[Module],
    launch: Launch,
    kernel: &KernelFacts,
    schedule: Schedule,
) -> Vec<u64> {
    let (mut machine, mut random) = (Machine::new(objects), Random(1));
    let words = || (1..=4).flat_map(|slot| (0..600).map(move |index| (slot << 20) + 8 * index));
    (0..4).for_each(|slot| *machine.word(launch.argument + 8 * slot) = (slot + 1) << 20);
    words().for_each(|address| *machine.word(address) = (random.below(9) as f64 - 2.0).to_bits());
    fill_parameter(
        &mut machine,
        kernel,
        launch.argument,
        schedule.seed % 2 == 1,
    );
    machine.run(&[launch], schedule);
    words().map(|address| *machine.word(address)).collect()
}

#[test]
fn loops_agree_with_their_originals_in_any_order() {
    for original in [include_str!("loops/O0.ptx"), include_str!("loops/O2.ptx")] {
        let options = Options {
            shapes: embedded::likely_shapes(&[original]),
            ..Options::new(HOPPER)
        };
        let optimized = optimize(&[original], &options);
        let (before, after) = (
            parsed(&[original]),
            parsed(&[optimized.objects[0].as_ref().unwrap()]),
        );
        for kernel in optimized
            .kernels
            .iter()
            .filter(|each| !each.name.starts_with("maths") && !each.name.starts_with("racing"))
        {
            let workers = if options.shapes[&kernel.name].workers == 1 {
                1
            } else {
                3
            };
            let gangs = if kernel.name.starts_with("serial") {
                1
            } else {
                6
            };
            let launch = Launch {
                kernel: &kernel.name,
                argument: 0x100,
                values: SECOND_PARAMETER,
                gangs,
                workers,
                lanes: 32,
            };
            let expected = after_loop(&before, launch, kernel, Schedule::SERIAL);
            let idle = Launch { gangs: 0, ..launch };
            assert!(
                expected != after_loop(&before, idle, kernel, Schedule::SERIAL),
                "{}",
                kernel.name
            );
            for (seed, longest_turn) in [(1, 1), (2, 40), (3, 4000)] {
                let schedule = Schedule {
                    seed,
                    resident_gangs: 4,
                    longest_turn,
                };
                let found = after_loop(
                    &after,
                    packed(launch, kernel, seed.min(gangs)),
                    kernel,
                    schedule,
                );
                assert!(found == expected, "{} under {schedule:?}", kernel.name);
            }
        }
    }
}

#[test]
fn workers_read_their_callers_frame_before_a_routine_overwrites_it() {
    let original = include_str!("loops/O2.ptx");
    let is_right = |skipped: &[&str]| {
        let skipped = skipped.iter().map(|&each| each.to_owned()).collect();
        let optimized = optimize(
            &[original],
            &Options {
                skipped,
                ..Options::new(HOPPER)
            },
        );
        let kernel = optimized
            .kernels
            .iter()
            .find(|each| each.name.starts_with("racing"))
            .unwrap();
        let launch = Launch {
            kernel: &kernel.name,
            argument: 0x100,
            values: SECOND_PARAMETER,
            gangs: 1,
            workers: 3,
            lanes: 32,
        };
        let objects = parsed(&[optimized.objects[0].as_ref().unwrap()]);
        let before = after_loop(
            &objects,
            Launch { gangs: 0, ..launch },
            kernel,
            Schedule::SERIAL,
        );
        (0..8).all(|seed| {
            let after = after_loop(
                &objects,
                launch,
                kernel,
                Schedule {
                    seed: 2 * seed,
                    ..Schedule::SERIAL
                },
            );
            let has_grown =
                |&at: &usize| f64::from_bits(after[at]) == f64::from_bits(before[at]) + 5.0;
            (0..after.len()).filter(has_grown).count() == 200
        })
    };
    assert_eq!([is_right(&[]), is_right(&["call_barrier"])], [true, false]);
}

/// The host's library is within an ulp too. `c_tests/optimizer/maths.c` measures against exact values.
#[test]
fn inlined_maths_agrees_with_the_hosts() {
    let exact = |x: f64| {
        let narrow = x as f32;
        let (sine, cosine) = (x * 1e22).sin_cos();
        let floats = [narrow.exp(), narrow.tanh()].map(f64::from);
        [
            x.exp(),
            (x + 2.5).ln(),
            x.powf(3.0),
            sine,
            cosine,
            x.max(0.5),
            floats[0],
            floats[1],
        ]
    };
    for original in [include_str!("loops/O0.ptx"), include_str!("loops/O2.ptx")] {
        let optimized = optimize(&[original], &Options::new(HOPPER));
        let kernel = optimized
            .kernels
            .iter()
            .find(|each| each.name.starts_with("maths"))
            .unwrap();
        let launch = Launch {
            kernel: &kernel.name,
            argument: 0x100,
            values: SECOND_PARAMETER,
            gangs: 2,
            workers: 1,
            lanes: 32,
        };
        let objects = parsed(&[optimized.objects[0].as_ref().unwrap()]);
        let words = after_loop(&objects, launch, kernel, Schedule::SERIAL);
        for row in words[..9 * 60].chunks(9) {
            for (column, expected) in exact(f64::from_bits(row[0])).into_iter().enumerate() {
                let (found, epsilon) = (
                    f64::from_bits(row[1 + column]),
                    if column < 6 { 5e-16 } else { 3e-7 },
                );
                assert!(
                    (found - expected).abs() <= epsilon * expected.abs(),
                    "{column}: {found}, {expected}"
                );
            }
        }
    }
}

/// The workers and lanes of a kernel from `c_tests/optimizer/matrix.c`, and its type.
fn matrix_kernel(name: &str) -> Option<(u64, u64, &str)> {
    let (shape, of) = name.split_once('$')?.0.rsplit_once('_')?;
    let is_type = of == "boolean" || of[1..].parse::<u32>().is_ok();
    is_type.then_some(match shape {
        "workers" => (8, 32, of),
        "long_vectors" => (1, 128, of),
        "workers_and_long_vectors" => (3, 64, of),
        _ if shape != "gangs" && of.ends_with("128") => (3, 32, of),
        _ => (1, 32, of),
    })
}

#[test]
#[ignore = "needs a build of the reduction test in PTX_PROGRAM; `make optimizer-test` runs it"]
fn the_kernels_of_gcc_agree_with_their_originals() {
    const ELEMENTS: u64 = 150;
    const SLOTS: u64 = 12;
    let program = std::fs::read(std::env::var_os("PTX_PROGRAM").expect("PTX_PROGRAM")).unwrap();
    let originals = embedded::objects(&program);
    let mut options = Options {
        shapes: embedded::likely_shapes(&originals),
        ..Options::new(HOPPER)
    };
    for (name, shape) in &mut options.shapes {
        if let Some((workers, lanes, _)) = matrix_kernel(name) {
            (shape.workers, shape.vector_length) = (workers as u32, lanes as u32);
        }
    }
    let optimized = optimize(&originals, &options);
    let rewritten = [&[optimized.objects[0].as_deref().unwrap()], &originals[1..]].concat();

    let objects = [parsed(&originals), parsed(&rewritten)];
    let mut machines = [Machine::new(&objects[0]), Machine::new(&objects[1])];
    let mut compared = 0;
    for (seed, kernel) in (0..).zip(&optimized.kernels) {
        let Some((workers, lanes, of)) = matrix_kernel(&kernel.name) else {
            continue;
        };
        let length_slot = kernel.gang_loops.scalars().next().expect(&kernel.name).slot as u64;
        let gangs = if workers * lanes == 32 { 9 } else { 2 };
        let launch = Launch {
            kernel: &kernel.name,
            argument: 0x100,
            values: SECOND_PARAMETER,
            gangs,
            workers,
            lanes,
        };
        let schedules = [
            Schedule::SERIAL,
            Schedule {
                seed,
                resident_gangs: 7,
                longest_turn: 30,
            },
        ];
        let results = machines.iter_mut().zip(schedules).zip([false, true]).map(
            |((machine, schedule), is_rewritten)| {
                // Every argument but the length gets room for the whole array.
                let mut random = Random(seed);
                for slot in 0..SLOTS {
                    *machine.word(launch.argument + 8 * slot) = (slot + 1) << 20;
                    for (index, word) in
                        (0..).zip((0..9 * ELEMENTS).flat_map(|_| exact_values(of, &mut random)))
                    {
                        *machine.word(((slot + 1) << 20) + 8 * index) = word;
                    }
                }
                *machine.word((length_slot + 1) << 20) = ELEMENTS;
                fill_parameter(machine, kernel, launch.argument, is_rewritten);
                let launch = if is_rewritten {
                    packed(launch, kernel, 3)
                } else {
                    launch
                };
                let starts = |machine: &mut Machine| {
                    let words = (1..=SLOTS).flat_map(|slot| [slot << 20, (slot << 20) + 8]);
                    words
                        .map(|address| without_signed_zeros(of, *machine.word(address)))
                        .collect::<Vec<_>>()
                };
                let before = starts(machine);
                machine.run(&[launch], schedule);
                assert!(machine.is_at_rest());
                (starts(machine) != before, starts(machine))
            },
        );
        let [original, found] = &results.collect::<Vec<_>>()[..] else {
            unreachable!()
        };
        assert_eq!(found, original, "{}", kernel.name);
        compared += u32::from(original.0);
    }
    assert!(
        compared > 120,
        "only {compared} kernels changed an accumulator"
    );
}
