//! The installed files that no build uses. `packaging/tests` tries those that one does.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use acc_rs::config::Config;

use crate::support::{Project, finish, lay_out, prefix};

#[test]
fn the_manual_describes_the_options() {
    let page = |name| fs::read_to_string(prefix().join("share/man/man1").join(name)).unwrap();
    assert!(page("acc-rs.1").contains("doctor"));
    assert!(page("acc-rs-run.1").contains("emulate"));
    assert!(page("acc-rs-cc.1").contains("foffload"));
}

#[test]
fn bash_completes_subcommands_and_options() {
    let project = Project::new();
    let complete = |words: &str| {
        let script = r#"source "$0"; COMP_WORDS=(acc-rs "$@"); COMP_CWORD=$#
            _acc-rs acc-rs "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
        let file = prefix().join("share/bash-completion/completions/acc-rs");
        let mut bash = project.command("bash");
        finish(bash.args(["-c", script]).arg(file).args(words.split(' '))).stdout
    };
    assert_eq!(complete("do"), "doctor\n");
    assert_eq!(complete("run --em"), "--emulate\n");
    assert_eq!(complete("man"), "\n");
}

#[test]
fn installing_again_replaces_the_library_and_keeps_linked_folders() {
    let project = Project::new();
    let prefix = project.folder.join("prefix");
    project.write("prefix/lib64/other", "");
    symlink("lib64", prefix.join("lib")).unwrap();
    let library = prefix.join("lib64/libacc_rs.so");

    finish(&mut lay_out(&prefix)).is_clean();
    let in_use = fs::File::open(&library).unwrap();
    finish(&mut lay_out(&prefix)).is_clean();
    assert_ne!(
        in_use.metadata().unwrap().ino(),
        library.metadata().unwrap().ino()
    );
    assert!(prefix.join("lib").is_symlink());
}

#[test]
fn the_reference_lists_every_variable() {
    let reference = include_str!("../../../../docs/environment.md");
    for name in Config::variable_names() {
        let prefixes = ["NVCOMPILER_ACC_", "NV_ACC_", "PGI_ACC_"];
        let listed = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
        assert!(
            reference.contains(&format!("`{}`", listed.unwrap_or(&name))),
            "{name}"
        );
    }
}
