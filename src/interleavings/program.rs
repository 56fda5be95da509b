//! The arrays and directives from which the scenarios are written.

use std::ffi::c_void;
use std::sync::LazyLock;

use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::backend::{Backend, Cpu};
use crate::ids::{Geometry, QueueId};
use crate::image::Region;
use crate::runtime::clause::{Clause, Data, PerClause};
use crate::runtime::compute::{self, Compute};
use crate::runtime::data::{self, Directive, Lifetime};
use crate::runtime::waits::{self, Waits};

/// A size that travels in a construct's packet, and one that gets a block of its own.
pub const SIZES: [usize; 2] = [48, 1100];

static HEAP: LazyLock<Cpu> = LazyLock::new(Cpu::host);

/// Host data whose bytes all have one value.
pub struct Array(pub HostRange);

impl Array {
    pub fn new(len: usize, value: u8) -> Self {
        let host = HEAP.allocate_range(len).unwrap();
        host.write(&vec![value; len]);
        Self(host)
    }

    #[track_caller]
    pub fn assert_is(&self, value: u8) {
        let mut bytes = vec![0; self.0.len()];
        self.0.read(&mut bytes);
        bytes.dedup();
        assert_eq!(bytes, [value]);
    }

    pub fn create(&self) -> Data {
        Data::create(self.0)
    }

    pub fn present(&self) -> Data {
        self.create().required()
    }

    pub fn copy_in(&self) -> Data {
        Data::copy_in(self.0)
    }

    pub fn copy_out(&self) -> Data {
        Data::copy_out(self.0)
    }

    pub fn copy(&self) -> Data {
        Data {
            copy_out: true,
            ..self.copy_in()
        }
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        HEAP.free(DeviceAddr(self.0.start().0)).unwrap();
    }
}

fn directive<T>(items: &[Data], queue: QueueId, run: impl FnOnce(Directive<'_>) -> T) -> T {
    run(Directive {
        clauses: &items.iter().copied().map(Clause::Data).collect::<Vec<_>>(),
        queue,
        waits: &Waits::none(),
    })
}

pub fn enter_data(items: &[Data], queue: QueueId) {
    directive(items, queue, |it| data::enter_data(it, Lifetime::Dynamic)).unwrap();
}

pub fn exit_data(items: &[Data], queue: QueueId) {
    directive(items, queue, |it| data::exit_data(it, Lifetime::Dynamic)).unwrap();
}

/// Makes `queue`, or the thread, wait for `awaited`.
pub fn wait(awaited: QueueId, queue: QueueId) {
    waits::wait_on_current(&Waits::one(awaited), queue).unwrap();
}

/// A compute construct that adds `term` to `sum`.
pub fn add(term: Data, sum: Data, queue: QueueId) {
    extern "C" fn never_run(_: *mut c_void) {
        unreachable!("the device has its own kernel");
    }
    let construct = Compute {
        region: Region::new(never_run),
        host_arguments: HostAddr::NULL,
        geometry: Geometry::default(),
        queue,
        waits: &Waits::none(),
        stays_on_host: false,
    };
    let read = |clauses: &mut PerClause<_>| {
        clauses.extend([term.into(), sum.into(), Clause::Value(sum.host.len())]);
        Ok(())
    };
    // SAFETY: the region does not touch its arguments.
    unsafe { compute::run(&construct, read) }.unwrap();
}
