//! Chooses the dimensions of a launch that the program left open.

use crate::backend::Kernel;
use crate::ids::Geometry;

const WARP: u32 = 32;
/// A worker wider than a warp needs a barrier of its own, and a gang has 16, one of them for itself.
const MOST_WIDE_WORKERS: u32 = 15;
/// GCC gives each gang an equal share of a loop, so many gangs balance better than just enough.
const GANGS_PER_PROCESSOR: u32 = 32;
/// Where few gangs fit at once they are large, and more rounds than this only add their start-up.
const MOST_WAVES: u32 = 4;

fn first_given(choices: impl IntoIterator<Item = u32>) -> u32 {
    choices.into_iter().find(|&choice| choice != 0).unwrap_or(1)
}

/// The shape to launch with, or it and the most workers possible if it has more than that.
///
/// What the code was `compiled` for comes first, then what the construct `asked`, then the
/// user's `defaults`, then what fills the device, up to the `useful_gangs` of this launch.
pub fn choose(
    kernel: &Kernel,
    compiled: Geometry,
    asked: Geometry,
    defaults: Geometry,
    useful_gangs: Option<u32>,
) -> Result<Geometry, (Geometry, u32)> {
    let vector_length = first_given([
        compiled.vector_length,
        asked.vector_length,
        defaults.vector_length,
        WARP,
    ]);
    let barriers = if vector_length > WARP {
        MOST_WIDE_WORKERS
    } else {
        u32::MAX
    };
    let most_workers = (kernel.most_threads / vector_length).min(barriers);
    let wave = kernel.gangs_per_processor.max(1);
    let waves = GANGS_PER_PROCESSOR.div_ceil(wave).min(MOST_WAVES);
    let filling = (waves * wave * kernel.processors).min(useful_gangs.unwrap_or(u32::MAX));
    let geometry = Geometry {
        gangs: first_given([compiled.gangs, asked.gangs, defaults.gangs, filling]),
        workers: first_given([
            compiled.workers,
            asked.workers,
            defaults.workers,
            most_workers,
        ]),
        vector_length,
    };
    if geometry.workers > most_workers {
        Err((geometry, most_workers))
    } else {
        Ok(geometry)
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

    #[test]
    fn open_gangs_fill_the_device_in_whole_waves() {
        assert_eq!(
            choose(&kernel(32), shape(0, 1, 32), OPEN, OPEN, None),
            Ok(shape(3200, 1, 32))
        );
        assert_eq!(
            choose(&kernel(20), shape(0, 1, 32), OPEN, OPEN, None),
            Ok(shape(4000, 1, 32))
        );
        assert_eq!(
            choose(&kernel(2), shape(0, 0, 32), OPEN, OPEN, None),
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
                Some(7),
            )
            .unwrap()
            .gangs
        };
        assert_eq!([gangs(0, 0), gangs(0, 50), gangs(90, 50)], [7, 50, 90]);
    }

    #[test]
    fn what_was_compiled_overrides_what_is_asked() {
        assert_eq!(
            choose(&kernel(2), shape(1, 4, 32), shape(9, 9, 9), OPEN, None),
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
                None,
            );
            chosen.unwrap().vector_length
        };
        assert_eq!([vector_length(0), vector_length(32)], [128, 32]);
    }

    #[test]
    fn wide_workers_are_bounded_by_barriers() {
        assert_eq!(
            choose(&kernel(2), shape(1, 0, 64), OPEN, OPEN, None),
            Ok(shape(1, 15, 64))
        );
        assert_eq!(
            choose(&kernel(2), shape(1, 0, 64), shape(0, 16, 0), OPEN, None),
            Err((shape(1, 16, 64), 15))
        );
    }
}
