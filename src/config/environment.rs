//! Finds a setting under its several names, and says which one was wrong.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::value::{self, Takes};

/// The prefixes of NVIDIA's variables, from the strongest to the weakest.
const NVIDIA_PREFIXES: [&str; 3] = ["NVCOMPILER_ACC_", "NV_ACC_", "PGI_ACC_"];

/// How many characters of a bad value an error repeats.
const SHOWN_CHARACTERS: usize = 60;

/// A variable whose value has no meaning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{variable}={value:?} is not valid: it takes {takes}")]
pub struct ConfigError {
    /// The variable's name, as it was set.
    pub variable: String,
    /// Its value, cut short if it is long.
    pub value: String,
    /// The values that would do.
    pub takes: String,
}

/// Whether the environment may name files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Whoever set it has all the process's privileges.
    Full,
    /// The process is set-uid or the like, so it loads and writes no file at its caller's word.
    NoPaths,
}

impl Trust {
    /// What the kernel said when it started this process.
    pub fn of_this_process() -> Self {
        // SAFETY: `getauxval` only reads the auxiliary vector, and accepts any key.
        match unsafe { libc::getauxval(libc::AT_SECURE) } {
            0 => Self::Full,
            _ => Self::NoPaths,
        }
    }
}

/// The names of one setting.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    name: Option<&'static str>,
    nvidia_suffix: Option<&'static str>,
}

impl Setting {
    /// A setting with one name.
    pub(super) fn ours(name: &'static str) -> Self {
        Self {
            name: Some(name),
            nvidia_suffix: None,
        }
    }

    /// A setting that NVIDIA's compilers have too. `name` wins over theirs.
    pub(super) fn shared(name: &'static str, nvidia_suffix: &'static str) -> Self {
        Self {
            name: Some(name),
            nvidia_suffix: Some(nvidia_suffix),
        }
    }

    /// A setting with NVIDIA's names only.
    pub(super) fn nvidias(suffix: &'static str) -> Self {
        Self {
            name: None,
            nvidia_suffix: Some(suffix),
        }
    }

    fn names(self) -> impl Iterator<Item = String> {
        let nvidias = self
            .nvidia_suffix
            .into_iter()
            .flat_map(|suffix| NVIDIA_PREFIXES.map(|prefix| format!("{prefix}{suffix}")));
        self.name.map(str::to_owned).into_iter().chain(nvidias)
    }
}

/// A set of variables to read settings from.
pub(super) struct Environment<'a> {
    lookup: &'a mut dyn FnMut(&str) -> Option<OsString>,
    trust: Trust,
}

impl<'a> Environment<'a> {
    pub(super) fn new(lookup: &'a mut dyn FnMut(&str) -> Option<OsString>, trust: Trust) -> Self {
        Self { lookup, trust }
    }

    /// The strongest name that is set to more than blanks, and its value without them.
    fn find(&mut self, variable: Setting) -> Option<(String, Vec<u8>)> {
        variable.names().find_map(|name| {
            let value = (self.lookup)(&name)?.as_bytes().trim_ascii().to_vec();
            (!value.is_empty()).then_some((name, value))
        })
    }

    /// The setting's value. `parser` is given it trimmed and in lower case.
    pub(super) fn parse<T>(
        &mut self,
        variable: Setting,
        parser: impl FnOnce(&str) -> Result<T, Takes>,
    ) -> Result<Option<T>, ConfigError> {
        let Some((name, bytes)) = self.find(variable) else {
            return Ok(None);
        };
        let text = String::from_utf8_lossy(&bytes);
        match parser(&text.to_ascii_lowercase()) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(takes) => Err(ConfigError {
                variable: name,
                value: shortened(&text),
                takes: takes.into_owned(),
            }),
        }
    }

    /// Whether a switch that is off by default is on.
    pub(super) fn is_on(&mut self, variable: Setting) -> Result<bool, ConfigError> {
        Ok(self.parse(variable, value::flag)? == Some(true))
    }

    /// The file that the setting names, if the environment may name files.
    pub(super) fn path(&mut self, variable: Setting) -> Option<PathBuf> {
        let (_, bytes) = self.find(variable)?;
        (self.trust == Trust::Full).then(|| OsStr::from_bytes(&bytes).into())
    }

    /// The file that the setting asks to be written, unless it is switched off.
    pub(super) fn output_path(
        &mut self,
        variable: Setting,
    ) -> Result<Option<PathBuf>, ConfigError> {
        Ok(match self.parse(variable, value::is_path)? {
            Some(true) => self.path(variable),
            _ => None,
        })
    }

    /// The files of a list that semicolons divide.
    pub(super) fn paths(&mut self, variable: Setting) -> Vec<PathBuf> {
        let list = self.path(variable).unwrap_or_default();
        list.as_os_str()
            .as_bytes()
            .split(|&byte| byte == b';')
            .map(<[u8]>::trim_ascii)
            .filter(|path| !path.is_empty())
            .map(|path| OsStr::from_bytes(path).into())
            .collect()
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
