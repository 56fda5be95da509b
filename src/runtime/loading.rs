//! Loads the program's images on a device, and enters their `declare` variables in its present table.

use std::sync::{Arc, Once};

use rustc_hash::FxHashSet;

use super::declared::DeclaredVariable;
use super::image_facts::ImageFacts;
use super::images::Duplicate;
use super::table::{Backing, Link, Mapping};
use super::{Device, registry};
use crate::address::{DeviceAddr, HostRange, POINTER_SIZE};
use crate::backend::{After, LoadedModule, Twin};
use crate::error::Result;
use crate::host::pages;
use crate::ids::{DeviceKind, QueueId};
use crate::image::{Image, Variable};
use crate::observe::{Action, variable_name, warn};

/// Unloads what was unregistered and loads what is new. One thread at a time does this.
pub fn catch_up(device: &'static Device) -> Result {
    if device.shares_memory() {
        device.images.note_edition(registry::edition());
        return Ok(());
    }
    let registry::Snapshot {
        edition,
        serials,
        mut new,
    } = device.images.claim_registered();
    // OpenACC's images come first, so that the present table has their copy of a variable that both
    // kinds have. OpenMP's regions are synchronous, and so can copy it in and back.
    new.sort_by_cached_key(|(_, image)| image.dialect());
    for image in device.images.remove_all_but(&serials) {
        remove_variables(device, &image.variables);
    }
    for (serial, image) in new {
        device.span(QueueId::Sync, Action::Load, || load(device, serial, image))?;
    }
    // A tool that calls back in during a load gets here before that load is done.
    if device.images.count() == serials.len() {
        device.images.note_edition(edition);
    }
    Ok(())
}

fn load(device: &'static Device, serial: u64, image: Image) -> Result {
    if device.id.kind == DeviceKind::Emulated {
        warn_of_declared_variables(&image);
    }
    let facts = Arc::new(ImageFacts::new(image));
    let image = &facts.image;
    let module: Arc<dyn LoadedModule> = device.backend.load(image)?.into();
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
                if host.len() == POINTER_SIZE {
                    table.possible_pointers.push(host);
                }
            }
            Twin::Pointer(pointer) => table.links.insert(Link { host, pointer }),
        }
        variables.push(host);
    }
    drop(table);
    follow_variables(device, &facts, copies)?;
    device
        .images
        .add(serial, module, facts, variables, duplicates);
    Ok(())
}

fn remove_variables(device: &Device, variables: &[HostRange]) {
    variables
        .iter()
        .for_each(|&host| device.declared.remove(host));
    let mut table = device.write_table();
    for variable in variables {
        if table.links.remove(variable.start().0).is_none() {
            table.remove(variable.start());
        }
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
    let stream = &device.queues.synchronous_channel(device.backend).stream;
    for (&Variable { host, ref name, .. }, copy) in copies {
        let (name, mut initial) = (name.to_string_lossy(), vec![0; host.len()]);
        if initialised.contains(&*name) {
            stream.download_bytes(&mut initial, copy, After::Anything)?;
        }
        device.declared.add(DeclaredVariable::new(
            host,
            copy,
            name.into(),
            Arc::clone(facts),
            initial,
        ));
    }
    Ok(())
}

/// On an emulated device a region runs as host code, which names a `declare` variable by the host's address.
fn warn_of_declared_variables(image: &Image) {
    static WARNED: Once = Once::new();
    if let Some(start) = image
        .variables
        .first()
        .map(|variable| variable.host.start())
    {
        WARNED.call_once(|| {
            let name = variable_name(start).unwrap_or_else(|| format!("the one at {start}"));
            warn(format_args!(
                "an emulated device has no copy of its own of `declare` variables, such as {name}\n\
                 Regions use the host's, so a missing `update` of one shows only on a GPU."
            ));
        });
    }
}
