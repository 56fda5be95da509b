//! Starts GCC where handing the process over will not do.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command, ExitCode, Stdio};

use anyhow::{Context, Result};

use crate::launch::LaunchError;

/// Longer command lines go in a response file, as they most likely came.
const MOST_BYTES: usize = 96 << 10;

/// Gives `command` the `words`. The file that is returned must stay open while it runs.
pub fn add_arguments(command: &mut Command, words: &[&OsString]) -> Result<Option<File>> {
    if words.iter().map(|word| word.len() + 1).sum::<usize>() <= MOST_BYTES {
        command.args(words);
        return Ok(None);
    }
    let mut text = Vec::new();
    for word in words {
        text.extend(
            word.as_encoded_bytes()
                .iter()
                .flat_map(|&byte| [b'\\', byte]),
        );
        text.push(b'\n');
    }
    let file = tempfile::tempfile().and_then(|mut file| file.write_all(&text).map(|()| file));
    let file = file.context("cannot write a response file")?;
    command.arg(format!("@/proc/{}/fd/{}", process::id(), file.as_raw_fd()));
    Ok(Some(file))
}

/// Runs `command`, and returns its status with what it wrote to standard error, which is passed on.
pub fn run_and_overhear(mut command: Command) -> Result<(ExitCode, String)> {
    if io::stderr().is_terminal() {
        command.arg("-fdiagnostics-color=always");
    }
    let spawned = command.stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|source| LaunchError::new(&command, source))?;
    let mut messages = String::new();
    for line in BufReader::new(child.stderr.take().expect("it is piped")).split(b'\n') {
        let line = [&line?[..], b"\n"].concat();
        io::stderr().write_all(&line).ok();
        messages.push_str(&String::from_utf8_lossy(&line));
    }
    let status = child.wait()?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok((ExitCode::from(code.unwrap_or(1) as u8), messages))
}
