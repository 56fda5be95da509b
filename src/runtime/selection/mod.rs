//! Which device a thread uses.
//!
//! A device has a type and a number. Each of the two comes from the first of these that gives it:
//! 1. the thread's own last choice;
//! 2. the CUDA context that the program made current on it, unless rule 4 gives one;
//! 3. the last choice that any thread had made at this thread's first call;
//! 4. `ACC_DEVICE_TYPE` and `ACC_DEVICE_NUM`, then the rank's binding;
//! 5. GPU 0, or the host where there is none.

mod defaults;
mod ready;
mod routines;
mod rules;

pub use self::defaults::{count, count_for_program, default_type};
pub use self::ready::current;
pub(super) use self::ready::{ready, started_devices};
pub use self::routines::{init, set_number, set_type, shut_down, shut_down_device};
pub(super) use self::rules::on_host;
pub use self::rules::{chosen, concerned, device_type, named, number, on_gpu, settled_gpu};
