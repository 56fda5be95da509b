//! libFuzzer's way into `checks/environment.rs`.

#![no_main]

#[path = "../checks/environment.rs"]
mod environment;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = environment::check(bytes);
});
