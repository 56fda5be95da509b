//! The report and the rewritten text of each file in `files`.

mod support;

use std::path::Path;

use acc_frontend::{Language, Options, Outcome, rewrite};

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

#[test]
fn the_passes_can_be_stopped_at_a_stage() {
    let source = "void f(float *restrict a) {\n#pragma acc kernels present(a[0:99])\nfor (int i = 0; i < 99; i++) a[i] = 0;\n}\n";
    let directives = |last_pass: Option<&str>| {
        let options = Options {
            last_pass: last_pass.map(str::to_owned),
            ..Options::new(Language::C)
        };
        let Outcome::Rewritten(text) = rewrite(source.as_bytes(), &options).outcome else {
            panic!("it was not rewritten");
        };
        let text = String::from_utf8(text).unwrap();
        ["kernels", "gang", "parallel"].map(|word| text.contains(word))
    };
    assert_eq!(directives(Some("schedule")), [true, true, false]);
    assert_eq!(directives(None), [false, true, true]);
}
