//! Optimises an image and has the driver compile it. A function that the driver rejects is tried with less.

use std::borrow::Cow;
use std::ffi::CString;

use acc_ptx::{KernelFacts, Optimized, Remark};
use rustc_hash::FxHashMap;

use super::Gpu;
use super::link::link;
use crate::backend::Handle;
use crate::error::{Error, Result};
use crate::image::Image;
use crate::observe;

/// How often single functions are held back before all are. Each attempt compiles the whole image.
const MOST_LOCAL_ATTEMPTS: usize = 6;

/// A module in the current context.
pub struct Compiled {
    /// The driver's handle.
    pub handle: Handle,
    /// What is known of its kernels.
    pub facts: FxHashMap<String, KernelFacts>,
}

/// Compiles `image`, optimised unless the user says otherwise.
pub fn compile(gpu: &Gpu, image: &Image) -> Result<Compiled> {
    let mut options = image.optimizer_options(gpu.compute_capability()?);
    let (texts, mut attempts) = (Vec::from_iter(image.texts()), 0);
    loop {
        let Optimized {
            objects: changed,
            kernels,
            remarks,
        } = acc_ptx::optimize(&texts, &options);
        let objects = image.objects.iter().zip(&changed).map(|(original, text)| {
            let text = text.as_deref().and_then(|text| CString::new(text).ok());
            text.map_or(Cow::from(original), Cow::Owned)
        });
        match link(gpu.driver, &Vec::from_iter(objects)) {
            Err(Error::Compile(log)) if changed.iter().any(Option::is_some) => {
                attempts += 1;
                let mut blamed = options.hold_back_rejected(&changed, &log);
                if blamed.is_empty() || attempts > MOST_LOCAL_ATTEMPTS {
                    options.level = options.level.lower();
                    blamed = vec!["every function".to_owned()];
                }
                let reason = format!(
                    "rejected: {}",
                    Vec::from_iter(log.lines().take(2)).join(" ")
                );
                let remark = |function| Remark {
                    function,
                    pass: "driver".to_owned(),
                    reason: reason.clone(),
                };
                observe::note_remarks(&Vec::from_iter(blamed.into_iter().map(remark)));
            }
            linked => {
                observe::note_remarks(&remarks);
                let facts = kernels
                    .into_iter()
                    .map(|kernel| (kernel.name.clone(), kernel));
                return Ok(Compiled {
                    handle: linked?,
                    facts: facts.collect(),
                });
            }
        }
    }
}
