//! libFuzzer's way into `checks/clauses.rs`.

#![no_main]

#[path = "../checks/clauses.rs"]
mod clauses;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = clauses::check(bytes);
});
