//! `acc-rs doctor`.

use crate::support::{NVIDIAS, OFFLOAD, Outcome, Project, REGION, finish, prefix};

fn examine(source: &str, flags: &str) -> Outcome {
    let project = Project::new();
    project.gcc(source, flags);
    finish(&mut project.acc_rs("doctor a.out"))
}

/// Flags that link the library, even where nothing needs it, after those in `first`.
fn linking_after(first: &str) -> String {
    let folder = prefix().join("lib");
    format!(
        "{OFFLOAD} -Wl,--no-as-needed {first} -L{} -lacc_rs",
        folder.display()
    )
}

fn rpath() -> String {
    format!("-Wl,-rpath,{}/lib", prefix().display())
}

#[test]
fn a_well_built_program_needs_no_change() {
    examine(REGION, &linking_after(&format!("-g {}", rpath())))
        .is_clean()
        .prints("built by      GCC ")
        .prints("GPU code      1 kernel for sm_")
        .prints("runtime       acc-rs (")
        .prints("line numbers  yes")
        .prints("Nothing to change");
}

#[test]
fn a_stripped_program_on_libgomp_is_told_to_preload() {
    examine(REGION, &format!("{OFFLOAD} -s"))
        .exits(1)
        .prints("1 kernel")
        .prints("libgomp (")
        .prints("no: with -g")
        .prints("acc-rs is not linked. Start it with `acc-rs run`");
}

#[test]
fn the_wrong_link_order_is_found() {
    examine(REGION, &linking_after(&format!("-lgomp {}", rpath())))
        .exits(1)
        .prints("linked after libgomp");
}

#[test]
fn a_library_that_the_loader_cannot_find_is_named() {
    examine(REGION, &linking_after(""))
        .exits(1)
        .prints("libacc_rs.so.0 cannot be found");
}

#[test]
fn regions_with_no_gpu_code_are_found() {
    examine(REGION, "-fopenacc -foffload=disable")
        .exits(1)
        .prints("none in a.out")
        .prints("cannot run on a GPU");
}

#[test]
fn ignored_directives_are_found() {
    examine("int main(void) {\n#pragma acc parallel\n{}\n}", "")
        .exits(1)
        .prints("without -fopenacc");
}

#[test]
fn a_static_runtime_is_found() {
    examine(REGION, "-fopenacc -foffload=disable -static")
        .exits(1)
        .prints("libgomp, linked statically");
}

#[test]
fn nvidias_compilers_are_recognised() {
    examine(NVIDIAS, "")
        .exits(1)
        .prints("NVIDIA's compilers")
        .prints("Rebuild it from source");
}

#[test]
fn kernels_are_found_in_libraries_and_nothing_is_run() {
    let project = Project::new();
    let constructor = r#"__attribute__((constructor)) void mark(void) { fopen("ran", "w"); }"#;
    project.write(
        "solver.c",
        &format!("{}{constructor}", REGION.replace("main", "solve")),
    );
    finish(&mut project.acc_rs("cc -w -shared -fPIC solver.c -o libsolver.so")).is_clean();
    project.gcc(
        "int solve(void); int main(void) { solve(); }",
        "-L. -lsolver -Wl,-rpath,$ORIGIN",
    );
    finish(&mut project.acc_rs("doctor ./a.out"))
        .is_clean()
        .prints("in libsolver.so");
    assert!(!project.folder.join("ran").exists());
}

#[test]
fn what_is_no_program_gets_a_clear_error() {
    let project = Project::new();
    project.gcc(REGION, "-c");
    project.write("empty", "");
    project.write("cut", "\x7fELF\x02\x01\x01");
    for (file, cause) in [
        ("main.c", "not an ELF program"),
        ("empty", "not an ELF program"),
        ("cut", "not an ELF program"),
        ("main.o", "object file"),
        (".", "not a file"),
        ("absent", "No such file"),
    ] {
        finish(&mut project.acc_rs(&format!("doctor {file}")))
            .exits(1)
            .reports(&format!("acc-rs: error: cannot examine {file}"))
            .reports(cause);
    }
}

#[test]
fn kernels_that_leave_gangs_or_lanes_idle_are_named() {
    let source = "int a[999];
        int main(int count, char **words) {
        #pragma acc parallel loop seq
            for (int i = 1; i < count; i++) a[i] += a[i / 2];
        #pragma acc parallel loop vector
            for (int i = 0; i < count; i++) a[i]++;
        #pragma acc parallel loop gang
            for (int i = 0; i < count; i++) a[i]++;
        #pragma acc parallel loop
            for (int i = 0; i < count; i++) a[i]++;
        #pragma acc serial
            a[0]++;
        }";
    let outcome = examine(source, &format!("{OFFLOAD} -g -O2"));
    let lines = outcome
        .stdout
        .lines()
        .filter(|line| line.contains("_omp_fn"));
    let words = Vec::from_iter(lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    assert_eq!(words.len(), 3, "{words:?}");
    for (line, start) in words.iter().zip([
        "one gang, one lane main$_omp_fn$0 (",
        "one gang main$_omp_fn$1 (",
        "one lane main$_omp_fn$2 (",
    ]) {
        assert!(line.starts_with(start) && line.contains(".c:"), "{line}");
    }
}
