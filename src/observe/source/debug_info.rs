//! The debug information of the executable and the shared libraries.

use std::cell::OnceCell;
use std::fs;
use std::sync::Arc;

use addr2line::Loader;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Source;
use super::description::file_name;
use crate::address::HostAddr;
use crate::host::files::LoadedFile;

/// A file that something has asked about. It stays known after it is unloaded.
struct Known {
    file: LoadedFile,
    debug: OnceCell<Option<Loader>>,
    sources: FxHashMap<HostAddr, Arc<Source>>,
}

/// The most recently seen come last.
static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

/// Asks about the file that holds `address`, or else the last one that did.
fn with_file<T>(address: HostAddr, ask: impl FnOnce(&mut Known) -> T) -> Option<T> {
    let loaded = LoadedFile::around(address);
    let mut known = KNOWN.lock();
    if let Some(file) = loaded {
        let entry = match known.iter().position(|entry| entry.file == file) {
            Some(index) => known.remove(index),
            None => Known {
                file,
                debug: OnceCell::new(),
                sources: FxHashMap::default(),
            },
        };
        known.push(entry);
    }
    let holds_address = |entry: &&mut Known| entry.file.extent.contains(&address);
    known.iter_mut().rfind(holds_address).map(ask)
}

impl Known {
    fn debug(&self) -> Option<&Loader> {
        let load = || Loader::new(&self.file.path).ok();
        self.debug.get_or_init(load).as_ref()
    }

    fn in_file(&self, address: HostAddr) -> u64 {
        (address - self.file.bias).0 as u64
    }

    fn read_source(&self, instruction: HostAddr) -> Source {
        let probe = self.in_file(instruction);
        let path = &self.file.path;
        let binary = fs::read_link(path).unwrap_or_else(|_| path.clone());
        let otherwise = format!("{}+{probe:#x}", file_name(&binary));
        let Some(debug) = self.debug() else {
            return Source::new(None, None, otherwise);
        };
        let line = debug.find_location(probe).ok().flatten();
        let line = line.and_then(|at| Some((at.file?, at.line?)));
        // The innermost frame is the function that the line is in, even if it was inlined.
        let frame = debug.find_frames(probe).ok();
        let function = frame.and_then(|mut frames| frames.next().ok()??.function);
        let name = function.as_ref().and_then(|name| name.raw_name().ok());
        Source::new(
            line,
            name.as_deref().or(debug.find_symbol(probe)),
            otherwise,
        )
    }
}

pub(super) fn remember(address: HostAddr) {
    with_file(address, |_| ());
}

pub(super) fn source_at(instruction: HostAddr) -> Arc<Source> {
    with_file(instruction, |known| {
        if !known.sources.contains_key(&instruction) {
            let source = Arc::new(known.read_source(instruction));
            known.sources.insert(instruction, source);
        }
        Arc::clone(&known.sources[&instruction])
    })
    .unwrap_or_else(|| Arc::new(Source::new(None, None, "an unknown place".to_owned())))
}

/// The symbol that holds `address`, and how far into it that is.
pub(super) fn symbol_at(address: HostAddr) -> Option<(String, u64)> {
    with_file(address, |known| {
        let probe = known.in_file(address);
        let symbol = known.debug()?.find_symbol_info(probe)?;
        Some((symbol.name().to_owned(), probe - symbol.address()))
    })?
}
