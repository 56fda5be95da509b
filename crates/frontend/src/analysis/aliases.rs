//! Whether two accesses that reach their storage in different ways may meet.

use super::accesses::Access;
use crate::model::{Attributes, Expr, Unit};

/// The pointer, array or structure that `access` stays within, if generated code can name it.
pub fn base_of(access: &Access) -> Option<Expr> {
    if access.follows_pointer() {
        access.pointer.clone()
    } else {
        access.root.map(Expr::variable)
    }
}

/// Whether some other name than its own may reach the storage.
pub fn is_reachable(unit: &Unit, access: &Access) -> bool {
    let reachable = Attributes::TARGET | Attributes::OVERLAID | Attributes::CAPTURED;
    access.follows_pointer() || access.attributes.intersects(reachable) || !unit.is_fortran()
}

/// Whether it goes through a pointer of C that is as the caller gave it.
fn is_callers(access: &Access) -> bool {
    access.follows_pointer()
        && access.attributes.contains(Attributes::ARGUMENT)
        && !access.attributes.contains(Attributes::ASSIGNED)
}

/// Whether the language rules out that `other` reaches what `one` does.
fn excludes(unit: &Unit, one: &Access, other: &Access) -> bool {
    let has = |access: &Access, attributes| access.attributes.intersects(attributes);
    if unit.is_fortran() {
        let is_pointer = |access: &Access| {
            access.follows_pointer()
                || access
                    .attributes
                    .contains(Attributes::ARGUMENT | Attributes::TARGET)
        };
        let meets = |one: &Access, other: &Access| {
            (is_pointer(one) && (other.follows_pointer() || has(other, Attributes::TARGET)))
                || (has(one, Attributes::OVERLAID) && is_reachable(unit, other))
        };
        return !meets(one, other) && !meets(other, one);
    }
    match (one.follows_pointer(), other.follows_pointer()) {
        (false, false) => !has(one, Attributes::OVERLAID) && !has(other, Attributes::OVERLAID),
        // Another pointer may have been made from a `restrict` one, unless it has a different origin.
        (true, true) => {
            has(one, Attributes::RESTRICT)
                && (has(other, Attributes::RESTRICT)
                    || (is_callers(other) && !has(one, Attributes::ALLOCATABLE)))
        }
        (true, false) => {
            has(one, Attributes::RESTRICT) || (is_callers(one) && !has(other, Attributes::STATIC))
        }
        (false, true) => false,
    }
}

pub fn may_meet(unit: &Unit, one: &Access, other: &Access) -> bool {
    let is_equivalenced = unit.is_fortran()
        && one
            .attributes
            .intersection(other.attributes)
            .contains(Attributes::OVERLAID);
    let is_unknown = one.root.is_none() || other.root.is_none();
    (is_equivalenced || one.of.may_share_storage(&other.of))
        && (is_unknown || !(excludes(unit, one, other) || excludes(unit, other, one)))
}
