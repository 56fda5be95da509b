//! The kinds of value that variables hold. Each parser is given trimmed, lower-case text.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::Binding;
use crate::ids::{DeviceType, Geometry};

/// The values that would have done, in words that follow "it takes".
pub(super) type Takes = Cow<'static, str>;

/// The largest number that C's `int` holds.
const INT_MAX: u32 = i32::MAX.cast_unsigned();

fn whole_number(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

pub(super) fn flag(text: &str) -> Result<bool, Takes> {
    match text {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => whole_number(text)
            .map(|number| number != 0)
            .ok_or("1 or 0 (also true or false, yes or no, on or off)".into()),
    }
}

/// Whether a setting that takes a path has one. It is easily taken for a switch.
pub(super) fn is_path(text: &str) -> Result<bool, Takes> {
    match flag(text) {
        Ok(true) => Err("the path of a file to write, such as run.json".into()),
        Ok(false) => Ok(false),
        Err(_) => Ok(true),
    }
}

pub(super) fn number(max: u32) -> impl Fn(&str) -> Result<u32, Takes> {
    move |text| {
        whole_number(text)
            .filter(|&number| number <= max)
            .ok_or_else(|| format!("a whole number from 0 to {max}").into())
    }
}

/// A device's or a rank's number.
pub(super) fn index(text: &str) -> Result<u32, Takes> {
    number(INT_MAX)(text)
}

/// Bytes. Every unit is a power of 1024, as in `OMP_STACKSIZE` and NVIDIA's variables.
pub(super) fn size(limits: RangeInclusive<usize>) -> impl Fn(&str) -> Result<usize, Takes> {
    move |text| {
        let bytes = parse_size::Config::new().with_binary().parse_size(text);
        bytes
            .ok()
            .and_then(|bytes| usize::try_from(bytes).ok())
            .filter(|bytes| limits.contains(bytes))
            .ok_or_else(|| {
                let (min, max) = (with_unit(*limits.start()), with_unit(*limits.end()));
                format!("a size from {min} to {max}, in bytes or with a unit (K, M, G or T)").into()
            })
    }
}

/// A power of two as `size` reads it.
fn with_unit(bytes: usize) -> String {
    let units = ["", "K", "M", "G", "T"];
    let power = (bytes.checked_ilog(1024).unwrap_or(0) as usize).min(units.len() - 1);
    format!("{}{}", bytes >> (10 * power), units[power])
}

pub(super) fn device_type(text: &str) -> Result<Option<DeviceType>, Takes> {
    match text.strip_prefix("acc_device_").unwrap_or(text) {
        "nvidia" | "gpu" | "cuda" | "nvptx" | "tesla" | "not_host" => Ok(Some(DeviceType::Nvidia)),
        "host" | "cpu" | "multicore" => Ok(Some(DeviceType::Host)),
        "default" => Ok(None),
        _ => Err("nvidia, host or default".into()),
    }
}

pub(super) fn binding(text: &str) -> Result<Option<Binding>, Takes> {
    match text.replace(['-', '_', ' '], "").as_str() {
        "shared" | "roundrobin" => Ok(Some(Binding::Shared)),
        "exclusive" => Ok(Some(Binding::Exclusive)),
        "none" => Ok(None),
        _ if flag(text) == Ok(false) => Ok(None),
        _ => Err(
            "shared (ranks take the GPUs in turn), exclusive (one rank a GPU, the rest on the \
             host) or none"
                .into(),
        ),
    }
}

/// `gangs:workers:vector`, where any may be left out.
pub(super) fn geometry(text: &str) -> Result<Geometry, Takes> {
    let mut fields = text.split(':').map(str::trim_ascii);
    let mut next = || match fields.next() {
        None | Some("" | "-") => Some(0),
        Some(field) => index(field).ok(),
    };
    match (next(), next(), next(), fields.next()) {
        (Some(gangs), Some(workers), Some(vector_length), None) => Ok(Geometry {
            gangs,
            workers,
            vector_length,
        }),
        _ => Err("gangs:workers:vector, each a whole number or left out, such as 1024:4".into()),
    }
}

/// NVIDIA's bits, as numbers or words that commas, blanks, `+` or `|` divide.
pub(super) fn notify(text: &str) -> Result<u32, Takes> {
    let bits = |item: &str| match item {
        "launch" | "launches" | "kernel" | "kernels" => Some(1),
        "transfer" | "transfers" | "data" => Some(2),
        "region" | "regions" => Some(4),
        "wait" | "waits" => Some(8),
        "allocation" | "allocations" => Some(16),
        "all" => Some(31),
        other => whole_number(other).or_else(|| flag(other).ok().map(u32::from)),
    };
    text.split([',', '+', '|', ' '])
        .filter(|item| !item.is_empty())
        .try_fold(0, |all, item| Some(all | bits(item)?))
        .ok_or(
            "a sum of 1 (launches), 2 (transfers), 4 (regions), 8 (waits) and 16 (allocations), \
             those words with commas between them, or all"
                .into(),
        )
}
