//! Keeps the library's arithmetic apart from the program's floating-point traps and flags.

use std::arch::asm;

/// Runs `work` with no exception trapped, and leaves the thread's modes and flags as they were.
#[inline]
pub fn with_defaults<T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    let programs = State::current();
    State::DEFAULT.install();
    // In a function of its own, the arithmetic cannot be moved across the two changes.
    let value = std::hint::black_box(out_of_line(work));
    programs.install();
    value
}

/// The MXCSR register. Nothing of ours uses the x87 unit, whose state is far slower to save.
#[cfg(target_arch = "x86_64")]
struct State(u32);

#[cfg(target_arch = "x86_64")]
impl State {
    const DEFAULT: Self = Self(0x1f80);

    fn current() -> Self {
        let mut register = 0;
        // SAFETY: stores four bytes in `register`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut register, options(nostack)) };
        Self(register)
    }

    fn install(&self) {
        // SAFETY: the state is the default, or the one in which the program called us.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack)) };
    }
}

/// The FPCR and FPSR registers.
#[cfg(target_arch = "aarch64")]
struct State(u64, u64);

#[cfg(target_arch = "aarch64")]
impl State {
    const DEFAULT: Self = Self(0, 0);

    fn current() -> Self {
        let (control, status);
        // SAFETY: only reads the two registers.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack))
        };
        Self(control, status)
    }

    fn install(&self) {
        // SAFETY: the state is the default, or the one in which the program called us.
        unsafe {
            asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) self.0, in(reg) self.1, options(nostack))
        };
    }
}
