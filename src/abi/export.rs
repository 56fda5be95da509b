//! The macros that define every entry point.
//!
//! An exported symbol is two instructions that hand the caller's return address to the real
//! function, which stable Rust has no other way to learn. The address travels in a floating-point
//! register, because no OpenACC routine uses one and so the other arguments stay where they are.

use crate::address::HostAddr;

#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
compile_error!("acc-rs supports Linux on x86-64 and AArch64");

/// The bits of a return address, as the entry point's first floating-point argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Caller(f64);

impl Caller {
    /// The address.
    pub fn address(self) -> HostAddr {
        HostAddr(self.0.to_bits() as usize)
    }
}

/// Defines the symbol `$name`, which passes its return address and its arguments on to `$body`.
macro_rules! symbol {
    ($name:expr, $body:path) => {
        #[unsafe(export_name = $name)]
        #[unsafe(naked)]
        extern "C" fn symbol() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!("movq xmm0, qword ptr [rsp]", "jmp {}", sym $body);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("fmov d0, x30", "b {}", sym $body);
        }
    };
}

/// Defines the symbol `$name`. Its body gives a `Result`, whose error ends the process.
///
/// The body is an `unsafe` context: it takes the program's word that its pointers are what OpenACC
/// says that they must be, as any C function does.
macro_rules! entry {
    ($name:expr, fn($($argument:ident: $type:ty),*) -> $result:ty $body:block) => {
        const _: () = {
            #[allow(unsafe_op_in_unsafe_fn, unused_unsafe)]
            unsafe extern "C" fn body(caller: $crate::abi::export::Caller, $($argument: $type),*) -> $result {
                $crate::abi::boundary::serve($name, caller.address(), || $body)
            }
            $crate::abi::export::symbol!($name, body);
        };
    };
}

/// Defines routines in the form of functions. `tests/headers.rs` reads these to write the C headers.
macro_rules! export {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {
        $($crate::abi::export::entry!(
            stringify!($name),
            fn($($argument: $type),*) -> $crate::abi::export::or_unit!($($result)?) $body
        );)*
    };
}

macro_rules! or_unit {
    () => {
        ()
    };
    ($result:ty) => {
        $result
    };
}

pub(super) use {entry, export, or_unit, symbol};
