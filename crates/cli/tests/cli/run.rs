//! `acc-rs run`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::{NVIDIAS, OFFLOAD, Project, REGION, finish, prefix};

#[test]
fn options_choose_the_device_of_a_program_that_plain_gcc_built() {
    let project = Project::new();
    project.gcc(REGION, OFFLOAD);
    for (options, place) in [
        ("", "host 0 of 1"),
        ("--emulate 3", "device 0 of 3"),
        ("--emulate 3 --device 2", "device 2 of 3"),
        ("--emulate=3 --device=NVIDIA:1", "device 1 of 3"),
        ("--emulate 3 --device host", "host 0 of 1"),
        ("--emulate 3 --bind shared", "device 1 of 3"),
        ("--emulate 3 --bind exclusive", "host 0 of 1"),
    ] {
        let mut command = project.acc_rs(&format!("run {options} ./a.out"));
        finish(command.env("SLURM_LOCALID", "4"))
            .is_clean()
            .prints(place);
    }
}

#[test]
fn options_switch_on_the_reports() {
    let project = Project::new();
    project.gcc(REGION, OFFLOAD);
    finish(&mut project.acc_rs("run --emulate 1 --profile --trace run.json ./a.out"))
        .succeeds()
        .reports("ran on emulated device 0");
    let trace = fs::read_to_string(project.folder.join("run.json")).unwrap();
    assert!(trace.contains("main"), "{trace}");

    finish(&mut project.acc_rs("run --check --synchronous --notify waits env"))
        .prints("ACC_RS_CHECK=1\n")
        .prints("ACC_RS_SYNCHRONOUS=1\n")
        .prints("ACC_RS_NOTIFY=waits\n");
}

#[test]
fn arguments_pass_through_whatever_they_look_like() {
    let project = Project::new();
    let mut command = project.acc_rs("run printf [%s] --profile --help -- -x");
    command.args([
        OsStr::new(""),
        OsStr::new("a b"),
        OsStr::from_bytes(b"\xff"),
    ]);
    let output = command.output().unwrap();
    assert_eq!(output.stdout, b"[--profile][--help][--][-x][][a b][\xff]");
}

#[test]
fn the_process_becomes_the_program() {
    let project = Project::new();
    let shell = |script| {
        let mut command = project.acc_rs("run sh -c");
        command.arg(script);
        command
    };
    finish(&mut shell("exit 42")).exits(42);
    for (script, signal) in [
        ("kill -TERM $$", libc::SIGTERM),
        ("kill -PIPE $$", libc::SIGPIPE),
    ] {
        assert_eq!(finish(&mut shell(script)).status.signal(), Some(signal));
    }
    let child = shell("echo $$").stdout(Stdio::piped()).spawn().unwrap();
    let id = format!("{}\n", child.id());
    assert_eq!(child.wait_with_output().unwrap().stdout, id.as_bytes());
}

#[test]
fn a_program_that_cannot_start_gives_the_shells_status() {
    let project = Project::new();
    project.write("notes", "");
    finish(&mut project.acc_rs("run ./absent"))
        .exits(127)
        .reports("cannot run ./absent");
    finish(&mut project.acc_rs("run ./notes"))
        .exits(126)
        .reports("Permission denied");
}

#[test]
fn a_bad_setting_is_refused_before_the_program_starts() {
    let project = Project::new();
    let refused = finish(&mut project.acc_rs("run --emulate 1000 echo started"));
    refused
        .exits(1)
        .reports("acc-rs: error: --emulate takes a whole number from 0 to 64");
    assert_eq!(refused.stdout, "");
    finish(&mut project.acc_rs("run --device gpu1 true"))
        .exits(1)
        .reports("--device takes nvidia, host, a number or nvidia:NUMBER");
    finish(project.acc_rs("run true").env("PGI_ACC_BUFFERSIZE", "big"))
        .exits(1)
        .reports("PGI_ACC_BUFFERSIZE=\"big\"");
    finish(
        project
            .acc_rs("run --emulate 1 true")
            .env("ACC_RS_EMULATE", "big"),
    )
    .is_clean();
}

#[test]
fn the_library_goes_after_the_users_preloads_and_before_libgomp() {
    let project = Project::new();
    let ours = prefix().join("lib/libacc_rs.so.0");
    let expected = format!("libm.so.6:{}:libgomp.so.1\n", ours.display());
    for inherited in ["libm.so.6 libgomp.so.1", expected.trim_end()] {
        let mut command = project.acc_rs("run printenv LD_PRELOAD");
        assert_eq!(
            finish(command.env("LD_PRELOAD", inherited)).stdout,
            expected
        );
    }
}

#[test]
fn a_program_from_nvidias_compilers_runs_untouched_with_one_warning() {
    let project = Project::new();
    project.gcc(NVIDIAS, "");
    let outcome = finish(&mut project.acc_rs("run --profile ./a.out"));
    outcome
        .succeeds()
        .prints("untouched")
        .reports("acc-rs: warning: ")
        .reports("NVIDIA's compilers");
    assert_eq!(outcome.stderr.lines().count(), 1);
}

#[test]
fn a_static_runtime_is_not_passed_over_in_silence() {
    let project = Project::new();
    project.gcc(REGION, "-fopenacc -foffload=disable -static -s");
    finish(&mut project.acc_rs("run --emulate 1 ./a.out"))
        .succeeds()
        .prints("host")
        .reports("linked into it statically");
}
