//! The program's own NVTX ranges and marks, for `crates/cli/support/nvtx.c`. They are no part of the interface.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int};

/// A C string that the program passed, or null.
#[repr(transparent)]
struct Message(*const c_char);

impl Message {
    fn text(&self) -> Cow<'_, str> {
        if self.0.is_null() {
            return Cow::default();
        }
        // SAFETY: only C makes a `Message`, and NVTX requires a string that ends in a null.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy()
    }
}

#[unsafe(export_name = "ACC_RS_nvtx_push")]
extern "C" fn push(message: Message) -> c_int {
    nvtx::range_push!("{}", message.text())
}

#[unsafe(export_name = "ACC_RS_nvtx_pop")]
extern "C" fn pop() -> c_int {
    nvtx::range_pop!()
}

#[unsafe(export_name = "ACC_RS_nvtx_start")]
extern "C" fn start(message: Message) -> c_int {
    nvtx::range_start!("{}", message.text())
}

#[unsafe(export_name = "ACC_RS_nvtx_end")]
extern "C" fn end(range: c_int) {
    nvtx::range_end!(range);
}

#[unsafe(export_name = "ACC_RS_nvtx_mark")]
extern "C" fn mark(message: Message) {
    nvtx::mark!("{}", message.text());
}
