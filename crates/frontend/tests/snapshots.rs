//! The report and the rewritten text of each file in `files`.

mod support;

use std::path::Path;

use acc_frontend::{Outcome, rewrite};

#[test]
fn each_file_is_rewritten_as_its_snapshot_shows() {
    let inputs = support::inputs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"));
    assert!(!inputs.is_empty());
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path("files");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for input in inputs {
        let done = rewrite(input.text.as_bytes(), &input.options);
        let Outcome::Rewritten(text) = done.outcome else {
            panic!("{} was not rewritten: {done:?}", input.name);
        };
        let all = String::from_utf8([done.diagnostics, done.report, text].concat()).unwrap();
        let is_shown = |line: &&str| !line.starts_with("# ") && !line.trim().is_empty();
        let shown: Vec<_> = all.lines().map(str::trim_end).filter(is_shown).collect();
        settings.bind(|| insta::assert_snapshot!(input.name, shown.join("\n")));
    }
}
