//! The fuzzers' checks on seeded random bytes, and sizes that must be refused.

#[path = "fuzz/checks/clauses.rs"]
mod clauses;
#[path = "fuzz/checks/directives.rs"]
mod directives;
#[path = "fuzz/checks/environment.rs"]
mod environment;
#[path = "fuzz/checks/ptx.rs"]
mod ptx;

use std::cell::Cell;

use acc_rs::abi::gcc::clauses::{DirectiveKind, Items};
use acc_rs::error::Error;
use acc_rs::runtime::clause::PerClause;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// Runs a check, which must get past the first refusal in at least one case in fifty.
fn on_random_bytes(cases: u32, check: fn(&[u8]) -> arbitrary::Result<bool>) {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::with_cases(cases)
    };
    let accepted = Cell::new(0);
    let bytes = prop::collection::vec(any::<u8>(), 0..400);
    let outcome = TestRunner::new(config).run(&bytes, |bytes| {
        accepted.update(|count| count + u32::from(check(&bytes) == Ok(true)));
        Ok(())
    });
    outcome.unwrap();
    assert!(accepted.get() >= cases / 50, "{accepted:?} of {cases}");
}

#[test]
fn any_items_are_decoded_truly_or_refused() {
    on_random_bytes(5000, clauses::check);
}

#[test]
fn any_directives_keep_to_their_own_data() {
    on_random_bytes(2000, directives::check);
}

#[test]
fn any_environment_is_read_within_limits_or_refused() {
    on_random_bytes(3000, environment::check);
}

#[test]
fn any_ptx_keeps_its_kernels() {
    on_random_bytes(500, ptx::check);
}

#[test]
fn a_size_that_no_object_can_have_is_refused_as_it_is_decoded() {
    const COPY_KINDS: [u16; 4] = [0x00, 0x01, 0x83, 0x0c];
    let negative = (-8isize).cast_unsigned();
    for (address, size) in [(4096, negative), (4096, 1 << 63), (negative, 9)] {
        for kind in COPY_KINDS {
            let (addresses, sizes, kinds) =
                ([std::ptr::without_provenance_mut(address)], [size], [kind]);
            // SAFETY: the clause is only decoded, which reads none of its data.
            let items = unsafe { Items::new(&addresses, &sizes, &kinds) };
            let decoded = items.decode(DirectiveKind::Mapping, &mut PerClause::new());
            assert!(
                matches!(decoded, Err(Error::ImpossibleSize { .. })),
                "{items:x?}"
            );
        }
    }
}
