//! Each thread's choices, and the rules of [`super`] that make a device of them.

use std::cell::Cell;

use crossbeam_utils::atomic::AtomicCell;

use super::defaults::{ENVIRONMENT, count, default_type};
use crate::backend::cuda;
use crate::error::{Result, unless_device_gone};
use crate::ids::DeviceType;
use crate::runtime::{Device, platform};

/// A type and a number, of which either may be left open.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(8))]
struct Choice {
    device_type: Option<DeviceType>,
    /// The number among GPUs. There is only one host.
    number: Option<u16>,
}

const NO_CHOICE: Choice = Choice {
    device_type: None,
    number: None,
};

struct ThreadState {
    own: Cell<Choice>,
    /// The last choice that any thread had made at this thread's first call.
    inherited: Cell<Option<Choice>>,
    /// The GPU of the program's own CUDA context, when that was last asked for.
    programs_gpu: Cell<Option<u32>>,
    /// The device, if it does not depend on the thread's CUDA context. It holds until the thread chooses again.
    settled: Cell<Option<&'static Device>>,
    /// The device that the current call concerns, for its error message.
    concerned: Cell<Option<&'static Device>>,
}

thread_local! {
    // No destructor, so it still works in exit handlers.
    static THREAD: ThreadState = const {
        ThreadState {
            own: Cell::new(NO_CHOICE),
            inherited: Cell::new(None),
            programs_gpu: Cell::new(None),
            settled: Cell::new(None),
            concerned: Cell::new(None),
        }
    };
}

static LAST_CHOICE: AtomicCell<Choice> = AtomicCell::new(NO_CHOICE);

impl ThreadState {
    /// The GPU whose context the program has made current. Once the driver can no longer say, the thread stays where its data was.
    #[inline]
    fn programs_gpu(&self) -> Result<Option<u32>> {
        // Looking for GPUs is what loads the driver.
        if count(DeviceType::Nvidia) > 0 {
            unless_device_gone(cuda::programs_gpu().map(|gpu| self.programs_gpu.set(gpu)))?;
        }
        Ok(self.programs_gpu.get())
    }

    #[inline]
    fn inherited(&self) -> Choice {
        self.inherited.get().unwrap_or_else(|| {
            let last = LAST_CHOICE.load();
            self.inherited.set(Some(last));
            last
        })
    }

    /// The type, unless the thread is on the host by default and its CUDA context could change that.
    #[inline]
    fn known_type(&self) -> Option<DeviceType> {
        let inherited = self.inherited().device_type;
        self.own.get().device_type.or_else(|| {
            let fallback = inherited.unwrap_or_else(default_type);
            (fallback != DeviceType::Host || ENVIRONMENT.0.is_some()).then_some(fallback)
        })
    }

    fn type_by_context(&self) -> Result<DeviceType> {
        Ok(match self.programs_gpu()? {
            Some(_) => DeviceType::Nvidia,
            None => DeviceType::Host,
        })
    }

    /// The number, unless it depends on the thread's CUDA context, which takes a call to the driver.
    #[inline(always)]
    fn known_number(&self, device_type: DeviceType) -> Option<u32> {
        let inherited = self.inherited().number.map(u32::from);
        match (device_type, self.own.get().number) {
            (DeviceType::Host, _) => Some(0),
            (DeviceType::Nvidia, Some(own)) => Some(own.into()),
            (DeviceType::Nvidia, None) => match ENVIRONMENT.1 {
                Some(settled) => inherited.or(Some(settled)),
                // With one GPU, as under most batch systems, its context could say nothing else.
                None => (inherited.is_none() && count(DeviceType::Nvidia) == 1).then_some(0),
            },
        }
    }

    fn number_by_context(&self) -> Result<u32> {
        let inherited = self.inherited().number.map(u32::from);
        Ok(self.programs_gpu()?.or(inherited).unwrap_or(0))
    }

    /// Replaces the thread's own choice, and gives the former one.
    fn replace_own(&self, choice: Choice) -> Choice {
        self.settled.set(None);
        self.own.replace(choice)
    }

    fn set_inherited(&self, choice: Choice) {
        self.settled.set(None);
        self.inherited.set(Some(choice));
    }

    /// Changes the thread's own choice, and with it what threads that have not begun will inherit.
    fn choose(&self, change: impl Fn(&mut Choice)) {
        self.inherited();
        let changed = |mut choice| {
            change(&mut choice);
            choice
        };
        self.replace_own(changed(self.own.get()));
        LAST_CHOICE.store(changed(LAST_CHOICE.load()));
    }
}

/// The thread's type of device.
#[inline]
pub fn device_type() -> Result<DeviceType> {
    let known = THREAD.with(ThreadState::known_type);
    known.map_or_else(|| THREAD.with(ThreadState::type_by_context), Ok)
}

/// The number that the thread uses, or would use, among devices of a type.
#[inline]
pub fn number(device_type: DeviceType) -> Result<u32> {
    let known = THREAD.with(|thread| thread.known_number(device_type));
    known.map_or_else(|| THREAD.with(ThreadState::number_by_context), Ok)
}

/// The number of the thread's GPU, if it has one and there is no need to go through the rules.
#[inline(always)]
pub fn settled_gpu() -> Option<u32> {
    let device = THREAD.with(|thread| thread.settled.get())?;
    (!device.shares_memory()).then_some(device.id.number)
}

/// The thread's device, which may not be started.
#[inline(always)]
pub fn chosen() -> Result<&'static Device> {
    let settled = THREAD.with(|thread| {
        thread.concerned.set(thread.settled.get());
        thread.settled.get()
    });
    settled.map_or_else(apply_rules, Ok)
}

/// Goes through the rules, and remembers the device if the thread's CUDA context had no part in it.
#[inline(never)]
fn apply_rules() -> Result<&'static Device> {
    let device_type = device_type()?;
    let device = named(device_type, number(device_type)?.into())?;
    THREAD.with(|thread| {
        if thread.known_type().is_some() && thread.known_number(device_type).is_some() {
            thread.settled.set(Some(device));
        }
    });
    Ok(device)
}

/// The device of a type that has `number`, which may not be started.
#[inline]
pub fn named(device_type: DeviceType, number: i64) -> Result<&'static Device> {
    let device = platform::device(device_type, number);
    THREAD.with(|thread| thread.concerned.set(device.as_ref().ok().copied()));
    device
}

/// The device that the thread last asked about.
pub fn concerned() -> Option<&'static Device> {
    THREAD.with(|thread| thread.concerned.get())
}

/// Runs `work` with the host as the thread's device.
pub fn on_host<T>(work: impl FnOnce() -> T) -> T {
    with_choice(DeviceType::Host, None, work)
}

/// Runs `work` with this GPU as the thread's device.
pub fn on_gpu<T>(number: u16, work: impl FnOnce() -> T) -> T {
    with_choice(DeviceType::Nvidia, Some(number), work)
}

fn with_choice<T>(device_type: DeviceType, number: Option<u16>, work: impl FnOnce() -> T) -> T {
    let before = THREAD.with(|thread| {
        thread.replace_own(Choice {
            device_type: Some(device_type),
            number: number.or(thread.own.get().number),
        })
    });
    let value = work();
    THREAD.with(|thread| thread.replace_own(before));
    value
}

/// Whether the thread has chosen a type, or has inherited the choice of one.
pub fn has_chosen_a_type() -> bool {
    THREAD.with(|thread| {
        thread
            .own
            .get()
            .device_type
            .or(thread.inherited().device_type)
            .is_some()
    })
}

/// Makes a type the thread's choice.
pub fn choose_type(device_type: DeviceType) {
    THREAD.with(|thread| thread.choose(|choice| choice.device_type = Some(device_type)));
}

/// Makes a number the thread's choice, and with it any type. With no number it goes back to the default.
pub fn choose_number(device_type: Option<DeviceType>, number: Option<u32>) {
    THREAD.with(|thread| {
        thread.choose(|choice| {
            choice.device_type = device_type.or(choice.device_type);
            if device_type != Some(DeviceType::Host) {
                choice.number = number.map(|number| u16::try_from(number).unwrap_or(u16::MAX));
            }
        });
        if number.is_none() {
            thread.set_inherited(Choice {
                number: None,
                ..thread.inherited()
            });
        }
    });
}

/// Forgets what the thread has chosen and inherited.
pub fn clear_choice() {
    THREAD.with(|thread| {
        thread.choose(|choice| *choice = NO_CHOICE);
        thread.set_inherited(NO_CHOICE);
    });
}

/// Has an error in the current call name `device`.
pub fn note_concerned(device: &'static Device) {
    THREAD.with(|thread| thread.concerned.set(Some(device)));
}
