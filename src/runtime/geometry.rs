//! Chooses the dimensions of a launch that the program left open.

use acc_ptx::{Demand, PACKED_BLOCK, Packing, Shape};

use crate::backend::Kernel;
use crate::ids::Geometry;

const WARP: u32 = 32;
/// The most threads that any kernel can have in a block.
const LARGEST_BLOCK: u32 = 1024;
/// A worker wider than a warp needs a barrier of its own, and a gang has 16, one of them for itself.
const MOST_WIDE_WORKERS: u32 = 15;
/// GCC gives each gang an equal share of a loop, so many gangs balance better than just enough.
const GANGS_PER_PROCESSOR: u32 = 32;
/// Where few gangs fit at once they are large, and more rounds than this only add their start-up.
const MOST_WAVES: u32 = 4;
/// The threads of a gang with workers, where there is work for enough such gangs.
const THREADS_OF_SMALL_GANG: u32 = 256;
/// A thread takes several iterations only once that leaves this many rounds, so that the last matters little.
const FEWEST_WAVES: u32 = 8;
/// The most iterations for a lane and for a worker. More would part neighbours in memory for too long.
const MOST_ITERATIONS: [u32; 2] = [4, 16];
/// Where each gang has a cost, as of a reduction, a thread has this many iterations before gangs are added.
const ITERATIONS_THAT_REPAY_A_GANG: u32 = 32;
/// A thread that first reads this many scalars and descriptors takes as many iterations as a worker.
const ITEMS_OF_A_LONG_START: usize = 6;

fn first_given(choices: impl IntoIterator<Item = u32>) -> Option<u32> {
    choices.into_iter().find(|&choice| choice != 0)
}

/// The shape to launch with, or it and the most workers possible if it has more than that.
///
/// What the code was `compiled` for comes first, then what the construct `asked`, then the user's
/// `defaults`, then what suits the device and the `demand` of the loops, given a gang's shape.
pub fn choose(
    kernel: &Kernel,
    compiled: Geometry,
    asked: Geometry,
    defaults: Geometry,
    demand: impl Fn(Shape) -> Demand,
) -> Result<Geometry, (Geometry, u32)> {
    let given =
        |dimension: fn(Geometry) -> u32| first_given([compiled, asked, defaults].map(dimension));
    let vector_length = given(|it| it.vector_length).unwrap_or(WARP);
    let demand = |workers| {
        demand(Shape {
            workers,
            vector_length,
        })
    };
    let workers_within = |threads: u32| match threads / vector_length {
        workers if vector_length > WARP => workers.min(MOST_WIDE_WORKERS),
        workers => workers,
    };
    let (most_workers, gangs) = (workers_within(kernel.most_threads), given(|it| it.gangs));
    let workers = match given(|it| it.workers) {
        // Such code works with any number. The specification allows fewer where registers or barriers run out.
        Some(workers) if compiled.workers == 0 && workers <= LARGEST_BLOCK / vector_length => {
            workers.min(most_workers.max(1))
        }
        Some(workers) => workers,
        None => {
            let few = workers_within(THREADS_OF_SMALL_GANG)
                .min(most_workers)
                .max(1);
            let are_many = |gangs| gangs >= MOST_WAVES * kernel.processors;
            let has_work = || {
                kernel.facts.gang_loops.span_workers()
                    || demand(few).with_work.is_some_and(are_many)
            };
            if gangs.is_none() && has_work() {
                few
            } else {
                most_workers.max(1)
            }
        }
    };
    // The specification allows fewer gangs than are asked for, and more than these would race, or overflow a loop.
    let gangs = match compiled.gangs {
        0 if kernel.facts.needs_one_gang => Some(1),
        0 => gangs.map(|it| it.min(demand(workers).most_for_sure.unwrap_or(it))),
        _ => gangs,
    };
    let gangs = gangs.unwrap_or_else(|| {
        // The gangs that fit were counted for the largest that the kernel can have.
        let parts = if compiled.workers == 0 {
            most_workers / workers
        } else {
            1
        };
        open_gangs(
            kernel,
            kernel.gangs_per_processor * parts.max(1),
            workers,
            demand(workers),
        )
    });
    let geometry = Geometry {
        gangs,
        workers,
        vector_length,
    };
    if workers > most_workers {
        Err((geometry, most_workers))
    } else {
        Ok(geometry)
    }
}

/// The number of gangs, of which `at_once` fit on a multiprocessor.
fn open_gangs(kernel: &Kernel, at_once: u32, workers: u32, demand: Demand) -> u32 {
    /// The cost of GCC's own updates grows with the square of the gangs.
    const GANGS_THAT_TAKE_TURNS: u32 = 1024;
    let (facts, at_once) = (&kernel.facts, at_once.max(1));
    let waves = GANGS_PER_PROCESSOR.div_ceil(at_once).min(MOST_WAVES);
    let filling = waves * at_once * kernel.processors.max(1);
    let gangs = match demand.with_work {
        // In a short loop, the gangs with work would all be in a few warps.
        None if facts.packing == Packing::Threads => GANGS_PER_PROCESSOR * kernel.processors,
        None => filling,
        Some(gangs) if facts.rewritten_reductions > 0 || facts.starts_slowly => {
            let repaid = gangs / ITERATIONS_THAT_REPAY_A_GANG;
            // Each gang's update takes its turn at one address, which outweighs the last half of the warps.
            let fewest = match (facts.rewritten_reductions, facts.packing) {
                (1.., Packing::Warps) => {
                    filling.min(GANGS_PER_PROCESSOR * kernel.processors.max(1))
                }
                _ => filling,
            };
            gangs.min(repaid.clamp(fewest, MOST_WAVES * filling))
        }
        // Such a gang's iterations are consecutive, and only its neighbours' can share an access.
        Some(gangs) if facts.packing == Packing::Threads => gangs,
        Some(gangs) => {
            let tested = facts.by_value.iter().filter(|item| !item.is_required);
            let most = MOST_ITERATIONS
                [usize::from(workers > 1 || tested.count() >= ITEMS_OF_A_LONG_START)];
            gangs.div_ceil(
                (gangs / (FEWEST_WAVES * at_once * kernel.processors.max(1))).clamp(1, most),
            )
        }
    };
    let limits = [
        demand.most,
        facts.serialises.then_some(GANGS_THAT_TAKE_TURNS),
    ];
    let most = limits.into_iter().flatten().fold(i32::MAX as u32, u32::min);
    let step = gangs_per_block(kernel, gangs.min(most));
    gangs
        .min(most)
        .next_multiple_of(step)
        .min(most / step * step)
        .max(1)
}

/// Gangs share a block only when there are enough to keep every multiprocessor busy.
fn gangs_per_block(kernel: &Kernel, gangs: u32) -> u32 {
    let (most, blocks_per_processor) = match kernel.facts.packing {
        Packing::Blocks => return 1,
        Packing::Warps => (PACKED_BLOCK / WARP, GANGS_PER_PROCESSOR / 4),
        Packing::Threads => (PACKED_BLOCK, GANGS_PER_PROCESSOR / 2),
    };
    1 << (gangs / (blocks_per_processor * kernel.processors.max(1)))
        .clamp(1, most)
        .ilog2()
}

/// The blocks, rows and threads of a row with which the driver is to launch exactly these gangs.
pub fn in_blocks(kernel: &Kernel, geometry: Geometry) -> Geometry {
    let together =
        gangs_per_block(kernel, geometry.gangs).min(1 << geometry.gangs.trailing_zeros().min(31));
    let gangs = geometry.gangs / together;
    match kernel.facts.packing {
        Packing::Blocks => geometry,
        Packing::Warps => Geometry {
            gangs,
            workers: together,
            ..geometry
        },
        Packing::Threads => Geometry {
            gangs,
            vector_length: together,
            ..geometry
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: Geometry = shape(0, 0, 0);

    const fn shape(gangs: u32, workers: u32, vector_length: u32) -> Geometry {
        Geometry {
            gangs,
            workers,
            vector_length,
        }
    }

    fn kernel(gangs_per_processor: u32) -> Kernel {
        Kernel {
            most_threads: 1024,
            processors: 100,
            gangs_per_processor,
            ..Kernel::default()
        }
    }

    fn unknown(_: Shape) -> Demand {
        Demand::default()
    }

    fn work(gangs: u32) -> impl Fn(Shape) -> Demand {
        move |_| Demand {
            with_work: Some(gangs),
            ..Demand::default()
        }
    }

    fn packed(packing: Packing, gangs_per_processor: u32) -> Kernel {
        let mut kernel = kernel(gangs_per_processor);
        kernel.facts.packing = packing;
        kernel
    }

    fn gangs(kernel: &Kernel, demand: impl Fn(Shape) -> Demand) -> u32 {
        choose(kernel, shape(0, 1, 32), OPEN, OPEN, demand)
            .unwrap()
            .gangs
    }

    #[test]
    fn a_long_loop_gives_a_thread_few_iterations_unless_each_gang_has_a_cost() {
        let mut kernel = packed(Packing::Warps, 64);
        assert_eq!(
            [7, 30_001, 1 << 20].map(|all| gangs(&kernel, work(all))),
            [7, 30_004, 1 << 18]
        );
        kernel.facts.rewritten_reductions = 1;
        assert_eq!(
            [1 << 17, 1 << 19, 1 << 20].map(|all| gangs(&kernel, work(all))),
            [1 << 12, 1 << 14, 25_600]
        );
        kernel.facts.serialises = true;
        assert_eq!(gangs(&kernel, work(1 << 20)), 1024);
    }

    #[test]
    fn rounding_to_whole_blocks_never_overflows_the_loop() {
        let demand = |_| Demand {
            most: Some(3339),
            ..Demand::default()
        };
        assert_eq!(gangs(&packed(Packing::Warps, 64), demand), 3336);
    }

    #[test]
    fn blocks_hold_exactly_the_gangs_and_fill_only_when_there_are_many() {
        let blocks = |packing, gangs| in_blocks(&packed(packing, 64), shape(gangs, 1, 32));
        assert_eq!(
            [500, 8000, 8002].map(|it| blocks(Packing::Warps, it)),
            [shape(500, 1, 32), shape(2000, 4, 32), shape(4001, 2, 32)]
        );
        assert_eq!(
            [1, 1 << 20, 999_999].map(|it| blocks(Packing::Threads, it)),
            [shape(1, 1, 1), shape(1 << 13, 1, 128), shape(999_999, 1, 1)]
        );
    }

    #[test]
    fn gangs_have_few_workers_only_if_there_is_work_for_many() {
        let workers = |asked, all| {
            choose(
                &kernel(2),
                shape(0, 0, 32),
                shape(asked, 0, 0),
                OPEN,
                work(all),
            )
            .unwrap()
            .workers
        };
        assert_eq!(
            [workers(0, 5000), workers(0, 50), workers(50, 5000)],
            [8, 32, 32]
        );
    }

    #[test]
    fn a_kernel_gets_the_workers_that_it_has_registers_for() {
        let kernel = Kernel {
            most_threads: 640,
            ..kernel(1)
        };
        let workers = |compiled, asked| {
            let (compiled, asked) = (shape(4, compiled, 32), shape(0, asked, 0));
            let chosen = choose(&kernel, compiled, asked, OPEN, unknown);
            chosen.ok().map(|it| it.workers)
        };
        assert_eq!(
            [workers(0, 32), workers(0, 33), workers(32, 0)],
            [Some(20), None, None]
        );
    }

    #[test]
    fn open_gangs_fill_the_device_in_whole_waves() {
        assert_eq!(
            choose(&kernel(32), shape(0, 1, 32), OPEN, OPEN, unknown),
            Ok(shape(3200, 1, 32))
        );
        assert_eq!(
            choose(&kernel(20), shape(0, 1, 32), OPEN, OPEN, unknown),
            Ok(shape(4000, 1, 32))
        );
        assert_eq!(
            choose(&kernel(2), shape(0, 0, 32), OPEN, OPEN, unknown),
            Ok(shape(800, 32, 32))
        );
    }

    #[test]
    fn the_optimisers_limit_yields_to_the_program_and_the_user() {
        let gangs = |asked, defaults| {
            choose(
                &kernel(32),
                shape(0, 1, 32),
                shape(asked, 0, 0),
                shape(defaults, 0, 0),
                work(7),
            )
            .unwrap()
            .gangs
        };
        assert_eq!([gangs(0, 0), gangs(0, 50), gangs(90, 50)], [7, 50, 90]);
    }

    #[test]
    fn what_was_compiled_overrides_what_is_asked() {
        assert_eq!(
            choose(&kernel(2), shape(1, 4, 32), shape(9, 9, 9), OPEN, unknown),
            Ok(shape(1, 4, 32))
        );
    }

    #[test]
    fn the_users_vector_length_serves_only_code_that_works_with_any() {
        let vector_length = |compiled| {
            let chosen = choose(
                &kernel(2),
                shape(1, 1, compiled),
                OPEN,
                shape(0, 0, 128),
                unknown,
            );
            chosen.unwrap().vector_length
        };
        assert_eq!([vector_length(0), vector_length(32)], [128, 32]);
    }

    #[test]
    fn wide_workers_are_bounded_by_barriers() {
        assert_eq!(
            choose(&kernel(2), shape(1, 0, 64), OPEN, OPEN, unknown),
            Ok(shape(1, 15, 64))
        );
        assert_eq!(
            choose(&kernel(2), shape(1, 0, 64), shape(0, 16, 0), OPEN, unknown),
            Ok(shape(1, 15, 64))
        );
    }
}
