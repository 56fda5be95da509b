//! Each setting's value in force, as `acc-rs info` shows it.

use std::path::PathBuf;

use serde_json::Value;

use super::Binding;
use crate::ids::{DeviceType, Geometry};

/// One setting.
pub struct InForce {
    /// Its own variable.
    pub name: &'static str,
    /// Its value, which is null where the runtime or the driver decides.
    pub value: Value,
    /// Whether that is a number of bytes.
    pub is_size: bool,
}

/// The type of a setting.
pub trait Shown {
    const IS_SIZE: bool = false;
    fn shown(&self) -> Value;
}

impl<T: Shown> Shown for Option<T> {
    const IS_SIZE: bool = T::IS_SIZE;
    fn shown(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::shown)
    }
}

impl Shown for usize {
    const IS_SIZE: bool = true;
    fn shown(&self) -> Value {
        (*self).into()
    }
}

impl Shown for u32 {
    fn shown(&self) -> Value {
        (*self).into()
    }
}

impl Shown for bool {
    fn shown(&self) -> Value {
        (*self).into()
    }
}

impl Shown for DeviceType {
    fn shown(&self) -> Value {
        self.name().into()
    }
}

impl Shown for Option<Binding> {
    fn shown(&self) -> Value {
        Value::from(match self {
            None => "none",
            Some(Binding::Shared) => "shared",
            Some(Binding::Exclusive) => "exclusive",
        })
    }
}

impl Shown for Geometry {
    fn shown(&self) -> Value {
        let text = format!("{}:{}:{}", self.gangs, self.workers, self.vector_length);
        (*self != Self::default()).then_some(text).into()
    }
}

impl Shown for PathBuf {
    fn shown(&self) -> Value {
        self.to_string_lossy().into()
    }
}

impl Shown for Vec<PathBuf> {
    fn shown(&self) -> Value {
        let paths = Vec::from_iter(self.iter().map(|path| path.to_string_lossy()));
        (!paths.is_empty()).then(|| paths.join(";")).into()
    }
}
