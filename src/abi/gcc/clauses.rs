//! Turns GCC's three parallel arrays into typed clauses.

use std::ffi::c_void;

use crate::abi::decode;
use crate::address::{DeviceAddr, HostAddr, HostRange, POINTER_SIZE};
use crate::error::{Error, Result};
use crate::runtime::clause::{Clause, Data, IfAbsent, PerClause, Pointer};

/// The map kinds: the low byte of a kind. The high byte is the logarithm of the alignment.
mod kind {
    pub const ALLOC: u8 = 0x00;
    pub const TO: u8 = 0x01;
    pub const FROM: u8 = 0x02;
    pub const TO_FROM: u8 = 0x03;
    pub const POINTER: u8 = 0x04;
    pub const DESCRIPTOR: u8 = 0x05;
    pub const PRESENT: u8 = 0x06;
    pub const DELETE: u8 = 0x07;
    pub const DEVICE_POINTER: u8 = 0x08;
    pub const DEVICE_RESIDENT: u8 = 0x09;
    pub const LINK: u8 = 0x0a;
    pub const IF_PRESENT: u8 = 0x0b;
    pub const FIRSTPRIVATE: u8 = 0x0c;
    pub const FIRSTPRIVATE_INT: u8 = 0x0d;
    pub const USE_DEVICE: u8 = 0x0e;
    pub const ZERO_LENGTH: u8 = 0x0f;
    pub const USE_DEVICE_IF_PRESENT: u8 = 0x10;
    pub const RELEASE: u8 = 0x17;
    pub const STRUCT: u8 = 0x1c;
    pub const ALWAYS_POINTER: u8 = 0x1d;
    pub const POINTER_TO_ZERO_LENGTH: u8 = 0x1e;
    pub const DELETE_ZERO_LENGTH: u8 = 0x1f;
    pub const ATTACH: u8 = 0x50;
    pub const DETACH: u8 = 0x51;
    pub const ATTACH_ZERO_LENGTH: u8 = 0x52;
    pub const STRUCT_UNORDERED: u8 = 0x5c;
    pub const FORCE_ALLOC: u8 = 0x80;
    pub const FORCE_TO: u8 = 0x81;
    pub const FORCE_FROM: u8 = 0x82;
    pub const FORCE_TO_FROM: u8 = 0x83;
    pub const FORCE_DETACH: u8 = 0xd1;

    // OpenMP adds these to a kind up to `TO_FROM`.
    pub const ALWAYS: u8 = 0x10;
    pub const IMPLICIT: u8 = 0x60;
    pub const ALWAYS_PRESENT: u8 = 0x94;
}

/// No type is aligned to more than two to this power.
const MOST_ALIGNMENT_BITS: u8 = 28;

/// What OpenMP can say of an item beside its direction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::abi) enum Modifier {
    /// It is copied even if it is present.
    Always,
    /// It must be present, and is copied.
    AlwaysPresent,
    /// The compiler added it.
    Implicit,
}

/// The directives in which one kind means different things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    /// `update`, where the plain kinds mean `if_present`.
    Update,
    /// `declare`, where `deviceptr` has no second call to release it.
    Declare,
    /// OpenMP's `enter data` and `exit data`, where a section of no length counts as its array.
    TargetData,
    /// Any other.
    Mapping,
}

/// A construct's items as GCC passes them.
#[derive(Clone, Copy, Debug)]
pub struct Items<'a> {
    /// Each one's address, or its value.
    addresses: &'a [*mut c_void],
    /// Each one's size, or for a pointer its bias, or for a structure its number of members.
    sizes: &'a [usize],
    kinds: &'a [u16],
    /// Whether a kind may have a `Modifier`.
    is_openmp: bool,
}

impl<'a> Items<'a> {
    /// The items in three slices, which are equally long.
    ///
    /// # Safety
    /// What each names must be fit for a [`HostRange`].
    pub unsafe fn new(addresses: &'a [*mut c_void], sizes: &'a [usize], kinds: &'a [u16]) -> Self {
        Self {
            addresses,
            sizes,
            kinds,
            is_openmp: false,
        }
    }

    /// The same items, of a construct of OpenMP's.
    pub(in crate::abi) fn of_openmp(self) -> Self {
        Self {
            is_openmp: true,
            ..self
        }
    }

    /// The program's three arrays of `count` entries.
    ///
    /// # Safety
    /// They must be those that GCC passed to the current call.
    pub(in crate::abi) unsafe fn from_c(
        count: usize,
        addresses: *const *mut c_void,
        sizes: *const usize,
        kinds: *const u16,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Self::new(
                decode::array(addresses, count, "the array of addresses")?,
                decode::array(sizes, count, "the array of sizes")?,
                decode::array(kinds, count, "the array of map kinds")?,
            ))
        }
    }

    /// Each one's address, or its value.
    pub(in crate::abi) fn addresses(self) -> &'a [*mut c_void] {
        self.addresses
    }

    /// OpenMP's modifier of item `index`. Without a direction, the bits of `always` are another kind.
    pub(in crate::abi) fn modifier(self, index: usize) -> Option<Modifier> {
        let kind = self.kind(index).filter(|_| self.is_openmp)?;
        match kind & !kind::TO_FROM {
            kind::ALWAYS if kind != kind::USE_DEVICE_IF_PRESENT => Some(Modifier::Always),
            kind::ALWAYS_PRESENT => Some(Modifier::AlwaysPresent),
            kind::IMPLICIT => Some(Modifier::Implicit),
            _ => None,
        }
    }

    fn kind(self, index: usize) -> Option<u8> {
        self.kinds.get(index).map(|&kind| kind as u8)
    }

    /// Whether item `index` is `use_device`, and if so whether with `if_present`.
    fn use_device(self, index: usize) -> Option<bool> {
        match self.kind(index)? {
            kind::USE_DEVICE => Some(false),
            kind::USE_DEVICE_IF_PRESENT => Some(true),
            _ => None,
        }
    }

    /// Whether the items release data, for the calls that serve both directions.
    pub(super) fn are_leaving(self) -> bool {
        use kind::{DELETE, DELETE_ZERO_LENGTH, DETACH, FORCE_DETACH, FORCE_FROM, FROM, RELEASE};
        self.kinds.iter().any(|&kind| {
            matches!(
                kind as u8,
                FROM | FORCE_FROM | RELEASE | DELETE | DELETE_ZERO_LENGTH | DETACH | FORCE_DETACH
            )
        })
    }

    /// Adds one clause to `clauses` for each item. The program's data is not read.
    pub fn decode(self, directive: DirectiveKind, clauses: &mut PerClause<Clause>) -> Result {
        for index in 0..self.kinds.len() {
            clauses.push(self.clause(index, directive)?);
        }
        Ok(())
    }

    fn clause(self, index: usize, directive: DirectiveKind) -> Result<Clause> {
        let (address, size) = (self.addresses[index], self.sizes[index]);
        let [kind, alignment_bits] = self.kinds[index].to_le_bytes();
        let kind = self.modifier(index).map_or(kind, |_| kind & kind::TO_FROM);
        // SAFETY: promised to `new`. Each kind takes the one of these that is its item.
        let (host, slot) = unsafe {
            (
                || decode::host(address, size),
                || decode::pointer_slot(address),
            )
        };
        let unknown = || Error::UnknownToUs {
            what: "map kind",
            value: self.kinds[index].into(),
        };
        let alignment = (alignment_bits <= MOST_ALIGNMENT_BITS)
            .then(|| 1 << alignment_bits)
            .ok_or_else(unknown)?;
        let as_it_is = Clause::Value(address.expose_provenance());
        // An absent optional argument, or an array that is not allocated.
        let or_null = |clause: &dyn Fn() -> Result<Clause>| {
            if address.is_null() {
                Ok(as_it_is)
            } else {
                clause()
            }
        };
        let data = |shape: &dyn Fn(Data) -> Data| {
            or_null(&|| {
                Ok(shape(Data {
                    alignment,
                    ..Data::create(host()?)
                })
                .into())
            })
        };
        let pointer = || {
            Ok::<_, Error>(Pointer {
                slot: slot()?,
                bias: size,
            })
        };

        match kind {
            kind::ALLOC
            | kind::TO
            | kind::FROM
            | kind::TO_FROM
            | kind::FORCE_ALLOC
            | kind::FORCE_TO
            | kind::FORCE_FROM
            | kind::FORCE_TO_FROM => {
                let is_forced = kind >= kind::FORCE_ALLOC;
                let if_absent = match directive {
                    DirectiveKind::Mapping | DirectiveKind::Declare | DirectiveKind::TargetData => {
                        IfAbsent::Create
                    }
                    DirectiveKind::Update if is_forced => IfAbsent::Fail,
                    DirectiveKind::Update => IfAbsent::Skip,
                };
                let (copy_in, copy_out) = (kind & kind::TO != 0, kind & kind::FROM != 0);
                data(&|data| Data {
                    if_absent,
                    copy_in,
                    copy_out,
                    finalize: kind == kind::FORCE_FROM,
                    ..data
                })
            }
            kind::RELEASE | kind::DEVICE_RESIDENT => data(&|data| data),
            kind::DELETE => data(&Data::finalized),
            kind::PRESENT => data(&Data::required),
            kind::DEVICE_POINTER if directive == DirectiveKind::Declare => Ok(as_it_is),
            kind::IF_PRESENT => data(&|data| Data {
                if_absent: IfAbsent::Skip,
                ..data
            }),
            kind::DESCRIPTOR => data(&|data| Data {
                copy_in: true,
                is_descriptor: true,
                ..data
            }),
            // C names the pointer variable. Fortran names the array, and then the variable.
            kind::DEVICE_POINTER
                if size == POINTER_SIZE && self.kind(index + 1) != Some(kind::POINTER) =>
            {
                data(&|data| Data {
                    copy_in: true,
                    ..data
                })
            }
            kind::POINTER | kind::POINTER_TO_ZERO_LENGTH => {
                or_null(&|| pointer().map(Clause::Pointer))
            }
            kind::ATTACH | kind::ATTACH_ZERO_LENGTH | kind::ALWAYS_POINTER => {
                or_null(&|| pointer().map(Clause::Attach))
            }
            kind::DETACH | kind::FORCE_DETACH => or_null(&|| {
                Ok(Clause::Detach {
                    slot: slot()?,
                    finalize: kind == kind::FORCE_DETACH,
                })
            }),
            kind::FIRSTPRIVATE => or_null(&|| {
                Ok(Clause::Private {
                    host: host()?,
                    alignment,
                })
            }),
            kind::ZERO_LENGTH | kind::DELETE_ZERO_LENGTH
                if directive == DirectiveKind::TargetData =>
            {
                Ok(Clause::Data(Data {
                    if_absent: IfAbsent::Skip,
                    finalize: kind == kind::DELETE_ZERO_LENGTH,
                    ..Data::create(HostRange::empty(HostAddr::of(address)))
                }))
            }
            kind::ZERO_LENGTH | kind::DELETE_ZERO_LENGTH => {
                or_null(&|| Ok(Clause::Address(HostAddr::of(address))))
            }
            kind::STRUCT | kind::STRUCT_UNORDERED if size < self.kinds.len() - index => {
                Ok(Clause::Structure {
                    base: HostAddr::of(address),
                    members: size,
                    alignment,
                })
            }
            kind::DEVICE_POINTER
            | kind::FIRSTPRIVATE_INT
            | kind::LINK
            | kind::USE_DEVICE
            | kind::USE_DEVICE_IF_PRESENT => Ok(as_it_is),
            _ => Err(Error::UnknownToUs {
                what: "map kind",
                value: kind.into(),
            }),
        }
    }
}

/// Replaces each `use_device` item of GCC's array by what `translate` gives for its address and its
/// `if_present`. Says whether there was such an item.
///
/// # Safety
/// As for [`Items::from_c`]. No slice of the array may be alive.
pub(in crate::abi) unsafe fn answer_use_device(
    count: usize,
    addresses: *mut *mut c_void,
    sizes: *const usize,
    kinds: *const u16,
    translate: impl Fn(HostAddr, bool) -> Result<DeviceAddr>,
) -> Result<bool> {
    let mut has_any = false;
    for index in 0..count {
        // SAFETY: the caller's promise.
        let items = unsafe { Items::from_c(count, addresses, sizes, kinds) }?;
        let (address, Some(if_present)) = (
            HostAddr::of(items.addresses[index]),
            items.use_device(index),
        ) else {
            continue;
        };
        has_any = true;
        if !address.is_null() {
            let copy = translate(address, if_present)?;
            // SAFETY: GCC reads the answer back from its array, and `items` is not used again.
            unsafe { addresses.add(index).write(copy.as_ptr()) };
        }
    }
    Ok(has_any)
}
