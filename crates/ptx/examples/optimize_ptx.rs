//! Runs the load-time optimiser on the PTX inside a program, and prints what became of each kernel.
//!
//! `optimize_ptx PROGRAM [FOLDER [PASS]...]` also writes each object there, as `N.ptx` and
//! `N.optimized.ptx`. It leaves out the passes that are named.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use acc_ptx::{Options, Shape, embedded, optimize};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let program = fs::read(
        arguments
            .next()
            .ok_or("usage: optimize_ptx PROGRAM [FOLDER [PASS]...]")?,
    )?;
    let folder = arguments.next().map(PathBuf::from);
    let objects = embedded::objects(&program);
    let options = Options {
        shapes: embedded::likely_shapes(&objects),
        skipped: arguments.collect(),
        ..Options::new(90)
    };
    let start = Instant::now();
    let optimized = optimize(&objects, &options);
    eprintln!("The optimiser took {:.3?}.", start.elapsed());
    for kernel in &optimized.kernels {
        let gangs = |scalar| {
            let with_work = kernel
                .gang_loops
                .demand(
                    Shape {
                        workers: 8,
                        vector_length: 32,
                    },
                    |_| scalar,
                )
                .with_work;
            with_work.map_or("any".to_owned(), |count| count.to_string())
        };
        let slots: Vec<_> = kernel.by_value.iter().map(|item| item.slot).collect();
        println!(
            "{} rewritten={} serialises={} gangs={} gangs_if_scalars_are_1000={} starts_slowly={} packing={:?} by_value={slots:?}",
            kernel.name,
            kernel.rewritten_reductions,
            kernel.serialises,
            gangs(None),
            gangs(Some(1000)),
            kernel.starts_slowly,
            kernel.packing,
        );
    }
    optimized
        .remarks
        .iter()
        .for_each(|remark| eprintln!("{remark}"));
    if let Some(folder) = &folder {
        for (index, (object, text)) in objects.iter().zip(optimized.objects).enumerate() {
            fs::write(folder.join(format!("{index}.ptx")), object)?;
            if let Some(text) = text {
                fs::write(folder.join(format!("{index}.optimized.ptx")), text)?;
            }
        }
    }
    Ok(())
}
