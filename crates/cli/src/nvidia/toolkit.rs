//! Finds the CUDA toolkit's headers and libraries, in each of the layouts that they are shipped in.

use std::env::{self, consts::ARCH};
use std::fs;
use std::path::{Path, PathBuf};

/// The variables that may name the toolkit. The first that is set does.
const VARIABLES: [&str; 5] = [
    "NVHPC_CUDA_HOME",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDAToolkit_ROOT",
];

/// The folders that have the toolkit's `include` and `lib`.
pub struct Toolkit {
    roots: Vec<PathBuf>,
}

impl Toolkit {
    pub fn find() -> Self {
        let home = home();
        // NVIDIA's HPC SDK has cuda/12.4, and beside it math_libs/12.4 and comm_libs/12.4/nccl.
        let beside = |folder: &str, inner: &str| {
            let home = home.as_deref()?;
            Some(match home.ends_with("cuda") {
                true => home.with_file_name(folder).join(inner),
                false => home
                    .parent()?
                    .with_file_name(folder)
                    .join(home.file_name()?)
                    .join(inner),
            })
        };
        let target = if ARCH == "aarch64" { "sbsa" } else { ARCH };
        // Conda's own `lib` is left out: it may hold another libgfortran or libstdc++.
        let for_target = home
            .as_ref()
            .map(|home| home.join(format!("targets/{target}-linux")));
        let roots = [
            for_target.filter(|root| root.is_dir()).or(home.clone()),
            beside("math_libs", ""),
            beside("comm_libs", "nccl"),
        ];
        Self {
            roots: roots.into_iter().flatten().collect(),
        }
    }

    fn folders(&self, names: &[&str]) -> impl Iterator<Item = PathBuf> {
        let paths = names
            .iter()
            .flat_map(|name| self.roots.iter().map(move |root| root.join(name)));
        paths.filter(|path| path.is_dir())
    }

    pub fn header_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folders(&["include", "include/nvtx3"])
    }

    /// Those with stubs, which serve for linking only, come last.
    pub fn library_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folders(&["lib64", "lib", "lib64/stubs", "lib/stubs"])
    }
}

fn home() -> Option<PathBuf> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let around_nvcc = || {
        Some(
            which::which("nvcc")
                .ok()?
                .canonicalize()
                .ok()?
                .parent()?
                .parent()?
                .to_owned(),
        )
    };
    let has_runtime = |home: &PathBuf| {
        home.join("include/cuda_runtime.h").is_file() || home.join("targets").is_dir()
    };
    VARIABLES.into_iter().find_map(variable).or_else(|| {
        let guesses = [
            variable("NVHPC_ROOT").map(|sdk| sdk.join("cuda")),
            // A toolkit in /usr is where GCC looks anyway.
            around_nvcc().filter(|home| home != Path::new("/usr")),
            variable("CONDA_PREFIX"),
            Some("/usr/local/cuda".into()),
            Some("/opt/cuda".into()),
        ];
        guesses.into_iter().flatten().find(has_runtime)
    })
}

/// The library `name` in `folder`. Python's packages have it only under a versioned name.
pub fn library_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let plain = folder.join(format!("lib{name}.so"));
    if plain.is_file() {
        return Some(plain);
    }
    let versioned = format!("lib{name}.so.");
    (fs::read_dir(folder).ok()?.flatten())
        .filter(|entry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(versioned.as_bytes())
        })
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .max()
}
