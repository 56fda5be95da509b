//! Writes the manual pages and shell completions that `make install` puts under `share`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_complete::Shell;

/// Where each shell looks for completions, under `share`.
const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "acc-rs"),
    (Shell::Zsh, "zsh/site-functions", "_acc-rs"),
    (Shell::Fish, "fish/vendor_completions.d", "acc-rs.fish"),
];

#[derive(Args)]
pub struct Options {
    /// The `share` folder of an installation
    share: PathBuf,
}

/// The script that completes the subcommands which are not hidden.
fn completions(whole: &Command, shell: Shell) -> Result<String> {
    // clap_complete's script for bash loses its way in a command whose name has a hyphen.
    const STAND_IN: &str = "accrs";

    let public = whole.get_subcommands().filter(|sub| !sub.is_hide_set());
    let mut interface = Command::new(STAND_IN)
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(public.cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut interface, STAND_IN, &mut script);
    Ok(String::from_utf8(script)?.replace(STAND_IN, "acc-rs"))
}

fn write_under(share: &Path, interface: &Command) -> Result<()> {
    let folder = |relative| {
        let path = share.join(relative);
        fs::create_dir_all(&path).map(|()| path)
    };
    clap_mangen::generate_to(interface.clone(), folder("man/man1")?)?;
    for (shell, relative, name) in COMPLETIONS {
        fs::write(folder(relative)?.join(name), completions(interface, shell)?)?;
    }
    Ok(())
}

pub fn write(Options { share }: &Options, interface: &Command) -> Result<ExitCode> {
    write_under(share, interface)
        .with_context(|| format!("cannot write under {}", share.display()))?;
    Ok(ExitCode::SUCCESS)
}
