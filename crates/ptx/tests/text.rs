//! Reading and writing PTX.

use acc_ptx::text::{parse, print};
use acc_ptx::verify;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FORMS: &str = include_str!("text/forms.ptx");

#[test]
fn every_form_is_read_and_written() {
    let printed = print(&parse(FORMS).unwrap());
    insta::assert_snapshot!(printed);
    assert_eq!(parse(&printed).unwrap().functions.len(), 2);
}

#[test]
fn a_body_that_is_not_understood_is_kept_with_the_reason() {
    let module = parse(FORMS).unwrap();
    let [kept] = &module.unparsed[..] else {
        panic!("{:?}", module.unparsed);
    };
    assert_eq!(module.name(kept.symbol), "strange");
    assert_eq!(kept.reason, "`wgmma.fence.sync.aligned` is not known");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_gives_an_error_or_sound_ir(at in 0..FORMS.len(), cut in 0..12usize, added in "[ -~]{0,2}") {
        let damaged = [&FORMS[..at], &added, &FORMS[FORMS.len().min(at + cut)..]].concat();
        if let Ok(module) = parse(&damaged) {
            for function in &module.functions {
                prop_assert_eq!(verify::function(&module, function), Ok(()));
            }
            prop_assert!(print(&module).starts_with(".version"));
        }
    }
}
