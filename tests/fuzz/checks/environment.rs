//! Any environment gives settings within their limits, or one short line that blames the right variable.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

use acc_rs::config::{Config, ConfigError, MAX_EMULATED_DEVICES, Trust};
use arbitrary::{Result, Unstructured};

type Variables = BTreeMap<&'static str, Vec<u8>>;

static NAMES: LazyLock<Vec<String>> = LazyLock::new(Config::variable_names);

/// What values are made of, with bars between.
const PIECES: &str = "0|1|4|64|65|512|2147483648|18446744073709551616|0x|e|.|-|+|_|:|,|;| |\n|k|M|gib|\
                      T|on|no|all|host|gpu|shared|exclusive|é";

fn value(input: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    if input.ratio(1, 8)? {
        return input.arbitrary();
    }
    let pieces: Vec<_> = PIECES.split('|').collect();
    let chosen = (0..input.int_in_range(1..=4)?).map(|_| input.choose(&pieces).copied());
    Ok(chosen.collect::<Result<String>>()?.into_bytes())
}

fn read(variables: &Variables, trust: Trust) -> std::result::Result<Config, ConfigError> {
    let lookup = |name: &str| variables.get(name).cloned().map(OsString::from_vec);
    Config::from_lookup(lookup, trust)
}

/// The limits that `docs/environment.md` states.
fn is_within_limits(config: &Config) -> bool {
    let within =
        |size: Option<usize>, least, most| size.is_none_or(|n| (least..=most).contains(&n));
    let shape = config.default_geometry;
    let indices = [config.device_num, config.rank, config.local_rank];
    let mut ints =
        indices
            .into_iter()
            .flatten()
            .chain([shape.gangs, shape.workers, shape.vector_length]);
    config
        .emulate
        .is_none_or(|count| (1..=MAX_EMULATED_DEVICES).contains(&count))
        && within(Some(config.emulate_memory), 4 << 10, 1 << 40)
        && within(config.buffer_size, 4 << 10, 1 << 30)
        && within(config.pool_limit, 0, 1 << 50)
        && within(config.stack_size, 16, 512 << 10)
        && within(config.heap_size, 4 << 10, 1 << 40)
        && ints.all(|number| i32::try_from(number).is_ok())
}

/// Says whether the environment was accepted and changed a setting.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let input = &mut Unstructured::new(bytes);
    let mut variables = Variables::new();
    for _ in 0..input.int_in_range(1..=3)? {
        variables.insert(input.choose(&NAMES)?, value(input)?);
    }
    let outcome = read(&variables, Trust::Full);

    let without_paths = outcome.clone().map(|config| Config {
        trace: None,
        proflib: Vec::new(),
        nsight: false,
        ..config
    });
    assert_eq!(read(&variables, Trust::NoPaths), without_paths);

    let mut retyped = variables.clone();
    for value in retyped.values_mut() {
        *value = [b" \t", &value.to_ascii_uppercase()[..], b"\r\n"].concat();
    }
    let blamed = |error: ConfigError| error.variable;
    assert_eq!(
        read(&retyped, Trust::NoPaths).map_err(blamed),
        without_paths.map_err(blamed)
    );

    match &outcome {
        Ok(config) => assert!(is_within_limits(config), "{config:?}"),
        Err(error) => {
            let message = error.to_string();
            assert!(
                message.len() < 1000 && !message.contains(char::is_control),
                "{message}"
            );
            variables.retain(|&name, _| name == error.variable || name == "ACC_RS_BIND");
            assert_eq!(
                read(&variables, Trust::Full),
                outcome,
                "it is wrong by itself"
            );
        }
    }
    Ok(outcome.is_ok_and(|config| config != Config::default()))
}
