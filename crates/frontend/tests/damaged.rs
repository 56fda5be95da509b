//! The fuzzer's check, on seeded random bytes.

#[path = "../../../tests/fuzz/checks/source.rs"]
mod source;

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

#[test]
fn any_source_is_rewritten_passed_on_or_refused_with_a_reason() {
    const CASES: u32 = 2000;
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::with_cases(CASES)
    };
    let rewritten = Cell::new(0);
    let outcome =
        TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..100), |bytes| {
            rewritten.update(|count| count + u32::from(source::check(&bytes) == Ok(true)));
            Ok(())
        });
    outcome.unwrap();
    assert!(rewritten.get() >= CASES / 10, "{rewritten:?} of {CASES}");
}
