//! A backend that does queued work as late as CUDA's rules allow, or at a random earlier moment.
//!
//! It has one kernel, which adds its first argument's bytes to its second's; the third counts them.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::mem;

use super::one_of;
use crate::address::{DeviceAddr, HostAddr, HostRange, PAGE_SIZE, POINTER_SIZE};
use crate::backend::{
    After, Backend, BindMode, Code, Description, Handle, Kernel, LoadedModule, Progress, Stream,
    Twin,
};
use crate::error::{Error, Result};
use crate::ids::Geometry;
use crate::image::{Image, Variable};
use crate::sync::{Mutex, MutexGuard};

const DEFAULT_STREAM: usize = 0;

#[derive(Clone, Copy)]
pub struct LazyDevice(&'static Mutex<State>);

/// How often each step in a device's life was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub starts: u32,
    pub loads: u32,
    pub stops: u32,
}

#[derive(Default)]
struct State {
    counts: Counts,
    /// Whether all host memory counts as pinned, so that copies reach it in their stream's order.
    is_pinned: bool,
    memory: Memory,
    /// All the work that was queued. What is done is `None`.
    jobs: Vec<Option<Job>>,
    /// Each stream's latest job.
    tails: Vec<Option<usize>>,
    /// The job that each marker is behind.
    markers: Vec<Option<usize>>,
}

struct Job {
    after: Vec<usize>,
    work: Box<dyn FnOnce(&mut Memory) + Send>,
}

/// Allocations by their start. No address is given out twice, so a use after free cannot go unseen.
#[derive(Default)]
struct Memory {
    allocations: BTreeMap<DeviceAddr, Vec<u8>>,
    end: DeviceAddr,
}

impl Memory {
    fn at(&mut self, address: DeviceAddr, len: usize) -> &mut [u8] {
        let found = self.allocations.range_mut(..=address).next_back();
        found
            .and_then(|(&start, bytes)| bytes.get_mut(address - start..)?.get_mut(..len))
            .unwrap_or_else(|| panic!("{len} bytes at {address} are used but not allocated"))
    }

    fn add(&mut self, arguments: DeviceAddr) {
        let [from, to, len] = [0, 1, 2].map(|index| {
            let word = self.at(arguments + index * POINTER_SIZE, POINTER_SIZE);
            usize::from_ne_bytes(word.try_into().unwrap())
        });
        let terms = self.at(DeviceAddr(from), len).to_vec();
        for (sum, term) in self.at(DeviceAddr(to), len).iter_mut().zip(terms) {
            *sum = sum.wrapping_add(term);
        }
    }
}

impl State {
    /// Queues work behind its stream's, and in order with the default stream.
    fn push(
        &mut self,
        stream: usize,
        also_after: Option<usize>,
        work: impl FnOnce(&mut Memory) + Send + 'static,
    ) {
        let ahead = match stream {
            DEFAULT_STREAM => self.tails.clone(),
            _ => vec![self.tails[stream], self.tails[DEFAULT_STREAM]],
        };
        self.tails[stream] = Some(self.jobs.len());
        self.jobs.push(Some(Job {
            after: ahead.into_iter().flatten().chain(also_after).collect(),
            work: Box::new(work),
        }));
    }

    /// Does a job and what it comes after, and no more.
    fn run(&mut self, job: Option<usize>) {
        if let Some(Job { after, work }) = job.and_then(|job| self.jobs[job].take()) {
            after.into_iter().for_each(|job| self.run(Some(job)));
            work(&mut self.memory);
        }
    }

    fn drain(&mut self, stream: usize) {
        self.run(self.tails[stream]);
    }

    fn is_done(&self, job: Option<usize>) -> bool {
        job.is_none_or(|job| self.jobs[job].is_none())
    }
}

impl LazyDevice {
    pub fn new() -> Self {
        Self(Box::leak(Box::new(Mutex::new(State {
            is_pinned: one_of(&[false, true]),
            tails: vec![None],
            ..State::default()
        }))))
    }

    /// Begins a call that needs a started device. Now and then a stream has caught up since the last.
    fn call(self) -> MutexGuard<'static, State> {
        let mut state = self.0.lock();
        let Counts { starts, stops, .. } = state.counts;
        assert_eq!(starts, stops + 1, "a call reached a stopped device");
        if one_of(&[true, false, false, false, false, false]) {
            let tail = one_of(&state.tails);
            state.run(tail);
        }
        state
    }

    /// Makes a stream, as the program may do itself.
    pub fn new_stream(self) -> Handle {
        let mut state = self.call();
        state.tails.push(None);
        handle_for(state.tails.len() - 1)
    }

    fn open(self, stream: Handle) -> Box<dyn Stream> {
        let number = stream.as_ptr().addr();
        // The runtime opens the default stream under a lock, so this must not be a call.
        let mut state = self.0.lock();
        state.markers.push(None);
        Box::new(LazyStream {
            device: self,
            number,
            marker: state.markers.len() - 1,
        })
    }

    pub fn counts(self) -> Counts {
        self.0.lock().counts
    }

    pub fn assert_holds_nothing(self) {
        let state = mem::take(&mut *self.0.lock());
        assert_eq!(state.counts.starts, state.counts.stops);
        assert!(state.memory.allocations.is_empty(), "memory was leaked");
    }
}

impl Backend for LazyDevice {
    fn describe(&self) -> Result<Description> {
        Ok(Description {
            name: "lazy device".to_owned(),
            vendor: "acc-rs",
            driver: String::new(),
            // The pool's limit follows from it: off, less than a slab, or never reached.
            memory: one_of(&[0, 1 << 20, 1 << 40]),
            compute_capability: None,
        })
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(usize::MAX)
    }

    fn start(&self) -> Result {
        let counts = &mut self.0.lock().counts;
        assert_eq!(counts.starts, counts.stops, "started twice");
        counts.starts += 1;
        Ok(())
    }

    fn stop(&self) -> Result {
        let mut state = self.call();
        assert!(state.jobs.iter().all(Option::is_none), "work was lost");
        state.counts.stops += 1;
        Ok(())
    }

    fn bind_thread(&self, _: BindMode) -> Result {
        Ok(())
    }

    fn cuda_handles(&self) -> Option<(&i32, Handle)> {
        None
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceAddr> {
        let memory = &mut self.call().memory;
        let start = memory.end + PAGE_SIZE;
        memory.end = start + bytes.next_multiple_of(PAGE_SIZE);
        memory.allocations.insert(start, vec![0; bytes]);
        Ok(start)
    }

    fn free(&self, start: DeviceAddr) -> Result {
        let mut state = self.call();
        // The runtime leaves it to the driver to put this behind another thread's synchronous work.
        state.drain(DEFAULT_STREAM);
        let freed = state.memory.allocations.remove(&start);
        freed.map(drop).ok_or(Error::NotAllocated(start))
    }

    fn device_allocation(&self, _: DeviceAddr) -> Result<Option<std::ops::Range<usize>>> {
        Ok(None)
    }

    fn pin(&self, _: HostRange) -> Result<bool> {
        Ok(false)
    }

    fn unpin(&self, _: HostAddr) -> Result {
        Ok(())
    }

    fn is_pinned(&self, _: HostRange) -> Result<bool> {
        Ok(self.call().is_pinned)
    }

    fn default_stream(&'static self) -> Box<dyn Stream> {
        self.open(handle_for(DEFAULT_STREAM))
    }

    fn create_stream(&'static self) -> Result<Box<dyn Stream>> {
        Ok(self.open(self.new_stream()))
    }

    fn borrow_stream(&'static self, handle: Handle) -> Result<Option<Box<dyn Stream>>> {
        Ok(Some(self.open(handle)))
    }

    fn wait_for_all(&self) -> Result {
        let mut state = self.call();
        (0..state.tails.len()).for_each(|stream| state.drain(stream));
        Ok(())
    }

    fn load(&'static self, _: &Image) -> Result<Box<dyn LoadedModule>> {
        self.call().counts.loads += 1;
        Ok(Box::new(*self))
    }
}

impl LoadedModule for LazyDevice {
    fn variable(&self, variable: &Variable) -> Result<Twin> {
        Ok(Twin::Copy(DeviceAddr(variable.host.start().0)))
    }

    fn kernel(&self, _: &CStr, _: Option<u32>) -> Result<Kernel> {
        Err(Error::NoKernel)
    }
}

struct LazyStream {
    device: LazyDevice,
    number: usize,
    marker: usize,
}

impl LazyStream {
    fn queue(&self, work: impl FnOnce(&mut Memory) + Send + 'static) -> Result {
        self.device.call().push(self.number, None, work);
        Ok(())
    }
}

impl Stream for LazyStream {
    fn handle(&self) -> Handle {
        handle_for(self.number)
    }

    fn upload(&self, to: DeviceAddr, from: HostRange) -> Result {
        if self.device.is_pinned(from)? {
            return self.queue(move |memory| from.read(memory.at(to, from.len())));
        }
        let mut bytes = vec![0; from.len()];
        from.read(&mut bytes);
        self.upload_bytes(to, &bytes)
    }

    fn upload_bytes(&self, to: DeviceAddr, bytes: &[u8]) -> Result {
        let bytes = bytes.to_vec();
        self.queue(move |memory| memory.at(to, bytes.len()).copy_from_slice(&bytes))
    }

    fn download(&self, to: HostRange, from: DeviceAddr, _: After) -> Result<Progress> {
        self.queue(move |memory| to.write(memory.at(from, to.len())))?;
        if self.device.is_pinned(to)? {
            return Ok(Progress::Queued);
        }
        self.wait().map(|()| Progress::Drained)
    }

    fn download_bytes(&self, bytes: &mut [u8], from: DeviceAddr, _: After) -> Result {
        let mut state = self.device.call();
        state.push(self.number, None, |_| {});
        state.drain(self.number);
        bytes.copy_from_slice(state.memory.at(from, bytes.len()));
        Ok(())
    }

    fn copy(&self, _: &dyn Backend, to: DeviceAddr, from: DeviceAddr, bytes: usize) -> Result {
        self.queue(move |memory| {
            let copied = memory.at(from, bytes).to_vec();
            memory.at(to, bytes).copy_from_slice(&copied);
        })
    }

    unsafe fn launch(&self, _: Code<'_>, _: Geometry, arguments: DeviceAddr) -> Result {
        self.queue(move |memory| memory.add(arguments))
    }

    fn wait(&self) -> Result {
        self.device.call().drain(self.number);
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        let state = self.device.call();
        Ok(state.is_done(state.tails[self.number]))
    }

    fn mark(&self) -> Result<Handle> {
        let mut state = self.device.call();
        state.markers[self.marker] = state.tails[self.number];
        Ok(self.marker())
    }

    fn marker(&self) -> Handle {
        handle_for(self.marker)
    }

    fn is_marker_reached(&self) -> Result<bool> {
        let state = self.device.call();
        Ok(state.is_done(state.markers[self.marker]))
    }

    fn wait_for_marker(&self, marker: Handle) -> Result {
        let marker = marker.as_ptr().addr();
        let mut state = self.device.call();
        let awaited = state.markers[marker];
        state.push(self.number, awaited, |_| {});
        Ok(())
    }
}

fn handle_for(number: usize) -> Handle {
    // SAFETY: this backend's handles are indexes, which it checks.
    unsafe { Handle::new(std::ptr::without_provenance_mut(number)) }
}
