//! Hands this process over to another program.

use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// A program that did not start.
#[derive(Debug, thiserror::Error)]
#[error("cannot run {}", program.display())]
pub struct LaunchError {
    program: PathBuf,
    source: io::Error,
}

impl LaunchError {
    pub fn new(command: &Command, source: io::Error) -> Self {
        Self {
            program: command.get_program().into(),
            source,
        }
    }

    /// The status that a shell gives for the same failure.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self.source.kind() {
            ErrorKind::NotFound => 127,
            _ => 126,
        })
    }
}

/// Replaces this process with `command`, and returns only if that fails.
pub fn replace_with(mut command: Command) -> LaunchError {
    let source = command.exec();
    LaunchError::new(&command, source)
}

/// The file that a shell would run for `program`, or `program` itself if there is none.
pub fn locate(program: &Path) -> PathBuf {
    which::which(program).unwrap_or_else(|_| program.to_owned())
}
