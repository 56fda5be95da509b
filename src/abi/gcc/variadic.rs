//! Entry points that take any number of arguments, which stable Rust cannot define.
//!
//! The exported symbol jumps to `variadic.c`, which calls the body with all the arguments after the
//! first as one list. On Linux, named and variadic integers are passed alike.

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    pub fn acc_rs_variadic();
    fn acc_rs_next_int(rest: *mut c_void) -> c_int;
    fn acc_rs_next_pointer(rest: *mut c_void) -> *mut c_void;
}

/// A C `va_list`. Its reader takes the arguments in the order and types of GCC's call.
#[repr(transparent)]
pub struct Rest(*mut c_void);

impl Rest {
    /// The next argument, an `int`.
    ///
    /// # Safety
    /// The caller must have passed one.
    pub unsafe fn int(&mut self) -> c_int {
        // SAFETY: only `variadic.c` makes a `Rest`, and our caller vouches for the argument.
        unsafe { acc_rs_next_int(self.0) }
    }

    /// The next argument, a pointer.
    ///
    /// # Safety
    /// The caller must have passed one.
    pub unsafe fn pointer<T>(&mut self) -> *mut T {
        // SAFETY: as for `int`.
        unsafe { acc_rs_next_pointer(self.0) }.cast()
    }

    /// The next argument, a `size_t`.
    ///
    /// # Safety
    /// The caller must have passed one.
    pub unsafe fn size(&mut self) -> usize {
        // SAFETY: as for `int`.
        unsafe { self.pointer::<c_void>() }.addr()
    }
}

/// As `export!`, for functions of an `int` and the rest.
macro_rules! export_variadic {
    ($($(#[$doc:meta])* fn $name:ident($first:ident: c_int, $rest:ident: &mut Rest) $body:block)*) => {
        $(const _: () = {
            #[allow(unsafe_op_in_unsafe_fn, unused_unsafe)]
            unsafe extern "C" fn body(caller: $crate::address::HostAddr, $first: c_int, mut rest: Rest) {
                let $rest = &mut rest;
                $crate::abi::boundary::serve(stringify!($name), caller, || $body)
            }

            #[unsafe(export_name = stringify!($name))]
            #[unsafe(naked)]
            extern "C" fn symbol() {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!(
                    "lea r11, [rip + {}]", "movq xmm0, r11", "jmp {}",
                    sym body, sym $crate::abi::gcc::variadic::acc_rs_variadic
                );
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!(
                    "adrp x16, {0}", "add x16, x16, :lo12:{0}", "fmov d0, x16", "b {1}",
                    sym body, sym $crate::abi::gcc::variadic::acc_rs_variadic
                );
            }
        };)*
    };
}
pub(super) use export_variadic;
