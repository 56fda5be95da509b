//! Finds a setting under its several names, and says which one was wrong.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::shown::{InForce, Shown};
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
    /// The settings that have been read so far.
    pub(super) in_force: Vec<InForce>,
}

impl<'a> Environment<'a> {
    pub(super) fn new(lookup: &'a mut dyn FnMut(&str) -> Option<OsString>, trust: Trust) -> Self {
        Self {
            lookup,
            trust,
            in_force: Vec::new(),
        }
    }

    /// The strongest name that is set to more than blanks, and its value without them.
    fn find(&mut self, setting: Setting) -> Option<(String, Vec<u8>)> {
        setting.names().find_map(|name| {
            let value = (self.lookup)(&name)?.as_bytes().trim_ascii().to_vec();
            (!value.is_empty()).then_some((name, value))
        })
    }

    /// The setting's value. `parser` is given it trimmed and in lower case.
    pub(super) fn parse<T>(
        &mut self,
        setting: Setting,
        parser: impl FnOnce(&str) -> Result<T, Takes>,
    ) -> Result<Option<T>, ConfigError> {
        let Some((name, bytes)) = self.find(setting) else {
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

    /// Takes note of the value that `read` gives for a setting.
    pub(super) fn settle<T: Shown>(
        &mut self,
        setting: Setting,
        read: impl FnOnce(&mut Self, Setting) -> Result<T, ConfigError>,
    ) -> Result<T, ConfigError> {
        let value = read(self, setting)?;
        self.in_force.extend(setting.name.map(|name| InForce {
            name,
            value: value.shown(),
            is_size: T::IS_SIZE,
        }));
        Ok(value)
    }

    /// A setting that may be left to the runtime.
    pub(super) fn optional<T: Shown>(
        &mut self,
        setting: Setting,
        parser: impl FnOnce(&str) -> Result<T, Takes>,
    ) -> Result<Option<T>, ConfigError> {
        self.settle(setting, |env, setting| env.parse(setting, parser))
    }

    /// A setting that has a `default`.
    pub(super) fn or<T: Shown>(
        &mut self,
        setting: Setting,
        parser: impl FnOnce(&str) -> Result<T, Takes>,
        default: T,
    ) -> Result<T, ConfigError> {
        self.settle(setting, |env, setting| {
            Ok(env.parse(setting, parser)?.unwrap_or(default))
        })
    }

    /// Whether a switch that is off by default is on.
    pub(super) fn is_on(&mut self, setting: Setting) -> Result<bool, ConfigError> {
        self.or(setting, value::flag, false)
    }

    /// The file that the setting names, if the environment may name files.
    pub(super) fn path(&mut self, setting: Setting) -> Option<PathBuf> {
        let (_, bytes) = self.find(setting)?;
        (self.trust == Trust::Full).then(|| OsStr::from_bytes(&bytes).into())
    }

    /// The file that the setting asks to be written, unless it is switched off.
    pub(super) fn output_path(&mut self, setting: Setting) -> Result<Option<PathBuf>, ConfigError> {
        Ok(match self.parse(setting, value::is_path)? {
            Some(true) => self.path(setting),
            _ => None,
        })
    }

    /// The files of a list that semicolons divide.
    pub(super) fn paths(&mut self, setting: Setting) -> Vec<PathBuf> {
        let list = self.path(setting).unwrap_or_default();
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
