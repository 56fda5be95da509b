//! Data directives and routines.

mod checking;
mod directive;
mod dropped;
mod enter;
mod exit;
mod leftovers;
mod lending;
mod lifetime;
mod lookup;
mod managed;
mod mapped;
mod outgoing;
mod pieces;
mod pointers;
mod regions;
mod release;
pub mod requests;
mod section;
mod survey;
mod unstructured;
mod update;

pub use self::directive::Directive;
pub(super) use self::enter::{Entered, enter};
pub(super) use self::exit::exit;
pub(super) use self::leftovers::make_way_for;
pub(super) use self::lending::with_device_pointers;
pub use self::lifetime::Lifetime;
pub(super) use self::lookup::{copy_of, note_use_of_copy};
pub use self::lookup::{device_address, host_address, is_present, use_device};
pub use self::mapped::{map, unmap};
pub use self::pointers::mark_descriptors;
pub use self::regions::{begin_empty_region, begin_region, end_region, queue_next_region};
pub use self::section::Section;
pub use self::unstructured::{enter_data, exit_data};
pub use self::update::{Origin, expect_whole_update, update};
