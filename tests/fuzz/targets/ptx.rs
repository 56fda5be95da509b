//! libFuzzer's way into `checks/ptx.rs`.

#![no_main]

#[path = "../checks/ptx.rs"]
mod ptx;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = ptx::check(bytes);
});
