//! An installation of what cargo has just built, and small programs to try it on.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use acc_rs::config::Config;

/// Prints where its one region ran. Only a device with memory of its own leaves `copied` at 0.
pub const REGION: &str = r#"
    #include <openacc.h>
    #include <stdio.h>
    int main(void) {
        int copied[1] = {0};
        #pragma acc parallel copyin(copied)
        copied[0] = 1;
        acc_device_t type = acc_get_device_type();
        printf("%s %d of %d\n", copied[0] ? "host" : "device", acc_get_device_num(type),
               acc_get_num_devices(type));
    }"#;

/// What plain GCC needs to build for NVIDIA GPUs.
pub const OFFLOAD: &str =
    "-fopenacc -foffload=nvptx-none -fcf-protection=none -fno-stack-protector -no-pie";

/// Has the mark of a program from NVIDIA's compilers, and says what was preloaded.
pub const NVIDIAS: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    void __pgi_uacc_enter(void) {}
    int main(void) { puts(getenv("LD_PRELOAD") ? "preloaded" : "untouched"); }"#;

/// A test's own folder. It is left behind, for a look after a failure.
pub struct Project {
    pub folder: PathBuf,
}

impl Project {
    /// An empty project, named after the running test.
    pub fn new() -> Self {
        let name = std::thread::current().name().unwrap().replace("::", "-");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(&folder).unwrap();
        Self { folder }
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn write_script(&self, name: &str, body: &str) -> PathBuf {
        // Written by a child: a file that one of our threads holds open cannot be run by another.
        let text = self.write(&format!("{name}.text"), &format!("#!/bin/sh\n{body}\n"));
        let path = self.folder.join(name);
        finish(Command::new("cp").args([&text, &path])).succeeds();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// `program`, to run in the project's folder with none of the caller's settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        for name in Config::variable_names() {
            command.env_remove(name);
        }
        command.env_remove("LD_LIBRARY_PATH");
        command.env_remove("LD_PRELOAD");
        command.env_remove("CUDA_HOME");
        command.env("CUDA_VISIBLE_DEVICES", "");
        command
    }

    /// The installed command, with the blank-separated `arguments`.
    pub fn acc_rs(&self, arguments: &str) -> Command {
        let mut command = self.command(prefix().join("bin/acc-rs"));
        command.args(arguments.split_whitespace());
        command
    }

    /// Runs `./a.out` on emulated devices.
    pub fn run_emulated(&self, devices: u32) -> Outcome {
        let mut program = self.command(self.folder.join("a.out"));
        finish(program.env("ACC_RS_EMULATE", devices.to_string()))
    }

    /// Whether this machine has the library where GCC looks by itself.
    pub fn gcc_finds(&self, library: &str) -> bool {
        let found = finish(
            self.command("gcc")
                .arg(format!("-print-file-name={library}")),
        );
        found.stdout.contains('/')
    }

    /// Builds `./a.out` from C `source` with plain GCC.
    pub fn gcc(&self, source: &str, flags: &str) {
        self.write("main.c", source);
        finish(
            self.command("gcc")
                .arg("main.c")
                .args(flags.split_whitespace()),
        )
        .succeeds();
    }
}

pub fn lay_out(prefix: &Path) -> Command {
    let library = std::env::current_exe()
        .unwrap()
        .with_file_name("libacc_rs.so");
    let mut command = Command::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../packaging/lay-out"
    ));
    command.args([&library, Path::new(env!("CARGO_BIN_EXE_acc-rs")), prefix]);
    command
}

/// The installation that the tests share.
pub fn prefix() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
        let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("prefix");
        fs::remove_dir_all(&prefix).ok();
        finish(&mut lay_out(&prefix)).succeeds();
        prefix
    });
    &PREFIX
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub status: std::process::ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn finish(command: &mut Command) -> Outcome {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    Outcome {
        status,
        stdout: text(stdout),
        stderr: text(stderr),
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status.code(), Some(status), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        self.exits(0)
    }

    /// It succeeded, and wrote nothing to standard error.
    #[track_caller]
    pub fn is_clean(&self) -> &Self {
        assert_eq!(self.succeeds().stderr, "");
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn reports(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }
}
