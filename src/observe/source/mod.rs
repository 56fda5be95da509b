//! Turns addresses into source locations and names. Nothing is read until one is printed.

mod debug_info;
mod description;
mod name;

use std::fmt;
use std::sync::Arc;

use super::Call;
use crate::address::HostAddr;
pub use description::Source;
pub use name::readable;

/// A place in the program. It prints as `heat.c:42 (solve)`, or as `solve` without `-g`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    instruction: HostAddr,
}

impl Place {
    /// Where `call` was made.
    pub fn of(call: Call) -> Self {
        // A return address is the instruction after the call, which may be on a later line.
        Self {
            instruction: HostAddr(call.caller.0.saturating_sub(1)),
        }
    }

    /// The compute construct that GCC outlined into `host_fn`. In optimised code this is often
    /// a line of its body, whereas the call that launches it is always on the directive's.
    pub fn of_region(host_fn: HostAddr) -> Self {
        Self {
            instruction: host_fn,
        }
    }

    /// Notes which file holds this place, so that it can be printed after a `dlclose`.
    pub fn remember(self) {
        debug_info::remember(self.instruction);
    }

    /// What the program's debug information and symbols say about this place.
    pub fn source(self) -> Arc<Source> {
        debug_info::source_at(self.instruction)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.source().label)
    }
}

/// The global variable that holds `address`: `grid`, or `grid+800` for an address inside it.
pub fn variable_name(address: HostAddr) -> Option<String> {
    let (symbol, offset) = debug_info::symbol_at(address)?;
    let name = name::readable(&symbol);
    Some(match offset {
        0 => name,
        _ => format!("{name}+{offset}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[unsafe(no_mangle)]
    static ACC_RS_TEST_TABLE: [u64; 16] = [7; 16];

    #[test]
    fn a_function_is_found_with_its_file_and_line() {
        #[rustfmt::skip]
        fn marker() -> u32 { line!() }
        let place = Place::of_region(HostAddr::of(marker as *const ()));
        let expected = format!("mod.rs:{} (", marker());
        assert!(place.to_string().starts_with(&expected), "{place}");
    }

    #[test]
    fn globals_have_names_and_the_heap_has_none() {
        let table = HostAddr::of(&raw const ACC_RS_TEST_TABLE);
        assert_eq!(variable_name(table).unwrap(), "ACC_RS_TEST_TABLE");
        assert_eq!(variable_name(table + 24).unwrap(), "ACC_RS_TEST_TABLE+24");
        assert_eq!(variable_name(HostAddr::of(vec![0_u8; 64].as_ptr())), None);
    }

    #[test]
    fn the_label_uses_what_there_is() {
        let label = |line, symbol| Source::new(line, symbol, "a.out+0x10".into()).label;
        let line = Some(("/src/heat.c", 42));
        assert_eq!(label(line, Some("solve._omp_fn.0")), "heat.c:42 (solve)");
        assert_eq!(label(None, Some("solve")), "solve");
        assert_eq!(label(None, None), "a.out+0x10");
        assert_eq!(label(Some(("a\n\"b\".c", 1)), None), "a\u{fffd}\"b\".c:1");
    }

    #[test]
    fn no_call_is_an_unknown_place() {
        assert_eq!(Place::of(Call::current()).to_string(), "an unknown place");
    }
}
