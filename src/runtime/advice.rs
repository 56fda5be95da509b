//! What an error adds so that it can be acted on: the state that explains it, and what to do.

use super::{Device, dump, registry};
use crate::address::{HostRange, POINTER_SIZE};
use crate::error::Error;
use crate::host::pages;
use crate::host::symbols::Libraries;
use crate::ids::DeviceKind;
use crate::image::Dialect;
use crate::observe::variable_name;

/// The mappings that an error lists at most.
const MOST_LISTED: usize = 12;

/// The lines that follow an error's message. No lock may be held.
pub fn advice(error: &Error, device: Option<&Device>) -> Vec<String> {
    let lines = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
    match (error, device) {
        (&Error::NotPresent(host), Some(device)) => not_present(device, host),
        (
            &(Error::PartlyPresent(host) | Error::AlreadyPresent(host) | Error::InUse(host)),
            Some(device),
        ) => overlap(error, device, host),
        (Error::OutOfMemory(_), Some(device)) => {
            let mut lines = dump(device, MOST_LISTED);
            lines.push(
                "Release data that is no longer needed, map smaller sections, or use more devices."
                    .to_owned(),
            );
            lines
        }
        (Error::KernelFailed(_), Some(device)) => failed_kernel(device),
        (&Error::UnknownUpdate(host), _) => {
            let name = variable_name(host.start()).unwrap_or_else(|| "it".to_owned());
            vec![
                format!("Both the host and the device may have changed {name}."),
                "Copy it with acc_update_device or acc_update_self, or build with acc-rs cc or acc-rs fc.".to_owned(),
            ]
        }
        (Error::SplitStructure(_), _) => lines(&[
            "Map the whole structure, or all the members that are needed in one directive.",
        ]),
        (Error::NoKernel, _) => lines(&[
            if registry::any_registered() {
                "Other code in the program has some, so this file or library was built without."
            } else {
                "The program has none at all, or this is a constructor that runs before it is registered."
            },
            "Compile and link with -fopenacc -foffload=nvptx-none, or set ACC_DEVICE_TYPE=host to run on the CPU.",
        ]),
        (Error::NoDeviceOfType { .. }, _) => lines(&[
            "Set ACC_DEVICE_TYPE=host to run on the CPU, or ACC_RS_EMULATE=1 to emulate a GPU.",
        ]),
        (Error::NoSuchDevice { .. }, _) => lines(&[
            "Check the number against acc_get_num_devices, ACC_DEVICE_NUM and CUDA_VISIBLE_DEVICES.",
        ]),
        (Error::OpenMpApart(_), _) => lines(&[
            "Build the OpenMP code without that feature, or run the program without acc-rs.",
        ]),
        (Error::ForeignCompiler, _) => {
            lines(&["Run it without acc-rs, or rebuild its source with GCC."])
        }
        (Error::DeviceMemoryMapped { .. }, _) => {
            lines(&["Call acc_unmap_data on that host data first."])
        }
        (Error::ReadOnly(_), _) => lines(&[
            "Pass a variable in place of the constant, or use copyin if the device's values are not wanted.",
        ]),
        (Error::ForeignStream, _) => lines(&["Choose the device first, then create the stream."]),
        (Error::CapturedScalar(_), _) => lines(&[
            "Keep it on the device with a data construct around the capture and the replays, or make it private.",
        ]),
        (Error::CapturedStride, _) => {
            lines(&["Make it firstprivate, or read it inside the region's loop."])
        }
        (Error::NotContiguous, _) => {
            lines(&["Pass the whole array, or a section that leaves no gaps."])
        }
        (Error::TooManyWorkers { .. }, _) => lines(&[
            "Lower num_workers or vector_length. GOMP_OPENACC_DIM sets only the workers that no clause fixes.",
        ]),
        (Error::TooManyLanes(_), _) => lines(&["Give the region vector_length(32)."]),
        (Error::WideReduction(_), _) => lines(&[
            "Build with acc-rs cc or acc-rs fc, or give the loop gang or worker without vector.",
        ]),
        (Error::LimitRefused { .. }, _) => lines(&[
            "Lower ACC_RS_STACKSIZE or ACC_RS_HEAPSIZE. The heap is fixed once a kernel has used it.",
        ]),
        (Error::DriverGone, _) => {
            lines(&["Its data is lost: copy results back before the program ends."])
        }
        (Error::DownloadLost(_), _) => lines(&[
            "Wait for its queue with acc_wait before cudaDeviceReset, or before the program ends.",
        ]),
        (Error::BrokenDriver(_), _) => lines(&[
            "Check the node with nvidia-smi. To run on the CPU all the same, set ACC_DEVICE_TYPE=host.",
        ]),
        (Error::ContextLost, _) => {
            lines(&["Call acc_shutdown before cudaDeviceReset, or after it to start afresh."])
        }
        (Error::Forked, _) => lines(&[
            "Fork before the first OpenACC or CUDA call, or use the host device in the child.",
        ]),
        _ => Vec::new(),
    }
}

fn not_present(device: &Device, host: HostRange) -> Vec<String> {
    let nearest: Vec<_> = device
        .read_table()
        .neighbours(host.start())
        .cloned()
        .collect();
    let mut lines: Vec<_> = variable_name(host.start())
        .map(|name| format!("The data is the variable {name}."))
        .into_iter()
        .collect();
    if nearest.is_empty() {
        lines.push(format!("Nothing is present on {}.", device.id));
    }
    lines.extend(nearest.iter().map(|mapping| format!("Nearest: {mapping}")));
    let is_pointer_to_present = host.len() == POINTER_SIZE
        && pages::are_mapped(host.start(), POINTER_SIZE)
        && device
            .read_table()
            .at_or_ending_at(host.read_pointer())
            .is_some();
    lines.push(if is_pointer_to_present {
        "It is a pointer to data that is present. Name that data with its length, as in present(p[0:n])."
    } else {
        "Put it on this device first, with a data construct or enter data."
    }.to_owned());
    lines
}

fn overlap(error: &Error, device: &Device, host: HostRange) -> Vec<String> {
    let found = device.read_table().overlapping(host).cloned();
    let mut lines: Vec<_> = found
        .iter()
        .map(|mapping| format!("It overlaps {mapping}"))
        .collect();
    if matches!(error, Error::PartlyPresent(_)) {
        lines
            .push("Map the whole range the first time, or release the earlier mapping.".to_owned());
        let is_fortran = || Libraries::EVERYWHERE.find(c"_gfortran_set_args").is_some();
        if found.is_some_and(|mapping| mapping.host.start() < host.start()) && is_fortran() {
            lines.push(
                "If this is a Fortran section with gaps, such as a(2:5, :), GCC has made it too long. \
                 Name whole columns, or build with acc-rs fc."
                    .to_owned(),
            );
        }
    }
    lines
}

fn failed_kernel(device: &Device) -> Vec<String> {
    let suspects = device.queues.suspects();
    let heading = if suspects.len() == 1 {
        "The kernel is"
    } else {
        "It may be"
    };
    let function = |region| {
        let of_openacc = device.images.function(region, Dialect::OpenAcc);
        (of_openacc.or_else(|_| device.images.function(region, Dialect::OpenMp))).ok()
    };
    let name = |region| function(region).map_or(String::new(), |it| it.name().to_owned());
    let listed = suspects.iter().take(MOST_LISTED);
    let mut lines: Vec<_> = listed
        .map(|&(region, place)| format!("{heading} {}, at {place}", name(region)))
        .collect();
    match suspects.len() {
        0 => lines.push(
            "No OpenACC kernel was running, so it is one that the program launched through CUDA."
                .to_owned(),
        ),
        1 => {}
        _ => lines.push("Set ACC_RS_SYNCHRONOUS=1 to find which.".to_owned()),
    }
    let mut functions = suspects.iter().filter_map(|&(region, _)| function(region));
    if functions.any(|it| it.kernel().is_ok_and(|kernel| kernel.facts.checks_steps)) {
        lines.push(
            "If a loop's step is in the thousands, give the region a small num_gangs: \
             the kernel stops where step times threads would overflow the loop's type."
                .to_owned(),
        );
    }
    if device.id.kind != DeviceKind::Simulated {
        lines.extend([
            "Look for a missing data clause, a pointer that is not attached, an index out of bounds, or a call to abort or stop.",
            "If device code has automatic arrays or allocates, raise ACC_RS_HEAPSIZE.",
            "ACC_RS_SIMULATE=1 runs the same code on the CPU, and names the line.",
        ].map(str::to_owned));
    }
    lines
}
