//! Finds the other installed files from the command's own place, so that the tree can be moved.
//!
//! `packaging/lay-out` puts them there.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The tree that holds the running command.
pub struct Installation {
    command_folder: PathBuf,
}

impl Installation {
    pub fn of_this_command() -> Result<Self> {
        let mut command_folder = env::current_exe().context("cannot find this command's file")?;
        command_folder.pop();
        Ok(Self { command_folder })
    }

    fn prefix(&self) -> &Path {
        self.command_folder.parent().unwrap_or(Path::new("/"))
    }

    /// The installed library, or the one beside the command in cargo's output.
    pub fn library(&self) -> Result<PathBuf> {
        let built = self.command_folder.join("libacc_rs.so");
        if built.is_file() {
            return Ok(built);
        }
        self.part("lib/libacc_rs.so.0")
    }

    /// A file or folder, by its path under the prefix.
    pub fn part(&self, relative: &str) -> Result<PathBuf> {
        let path = self.prefix().join(relative);
        ensure!(
            path.exists(),
            "{} is missing\n\
             This needs an installed tree: run `make install PREFIX=DIR`, then DIR/bin/acc-rs.",
            path.display()
        );
        Ok(path)
    }
}
