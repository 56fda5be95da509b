//! Each device's loaded copies of the images that the program has registered.

use std::mem;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use acc_ptx::PrivateItem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::declared;
use super::image_facts::ImageFacts;
use super::table::{Backing, Link, Mapping};
use super::{Device, emulation, registry};
use crate::address::{DeviceAddr, HostAddr, HostRange, POINTER_SIZE};
use crate::backend::{After, Kernel, Module, Twin};
use crate::error::{Error, Result};
use crate::host::pages;
use crate::ids::{DeviceKind, Geometry, QueueId};
use crate::image::{self, Dialect, Image, Variable};
use crate::observe::Action;
use crate::sync::{AtomicU64, Mutex, RwLock};

/// A variable, or the pointer of a `declare link` one, that two images have.
pub(super) struct Duplicate {
    /// Its place in the image that was loaded first, which the present table knows.
    pub original: DeviceAddr,
    /// Its place in the other.
    pub own: DeviceAddr,
    /// Its size.
    pub bytes: usize,
}

/// A region's kernel on one device.
pub(super) struct Function {
    described: image::Function,
    name: String,
    module: Arc<dyn Module>,
    image: Arc<ImageFacts>,
    duplicates: Arc<[Duplicate]>,
    private_items: OnceLock<Vec<PrivateItem>>,
    /// Looked up at the first launch, since the driver loads each kernel only when asked.
    kernel: OnceLock<Kernel>,
}

impl Function {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The items that it treats as it would a `firstprivate` variable.
    pub fn private_items(&self) -> &[PrivateItem] {
        self.private_items
            .get_or_init(|| self.image.private_items(&self.name))
    }

    /// The variables of its image whose copy in the present table is another image's.
    pub fn duplicates(&self) -> &[Duplicate] {
        &self.duplicates
    }

    /// The dimensions that it was compiled for.
    pub fn geometry(&self) -> Geometry {
        self.described.geometry
    }

    pub fn kernel(&self) -> Result<&Kernel> {
        if let Some(kernel) = self.kernel.get() {
            return Ok(kernel);
        }

        let kernel = self
            .module
            .kernel(&self.described.name, self.geometry().gang_size())?;
        Ok(self.kernel.get_or_init(|| kernel))
    }
}

struct LoadedImage {
    serial: u64,
    regions: Vec<(HostAddr, Dialect)>,
    variables: Vec<HostRange>,
    _module: Arc<dyn Module>,
}

/// The images of one device.
#[derive(Default)]
pub(super) struct LoadedImages {
    /// The registry's edition that the device has caught up with.
    edition: AtomicU64,
    images: Mutex<Vec<LoadedImage>>,
    /// The serials of the images that are loaded or being loaded.
    claimed: Mutex<Vec<u64>>,
    functions: RwLock<FxHashMap<(HostAddr, Dialect), Arc<Function>>>,
}

impl LoadedImages {
    #[inline]
    pub fn are_current(&self) -> bool {
        self.edition.load(Ordering::Acquire) == registry::edition()
    }

    /// The kernel of a region.
    pub fn function(&self, region: HostAddr, dialect: Dialect) -> Result<Arc<Function>> {
        self.functions
            .read()
            .get(&(region, dialect))
            .cloned()
            .ok_or(Error::NoKernel)
    }

    /// Unloads what was unregistered and loads what is new. One thread at a time does this.
    pub fn catch_up(&self, device: &'static Device) -> Result {
        if device.shares_memory() {
            self.edition.store(registry::edition(), Ordering::Release);
            return Ok(());
        }
        let mut claimed = self.claimed.lock();
        let registry::Snapshot {
            edition,
            serials,
            mut new,
        } = registry::snapshot(&claimed);
        claimed.clone_from(&serials);
        drop(claimed);
        // A variable that two images have is OpenACC's, whose regions are not waited for.
        new.sort_by_cached_key(|(_, image)| image.dialect());
        let gone: Vec<_> = self
            .images
            .lock()
            .extract_if(.., |image| !serials.contains(&image.serial))
            .collect();
        gone.into_iter()
            .for_each(|image| self.unload(device, &image));
        for (serial, image) in new {
            device.span(QueueId::Sync, Action::Load, || {
                self.load(device, serial, image)
            })?;
        }
        // A tool that calls back in during a load gets here before that load is done.
        if self.images.lock().len() == serials.len() {
            self.edition.store(edition, Ordering::Release);
        }
        Ok(())
    }

    fn load(&self, device: &'static Device, serial: u64, image: Image) -> Result {
        if device.id.kind == DeviceKind::Emulated {
            emulation::warn_of_declared_variables(&image);
        }
        let facts = Arc::new(ImageFacts::new(image));
        let image = &facts.image;
        let module: Arc<dyn Module> = device.backend.load(image)?.into();
        let variables = image
            .variables
            .iter()
            .filter(|variable| !variable.host.is_empty());
        let twins: Vec<_> = variables
            .map(|variable| Ok((variable, module.variable(variable)?)))
            .collect::<Result<_>>()?;
        let mut table = device.write_table();
        let (mut variables, mut copies, mut duplicates) = (Vec::new(), Vec::new(), Vec::new());
        for (variable @ &Variable { host, .. }, twin) in twins {
            // Two images name one variable when a library's is overridden by the program's, and
            // when a program has regions of both dialects.
            let (Twin::Copy(own) | Twin::Pointer(own)) = twin;
            let original = match table.links.at(host.start().0) {
                Some(link) => Some((link.pointer, POINTER_SIZE)),
                None => table
                    .overlapping(host)
                    .map(|found| (found.translate(host.start()), host.len())),
            };
            if let Some((original, bytes)) = original {
                duplicates.push(Duplicate {
                    original,
                    own,
                    bytes,
                });
                continue;
            }
            match twin {
                Twin::Copy(copy) => {
                    table.insert(Mapping::new(host, copy, Backing::Image), false);
                    copies.push((variable, copy));
                    if host.len() == POINTER_SIZE && variable.is_in_fortran_module() {
                        table.possible_pointers.push(host);
                    }
                }
                Twin::Pointer(pointer) => table.links.insert(Link { host, pointer }),
            }
            variables.push(host);
        }
        drop(table);
        follow_variables(device, &facts, copies)?;
        let (dialect, duplicates) = (image.dialect(), Arc::from(duplicates));
        let regions = image
            .functions
            .iter()
            .map(|function| (function.region, dialect))
            .collect();
        self.functions
            .write()
            .extend(image.functions.iter().cloned().map(|described| {
                (
                    (described.region, dialect),
                    Arc::new(Function {
                        name: described.name.to_string_lossy().into_owned(),
                        described,
                        module: Arc::clone(&module),
                        image: Arc::clone(&facts),
                        duplicates: Arc::clone(&duplicates),
                        private_items: OnceLock::new(),
                        kernel: OnceLock::new(),
                    }),
                )
            }));
        self.images.lock().push(LoadedImage {
            serial,
            regions,
            variables,
            _module: module,
        });
        Ok(())
    }

    fn unload(&self, device: &Device, image: &LoadedImage) {
        let mut functions = self.functions.write();
        for region in &image.regions {
            functions.remove(region);
        }
        image
            .variables
            .iter()
            .for_each(|&host| device.declared.remove(host));
        let mut table = device.write_table();
        for variable in &image.variables {
            if table.links.remove(variable.start().0).is_none() {
                table.remove(variable.start());
            }
        }
    }

    /// Unloads every image.
    pub fn clear(&self) {
        self.edition.store(0, Ordering::Release);
        self.claimed.lock().clear();
        self.functions.write().clear();
        let images = mem::take(&mut *self.images.lock());
        drop(images);
    }
}

/// Takes note of what the variables with a copy of their own start with, for later updates.
fn follow_variables(
    device: &Device,
    facts: &Arc<ImageFacts>,
    mut copies: Vec<(&Variable, DeviceAddr)>,
) -> Result {
    copies.retain(|(variable, copy)| {
        copy.0 != variable.host.start().0 && !pages::is_read_only(variable.host)
    });
    if copies.is_empty() {
        return Ok(());
    }
    let initialised: FxHashSet<_> = facts.image.initialised_variables().collect();
    let stream = &device.queues.synchronous_lane(device.backend).stream;
    for (&Variable { host, ref name, .. }, copy) in copies {
        let (name, mut initial) = (name.to_string_lossy(), vec![0; host.len()]);
        if initialised.contains(&*name) {
            stream.download_bytes(&mut initial, copy, After::Anything)?;
        }
        device.declared.add(declared::Variable::new(
            host,
            copy,
            name.into(),
            Arc::clone(facts),
            initial,
        ));
    }
    Ok(())
}
