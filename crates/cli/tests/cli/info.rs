//! `acc-rs info`. `c_tests/cli` tries it on the fake driver and on a GPU.

use serde_json::{Value, json};

use acc_rs::config::Config;

use crate::support::{Project, finish};

fn json_with(variables: &[(&str, &str)]) -> Value {
    let mut command = Project::new().acc_rs("info --json");
    let outcome = finish(command.envs(variables.iter().copied()));
    serde_json::from_str(&outcome.is_clean().stdout).unwrap()
}

#[test]
fn with_no_gpu_it_says_why() {
    let info = json_with(&[]);
    assert_eq!(
        (&info["devices"], &info["driver"]),
        (&json!([]), &Value::Null)
    );
    let reason = info["why_no_gpu"].as_str().unwrap();
    assert!(
        reason.contains("CUDA") || reason.contains("libcuda"),
        "{reason}"
    );
    finish(&mut Project::new().acc_rs("info"))
        .is_clean()
        .prints(reason)
        .prints("default device  the host");
}

#[test]
fn it_shows_the_devices_and_the_settings_in_force() {
    let info = json_with(&[
        ("ACC_RS_EMULATE", "2"),
        ("ACC_RS_EMULATE_MEMORY", "1g"),
        ("PGI_ACC_BUFFERSIZE", "4M"),
        ("ACC_RS_BIND", " Shared"),
        ("SLURM_LOCALID", "3"),
        ("ACC_RS_TRACE", "a \"b\"\n\\é.json"),
    ]);
    assert_eq!(info["devices"][1]["memory"], 1 << 30);
    assert_eq!(info["devices"][1]["emulated"], true);
    assert_eq!(info["default_device"], "emulated device 1");
    assert_eq!(info["limits"]["ACC_RS_BUFFERSIZE"], 4 << 20);
    assert_eq!(info["settings"]["ACC_RS_BIND"], "shared");
    assert_eq!(info["settings"]["ACC_RS_TRACE"], "a \"b\"\n\\é.json");
}

#[test]
fn no_setting_is_left_out() {
    let info = json_with(&[]);
    let is_ours = |name: &String| name.starts_with("ACC_") || name.starts_with("GOMP_");
    // libgomp's name for the stack size shows as ours.
    let is_alias = |name: &String| name == "GOMP_NVPTX_NATIVE_GPU_THREAD_STACK_SIZE";
    let names = Config::variable_names().into_iter();
    for name in names.filter(|name| is_ours(name) && !is_alias(name)) {
        let shown = info["settings"].get(&name).or(info["limits"].get(&name));
        assert!(shown.is_some(), "{name}");
    }
}

#[test]
fn mistakes_in_the_environment_are_named() {
    let project = Project::new();
    let info = |name, value| finish(project.acc_rs("info").env(name, value));
    info("ACC_RS_PROFIL", "1")
        .succeeds()
        .reports("ACC_RS_PROFIL is set, but");
    info("ACC_RS_CC", "gcc").is_clean();
    info("ACC_RS_PROFILE", "maybe")
        .exits(1)
        .reports("ACC_RS_PROFILE=\"maybe\"");
    info("ACC_DEVICE_TYPE", "nvidia")
        .succeeds()
        .prints("default device  none: ");
}
