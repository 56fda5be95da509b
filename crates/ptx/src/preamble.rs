//! Decides whether an object can take combiners, and makes its first lines allow them.

use std::collections::BTreeSet;

use super::reduction::Reduction;
use super::syntax::Module;
use super::{Edit, Target, combiner};

/// The `.version` and `.target` of an object that has combiners.
pub struct Preamble {
    version: (u32, u32),
    /// The architecture that the combiners are written for.
    pub sm: u32,
    raises_target: bool,
}

impl Preamble {
    /// `None` where the object cannot take combiners, or has them already.
    pub fn for_combiners(ptx: &str, module: &Module, target: Target) -> Option<Self> {
        let version = module.version_in(ptx)?;
        let written = ptx[module.target.clone()].strip_prefix("sm_")?;
        let written: u32 = written.trim_end_matches(char::is_alphabetic).parse().ok()?;
        // Atomics on 64 bits need sm_35, and on doubles sm_60. From sm_70 on, warps converge by other rules.
        let wanted = [60, 35]
            .into_iter()
            .find(|sm| *sm <= target.compute_capability)?;
        let first_body = module.definitions.first()?.body.start;
        let is_in_order = [
            module.version.start,
            module.target.start,
            module.address_size.start,
            first_body,
        ]
        .is_sorted();
        (is_in_order
            && &ptx[module.address_size.clone()] == "64"
            && !ptx.contains(combiner::PREFIX))
        .then_some(Self {
            // `activemask` came with version 6.2.
            version: version.max((6, 2)),
            sm: written.max(wanted),
            raises_target: written < wanted,
        })
    }

    /// Raises the version and target, and declares `combiners` and what they need.
    pub fn edits(&self, module: &Module, combiners: &BTreeSet<Reduction>) -> Vec<Edit> {
        let mut declarations = String::from("\n");
        if !combiners
            .iter()
            .all(|&each| combiner::is_native(each, self.sm))
        {
            declarations += combiner::TABLES;
        }
        declarations.extend(combiners.iter().map(|&each| combiner::prototype(each)));
        let mut edits = vec![(
            module.version.clone(),
            format!("{}.{}", self.version.0, self.version.1),
        )];
        edits.extend(
            self.raises_target
                .then(|| (module.target.clone(), format!("sm_{}", self.sm))),
        );
        edits.push((
            module.address_size.end..module.address_size.end,
            declarations,
        ));
        edits
    }
}
