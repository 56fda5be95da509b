//! Runs the load-time optimiser on the PTX inside a program, and prints what became of each kernel.
//!
//! `optimize_ptx PROGRAM [FOLDER]` also writes each object there, as `N.ptx` and `N.optimized.ptx`.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use acc_ptx::{Target, optimize};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    let program = fs::read(
        arguments
            .next()
            .ok_or("usage: optimize_ptx PROGRAM [FOLDER]")?,
    )?;
    let folder = arguments.next();
    // GCC embeds each object as a C string.
    let strings = program
        .split(|byte| *byte == 0)
        .filter_map(|bytes| str::from_utf8(bytes).ok());
    for (index, object) in strings
        .filter(|text| text.starts_with("// BEGIN PREAMBLE"))
        .enumerate()
    {
        let optimized = optimize(
            object,
            Target {
                compute_capability: 90,
            },
        );
        for kernel in &optimized.kernels {
            let gangs =
                |count: Option<u32>| count.map_or("any".to_owned(), |count| count.to_string());
            let slots: Vec<_> = kernel.by_value.iter().map(|item| item.slot).collect();
            println!(
                "{} rewritten={} serialises={} gangs={} gangs_if_scalars_are_1000={} by_value={slots:?}",
                kernel.name,
                kernel.rewritten_reductions,
                kernel.serialises,
                gangs(kernel.useful_gangs),
                gangs(kernel.useful_gangs_given(|_| Some(1000))),
            );
        }
        if let Some(folder) = &folder {
            fs::write(folder.join(format!("{index}.ptx")), object)?;
            if let Some(text) = optimized.text {
                fs::write(folder.join(format!("{index}.optimized.ptx")), text)?;
            }
        }
    }
    Ok(())
}
