//! A GPU's CUDA context, and the calling thread's: whose they are, and leaving them as found.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};

use cudarc::driver::sys::{CUcontext, CUctx_st, CUdevice};

use super::driver::{Driver, call};
use super::process::refuse_after_fork;
use crate::backend::BindMode;
use crate::error::{Error, Result};

/// To `cuCtxGetId`, the calling thread's context.
const CURRENT: CUcontext = ptr::null_mut();

thread_local! {
    /// The context that we made current on this thread, which is therefore no choice of the program's.
    static BOUND_BY_US: Cell<CUcontext> = const { Cell::new(ptr::null_mut()) };
}

/// The context in which one GPU's work is done. It is null while the GPU is stopped.
pub struct Context {
    /// The driver.
    pub driver: &'static Driver,
    device: CUdevice,
    handle: AtomicPtr<CUctx_st>,
    /// The driver's unique number for the context. A reset keeps the handle and changes this.
    id: AtomicU64,
    is_primary: AtomicBool,
}

/// Keeps a context current until it is dropped.
#[must_use]
pub struct ContextGuard {
    pushed_on: Option<&'static Driver>,
}

impl Drop for ContextGuard {
    #[inline]
    fn drop(&mut self) {
        if let Some(driver) = self.pushed_on {
            // SAFETY: pops what `enter` pushed. It can only fail once the driver is gone.
            let _ = unsafe { (driver.cuCtxPopCurrent_v2)(&mut ptr::null_mut()) };
        }
    }
}

#[inline(always)]
fn current(driver: &Driver) -> Result<CUcontext> {
    refuse_after_fork()?;
    let mut context = ptr::null_mut();
    // SAFETY: the argument is a place for the result.
    unsafe { call!(driver, cuCtxGetCurrent(&mut context)) }?;
    Ok(context)
}

/// The device of the context that the program made current on this thread, if it made one so.
#[inline]
pub fn programs_device(driver: &Driver) -> Result<Option<CUdevice>> {
    let context = current(driver)?;
    if context.is_null() || context == BOUND_BY_US.get() {
        return Ok(None);
    }
    let mut device = 0;
    // SAFETY: the argument is a place for the result.
    unsafe { call!(driver, cuCtxGetDevice(&mut device)) }?;
    Ok(Some(device))
}

/// Whether the thread's context is a green one, which has some of a GPU's multiprocessors.
fn is_green(driver: &Driver) -> Result<bool> {
    let mut green = ptr::null_mut();
    if let Some(of_stream) = driver.cuStreamGetGreenCtx {
        // SAFETY: the default stream is the current context's, and `green` is a place for the result.
        unsafe { of_stream(ptr::null_mut(), &mut green) }.check(driver, "cuStreamGetGreenCtx")?;
    }
    Ok(!green.is_null())
}

impl Context {
    /// A stopped context for `device`.
    pub fn new(driver: &'static Driver, device: CUdevice) -> Self {
        Self {
            driver,
            device,
            handle: AtomicPtr::default(),
            id: AtomicU64::default(),
            is_primary: AtomicBool::default(),
        }
    }

    /// The driver's handle, or null.
    #[inline]
    pub fn handle(&self) -> CUcontext {
        self.handle.load(Ordering::Acquire)
    }

    /// Takes the program's own context if one is current for this GPU, or else the primary one.
    pub fn acquire(&self) -> Result {
        let own = self.programs_own()?;
        let handle = own.map_or_else(|| self.retain_primary(), Ok)?;
        self.is_primary.store(own.is_none(), Ordering::Relaxed);
        self.id.store(self.id_of(handle)?, Ordering::Relaxed);
        self.handle.store(handle, Ordering::Release);
        Ok(())
    }

    /// The thread's context, if the program created it for this GPU with `cuCtxCreate`.
    fn programs_own(&self) -> Result<Option<CUcontext>> {
        let device = match programs_device(self.driver) {
            Err(Error::ContextLost) => None,
            found => found?,
        };
        // A green context is a share of the primary one, and usually does not last.
        if device != Some(self.device) || is_green(self.driver)? {
            return Ok(None);
        }
        let context = current(self.driver)?;
        let (mut flags, mut active) = (0, 0);
        // SAFETY: the arguments are places for the results.
        unsafe {
            call!(
                self.driver,
                cuDevicePrimaryCtxGetState(self.device, &mut flags, &mut active)
            )
        }?;
        // Retaining is the only way to learn the primary's handle, and would create an inactive one.
        if active != 0 {
            let primary = self.retain_primary()?;
            self.release_primary()?;
            return Ok((primary != context).then_some(context));
        }
        // An inactive primary context can still be current, after a reset.
        Ok(self.id_of(context).is_ok().then_some(context))
    }

    fn retain_primary(&self) -> Result<CUcontext> {
        let mut handle = ptr::null_mut();
        // SAFETY: the argument is a place for the result.
        unsafe {
            call!(
                self.driver,
                cuDevicePrimaryCtxRetain(&mut handle, self.device)
            )
        }?;
        Ok(handle)
    }

    fn release_primary(&self) -> Result {
        // SAFETY: each call pairs with one of `retain_primary`.
        unsafe { call!(self.driver, cuDevicePrimaryCtxRelease_v2(self.device)) }
    }

    /// The driver's unique number for any context, or 0 from a driver that has none.
    #[inline(always)]
    pub fn id_of(&self, handle: CUcontext) -> Result<u64> {
        let mut id = 0;
        if let Some(get_id) = self.driver.cuCtxGetId {
            // SAFETY: the handle is the driver's or `CURRENT`, and `id` is a place for the result.
            unsafe { get_id(handle, &mut id) }.check(self.driver, "cuCtxGetId")?;
        }
        Ok(id)
    }

    /// Lets go of the context, and takes it off this thread if we put it there.
    pub fn release(&self) -> Result {
        let handle = self.handle.swap(ptr::null_mut(), Ordering::AcqRel);
        if handle.is_null() {
            return Ok(());
        }
        if current(self.driver)? == handle && BOUND_BY_US.get() == handle {
            self.set_current(ptr::null_mut())?;
        }
        if self.is_primary.load(Ordering::Relaxed) {
            self.release_primary()
        } else {
            Ok(())
        }
    }

    fn set_current(&self, handle: CUcontext) -> Result {
        // SAFETY: the handle is null or the driver's.
        unsafe { call!(self.driver, cuCtxSetCurrent(handle)) }?;
        BOUND_BY_US.set(handle);
        Ok(())
    }

    /// Makes the context current on this thread for good, as far as `mode` allows.
    #[inline]
    pub fn bind(&self, mode: BindMode) -> Result {
        let (found, handle) = (current(self.driver)?, self.handle());
        let replaceable = found.is_null() || mode == BindMode::Always || found == BOUND_BY_US.get();
        if found != handle && replaceable {
            self.set_current(handle)
        } else {
            Ok(())
        }
    }

    /// Makes the context current for a while, once it is known to be the one that was acquired.
    #[inline(always)]
    pub fn enter(&self) -> Result<ContextGuard> {
        let (found, handle) = (current(self.driver)?, self.handle());
        // The driver answers sooner for the current context than for a handle.
        if found == handle && !handle.is_null() && self.is_named_by(CURRENT)? {
            return Ok(ContextGuard { pushed_on: None });
        }
        self.push(handle)
    }

    #[inline(always)]
    fn is_named_by(&self, handle: CUcontext) -> Result<bool> {
        Ok(self.id_of(handle)? == self.id.load(Ordering::Relaxed))
    }

    #[cold]
    fn push(&self, handle: CUcontext) -> Result<ContextGuard> {
        if handle.is_null() || !self.is_named_by(handle)? {
            return Err(Error::ContextLost);
        }
        // SAFETY: the handle is the driver's, and alive as far as the driver can tell us.
        unsafe { call!(self.driver, cuCtxPushCurrent_v2(handle)) }?;
        Ok(ContextGuard {
            pushed_on: Some(self.driver),
        })
    }

    /// Runs `work` in this context, or while the GPU is stopped in one that is held no longer.
    pub fn visit<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.handle().is_null() {
            let _entered = self.enter()?;
            return work();
        }
        let passing = Self::new(self.driver, self.device);
        passing.acquire()?;
        let value = passing.enter().and_then(|_entered| work());
        passing.release()?;
        value
    }
}
