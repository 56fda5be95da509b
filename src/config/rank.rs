//! The process's rank as its launcher tells it.

use super::environment::{ConfigError, Environment, Setting};
use super::value;

/// Each launcher's variables for the rank in the job and on the node.
///
/// Resource managers come last: `mpirun` starts one task of theirs on each node, and all of that
/// node's ranks inherit its numbers.
const LAUNCHERS: [(&str, &str); 7] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"), // Open MPI
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK"),   // MVAPICH2
    ("MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_LOCAL_RANK"),   // MVAPICH 3 and later
    ("PMI_RANK", "MPI_LOCALRANKID"),                        // Hydra: MPICH and Intel MPI
    ("PALS_RANKID", "PALS_LOCAL_RANKID"),                   // HPE Cray's mpiexec
    ("FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID"),               // Flux
    ("SLURM_PROCID", "SLURM_LOCALID"),                      // Slurm
];

#[derive(Default)]
pub(super) struct Ranks {
    pub(super) global: Option<u32>,
    pub(super) local: Option<u32>,
}

/// Each rank from the first launcher that gives it.
pub(super) fn read(env: &mut Environment<'_>) -> Result<Ranks, ConfigError> {
    let mut first = |names: [&'static str; LAUNCHERS.len()]| {
        names
            .into_iter()
            .find_map(|name| env.parse(Setting::ours(name), value::index).transpose())
            .transpose()
    };
    Ok(Ranks {
        global: first(LAUNCHERS.map(|(global, _)| global))?,
        local: first(LAUNCHERS.map(|(_, local)| local))?,
    })
}
