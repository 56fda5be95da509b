//! The manual tells the truth: its commands work, its links lead somewhere, and old promises hold.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use regex_lite::Regex;

use crate::support::{Project, finish, prefix};

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// Runs a page's commands in the project's folder, with the installation on the `PATH`.
fn follow(project: &Project, page: &Path) -> Command {
    let inherited = env::var_os("PATH").unwrap();
    let path = iter::once(prefix().join("bin")).chain(env::split_paths(&inherited));
    let mut command = project.command(repository().join("packaging/tests/follow-page"));
    command
        .arg(page)
        .env("PATH", env::join_paths(path).unwrap());
    command.env("PREFIX", prefix()).env("SOURCE", repository());
    // Under `make test`, a page's own `make` would take the outer one's options.
    command.env_remove("MAKEFLAGS").env_remove("MAKELEVEL");
    command
}

#[test]
fn the_worked_port_goes_as_its_page_says() {
    let page = repository().join("docs/worked-port.md");
    finish(&mut follow(&Project::new(), &page)).is_clean();
}

#[test]
fn what_the_first_release_promised_still_works() {
    let project = Project::new();
    let data = repository().join("crates/cli/tests/cli/release_0_1/.");
    finish(project.command("cp").arg("-R").arg(&data).arg(".")).succeeds();
    finish(&mut follow(&project, &data.join("commands.md"))).is_clean();
}

#[test]
fn a_page_that_is_wrong_is_caught() {
    let project = Project::new();
    for (block, complaint) in [
        ("$ echo one\ntwo\n", "The page shows"),
        ("$ true\n$ false\n$ true\n", "$ false\nIt failed"),
        ("", "has no commands"),
    ] {
        let page = project.write("page.md", &format!("```console\n{block}```\n"));
        let outcome = finish(&mut follow(&project, &page));
        outcome.exits(1).reports(complaint);
    }
}

fn pages() -> Vec<PathBuf> {
    let folders = [".", "docs", "docs/contributing"];
    let entries = (folders.iter()).flat_map(|name| fs::read_dir(repository().join(name)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|its| its == "md"))
        .collect()
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

/// Whether a page has the heading that a link names after its `#`.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_kept = |c: char| c.is_alphanumeric() || " -_".contains(c);
    (prose(page).lines())
        .filter_map(|line| line.strip_prefix('#'))
        .map(|title| title.replace(|c| !is_kept(c), "").to_lowercase())
        .any(|title| title.trim().replace(' ', "-") == anchor)
}

/// Fails with each match of `pattern` in the pages whose first group `exists` rejects.
fn assert_all_exist(pattern: &str, exists: impl Fn(&Path, &str) -> bool) {
    let pattern = Regex::new(pattern).unwrap();
    let (mut found, mut missing) = (0, Vec::new());
    for page in pages() {
        for each in pattern.captures_iter(&prose(&page)) {
            found += 1;
            if !exists(&page, &each[1]) {
                missing.push(format!("{}: {}", page.display(), &each[1]));
            }
        }
    }
    assert!(found > 0 && missing.is_empty(), "{missing:#?}");
}

#[test]
fn links_lead_somewhere() {
    assert_all_exist(r"\]\(([^):]+)\)", |page, link| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = match file {
            "" => page.to_owned(),
            _ => page.with_file_name(file),
        };
        target.exists() && (anchor.is_empty() || has_heading(&target, anchor))
    });
}

#[test]
fn named_files_exist() {
    let folders = "bench|c_tests|crates|docs|examples|fortran_tests|include|kernels|packaging|scripts|src|tests";
    assert_all_exist(&format!("`((?:{folders})/[\\w./-]+)`"), |_, file| {
        repository().join(file).exists() || prefix().join(file).exists()
    });
}
