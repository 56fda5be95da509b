//! libFuzzer's way into `checks/directives.rs`.

#![no_main]

#[path = "../checks/directives.rs"]
mod directives;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = directives::check(bytes);
});
