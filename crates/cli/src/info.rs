//! `acc-rs info`: the devices and settings that a program started here would have.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use acc_rs::backend::Description;
use acc_rs::config::{self, Config, InForce};
use acc_rs::ids::{DeviceId, DeviceKind};
use acc_rs::observe::Bytes;
use acc_rs::runtime::{self, Survey};
use anyhow::Result;
use clap::Args;
use serde_json::{Map, Value, json};

use crate::compile::Language;
use crate::installation::Installation;
use crate::report;

#[derive(Args)]
pub struct Options {
    /// Print JSON, with sizes in bytes and null for what is left to the runtime
    #[arg(long)]
    json: bool,
}

/// The variables that look like ours, but that nothing reads.
fn unknown_variables() -> Vec<String> {
    let mut known = Config::variable_names();
    known.extend(Language::ALL.map(|language| language.variable().to_owned()));
    env::vars_os()
        .map(|(name, _)| name.display().to_string())
        .filter(|name| name.to_ascii_uppercase().starts_with("ACC_RS_") && !known.contains(name))
        .collect()
}

fn capability(description: &Description) -> Option<String> {
    (description.compute_capability).map(|tenths| format!("{}.{}", tenths / 10, tenths % 10))
}

struct Info<'a> {
    library: &'a Path,
    config: &'a Config,
    limits: Vec<InForce>,
    settings: Vec<InForce>,
    survey: Survey,
    /// The device of a program that chooses none, or why it would fail.
    default_device: Result<DeviceId, String>,
}

impl Info<'_> {
    fn devices(&self) -> &[(DeviceId, Description)] {
        self.survey.as_deref().unwrap_or_default()
    }

    fn driver(&self) -> Option<&str> {
        let (id, description) = self.devices().first()?;
        (id.kind == DeviceKind::Cuda).then_some(&description.driver)
    }

    fn json(&self) -> Value {
        let object = |rows: &[InForce]| {
            Map::from_iter(
                rows.iter()
                    .map(|row| (row.name.to_owned(), row.value.clone())),
            )
        };
        let devices = self.devices().iter().map(|(id, description)| {
            json!({
                "number": id.number,
                "name": description.name,
                "emulated": id.kind == DeviceKind::Emulated,
                "simulated": id.kind == DeviceKind::Simulated,
                "memory": description.memory,
                "compute_capability": capability(description),
            })
        });
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "library": self.library.display().to_string(),
            "driver": self.driver(),
            "devices": Vec::from_iter(devices),
            "why_no_gpu": self.survey.as_ref().err(),
            "default_device": self.default_device.as_ref().ok().map(DeviceId::to_string),
            "rank": self.config.rank,
            "local_rank": self.config.local_rank,
            "limits": object(&self.limits),
            "settings": object(&self.settings),
        })
    }

    fn overview(&self) -> Vec<(String, String)> {
        let mut rows = Vec::new();
        let mut add = |label: &str, value: String| rows.push((label.to_owned(), value));
        add("library", self.library.display().to_string());
        if let Some(driver) = self.driver() {
            add("driver", driver.to_owned());
        }
        for (id, description) in self.devices() {
            let memory = Bytes::of(description.memory);
            let summary = match capability(description) {
                Some(version) => format!(
                    "{}, {memory}, compute capability {version}",
                    description.name
                ),
                None => memory.to_string(),
            };
            add(&id.to_string(), summary);
        }
        if let Err(reason) = &self.survey {
            add("no GPU", reason.clone());
        }
        if let (Some(rank), Some(local)) = (self.config.rank, self.config.local_rank) {
            add("rank", format!("{rank}, and {local} on this node"));
        }
        match &self.default_device {
            Ok(device) => add("default device", device.to_string()),
            Err(reason) => add("default device", format!("none: {reason}")),
        }
        rows
    }

    fn text(&self) -> String {
        let limits = self.limits.iter().map(|InForce { name, value, .. }| {
            let size = value.as_u64().map(|bytes| Bytes(bytes).to_string());
            (name, size.unwrap_or("default".into()))
        });
        let settings = self.settings.iter().map(|InForce { name, value, .. }| {
            let text = match value {
                Value::Null => "not set".into(),
                &Value::Bool(on) => if on { "on" } else { "off" }.into(),
                Value::String(text) => text.clone(),
                number => number.to_string(),
            };
            (name, text)
        });
        [
            report::table(
                concat!("acc-rs ", env!("CARGO_PKG_VERSION")),
                self.overview(),
            ),
            report::table("Limits", limits),
            report::table("Settings", settings),
        ]
        .concat()
    }
}

pub fn info(options: &Options) -> Result<ExitCode> {
    for name in unknown_variables() {
        report::warning(format_args!(
            "{name} is set, but acc-rs has no such variable"
        ));
    }
    let (limits, settings) = Config::in_force()?
        .into_iter()
        .partition(|setting| setting.is_size);
    let info = Info {
        limits,
        settings,
        library: &Installation::of_this_command()?.library()?,
        config: config::config()?,
        survey: runtime::survey(),
        default_device: runtime::selection::chosen()
            .map(|device| device.id)
            .map_err(|error| error.to_string()),
    };
    report::print(&match options.json {
        true => format!("{:#}\n", info.json()),
        false => info.text(),
    })?;
    Ok(ExitCode::SUCCESS)
}
