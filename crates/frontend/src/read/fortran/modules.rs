//! What gfortran's module files say of OpenACC, which its dump leaves out.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::directive::Level;

#[derive(Default)]
pub struct ModuleFacts {
    /// The module and name of each variable that a `declare` directive puts on the device.
    pub declared: FxHashSet<(String, String)>,
    /// Whether one of those is allocatable.
    pub declares_allocatable: bool,
    pub routines: FxHashMap<String, Level>,
}

impl ModuleFacts {
    /// Each text has entries like `3 'name' 'module' '' 1 ((VARIABLE ... OACC_DECLARE_CREATE) ...`.
    pub fn read(texts: &[String]) -> Self {
        let mut facts = Self::default();
        for text in texts.iter().map(|text| text.replace("(\n", "(")) {
            for (at, _) in text.match_indices("OACC_") {
                let Some((before, attributes)) = text[..at].rsplit_once("((") else {
                    continue;
                };
                let mut quoted = before.rsplit('\'').skip(3).step_by(2);
                let (Some(module), Some(name)) = (quoted.next(), quoted.next()) else {
                    continue;
                };
                let word = text[at..]
                    .split([' ', '\n', ')'])
                    .next()
                    .unwrap_or_default();
                let level = match word.strip_prefix("OACC_ROUTINE_LOP_") {
                    Some("GANG") => Level::Gang,
                    Some("WORKER") => Level::Worker,
                    Some("VECTOR") => Level::Vector,
                    Some(_) => Level::Seq,
                    None if word.starts_with("OACC_DECLARE") && !word.ends_with("LINK") => {
                        facts.declares_allocatable |= attributes.contains("ALLOCATABLE");
                        facts.declared.insert((module.to_owned(), name.to_owned()));
                        continue;
                    }
                    None => continue,
                };
                facts.routines.insert(name.to_owned(), level);
            }
        }
        facts
    }
}
