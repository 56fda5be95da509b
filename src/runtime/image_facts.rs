//! What an image's code tells about the data that GCC's calls leave unclear. Worked out when first asked.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use acc_ptx::PrivateItem;
use rustc_hash::FxHashMap;

use crate::image::Image;

/// The facts of one image.
pub struct ImageFacts {
    /// The image.
    pub image: Image,
    /// For each kernel, the number of its object and its place there.
    bodies: OnceLock<FxHashMap<String, (usize, Range<usize>)>>,
    written_variables: OnceLock<BTreeSet<String>>,
}

impl ImageFacts {
    /// Keeps `image`, to be read if a question comes.
    pub fn new(image: Image) -> Self {
        Self {
            image,
            bodies: OnceLock::new(),
            written_variables: OnceLock::new(),
        }
    }

    /// The items that `kernel` treats as it would a `firstprivate` variable.
    pub fn private_items(&self, kernel: &str) -> Vec<PrivateItem> {
        let bodies = self.bodies.get_or_init(|| {
            let objects = self
                .image
                .texts()
                .enumerate()
                .filter(|(_, text)| text.contains(".entry"));
            let kernels = objects.flat_map(|(object, text)| {
                acc_ptx::kernel_bodies(text)
                    .map(move |(name, body)| (name.to_owned(), (object, body)))
            });
            kernels.collect()
        });
        let found = bodies.get(kernel).and_then(|(object, body)| {
            Some(acc_ptx::private_items(
                self.image.text(*object)?,
                body.clone(),
            ))
        });
        found.unwrap_or_default()
    }

    /// Whether the image's code may write the global `variable`.
    pub fn may_write(&self, variable: &str) -> bool {
        let written = self.written_variables.get_or_init(|| {
            let names = self
                .image
                .variables
                .iter()
                .filter_map(|each| each.name.to_str().ok());
            let names: BTreeSet<_> = names.collect();
            let users = self
                .image
                .texts()
                .filter(|text| names.iter().any(|name| text.contains(name)));
            users
                .flat_map(|text| acc_ptx::written_variables(text, &names))
                .map(str::to_owned)
                .collect()
        });
        written.contains(variable)
    }
}
