//! The routines of `acc_callback.h`, by which tools ask to be told of events.

use std::ffi::{CStr, c_char, c_int};

use super::info;
use super::lookup::{file_of, our_routine};
use crate::address::HostAddr;
use crate::observe::tools::{Callback, EventType, REGISTRY, switch_on, toggle_thread};

/// `acc_ev_none`, which stands for all events in a toggle.
const ALL_EVENTS: c_int = 0;

// The members of `acc_register_t`.
const REGISTER: c_int = 0;
const TOGGLE: c_int = 1;
const TOGGLE_PER_THREAD: c_int = 2;

pub type Register = unsafe extern "C" fn(c_int, HostAddr, c_int);
pub type Lookup = unsafe extern "C" fn(*const c_char) -> HostAddr;

/// The specification has a request with no meaning ignored.
///
/// # Safety
/// `function` must be null or an `acc_callback`.
unsafe fn change(event: c_int, function: HostAddr, how: c_int, is_on: bool) {
    // SAFETY: that is what `deliver` needs.
    let callback = (!function.is_null())
        .then(|| unsafe { Callback::new(function, file_of(function), info::deliver) });
    let mut registry = REGISTRY.write();
    match (how, EventType::from_number(event), callback) {
        (REGISTER, Some(event), Some(callback)) if is_on => {
            switch_on();
            registry.register(event, callback);
        }
        (REGISTER, Some(event), Some(_)) => registry.unregister(event, function),
        (TOGGLE, Some(event), Some(_)) => registry.toggle_callback(event, function, is_on),
        (TOGGLE, Some(event), None) => registry.toggle_event(Some(event), is_on),
        (TOGGLE, None, None) if event == ALL_EVENTS => registry.toggle_event(None, is_on),
        (TOGGLE_PER_THREAD, None, None) if event == ALL_EVENTS => toggle_thread(is_on),
        _ => {}
    }
}

/// Exports a routine under its name since OpenACC 3.2, and under the older one that GCC has.
macro_rules! export_twice {
    ($(#[$doc:meta])* fn $new:ident | $old:ident $parameters:tt $body:block) => {
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $new $parameters $body
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $old $parameters $body
    };
}

export_twice! {
    /// Registers a callback or switches callbacks on. `function` must be null or an `acc_callback`.
    fn acc_callback_register | acc_prof_register(event: c_int, function: HostAddr, how: c_int) {
        // SAFETY: the tool vouches for `function`.
        unsafe { change(event, function, how, true) };
    }
}

export_twice! {
    /// Unregisters a callback or switches callbacks off.
    fn acc_callback_unregister | acc_prof_unregister(event: c_int, function: HostAddr, how: c_int) {
        // SAFETY: the tool vouches for `function`.
        unsafe { change(event, function, how, false) };
    }
}

/// The address of the `acc_` routine called `name`, which must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn acc_prof_lookup(name: *const c_char) -> HostAddr {
    // SAFETY: the caller passes a C string, and it is not null.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    name.filter(|name| name.to_bytes().starts_with(b"acc_"))
        .and_then(our_routine)
        .unwrap_or_default()
}

/// Stands in where no tool defines this routine, since libgomp's ends the process.
#[unsafe(no_mangle)]
extern "C" fn acc_register_library(_: Option<Register>, _: Option<Register>, _: Option<Lookup>) {}
