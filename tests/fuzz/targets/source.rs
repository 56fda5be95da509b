//! libFuzzer's way into `checks/source.rs`.

#![no_main]

#[path = "../checks/source.rs"]
mod source;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = source::check(bytes);
});
