//! The types of variables and expressions.

use std::rc::Rc;

/// A type. The numbers are sizes in bytes, which for Fortran are the kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    /// A template's parameter, which is taken for a number.
    Generic,
    Character,
    Record(String),
    Pointer(Rc<Type>),
    /// In C it has one extent, and its element may be an array.
    Array {
        element: Rc<Type>,
        shape: Shape,
        extents: Vec<Extent>,
    },
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Its bounds are constants.
    Fixed,
    /// Its bounds are in its declaration, and known at run time.
    Explicit,
    /// A dummy argument that takes its shape from the caller.
    Assumed,
    AssumedSize,
    /// An allocatable, a Fortran pointer or a `std::vector`.
    Deferred,
}

/// A dimension's bounds, where each is a constant or one variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub lower: Option<String>,
    pub upper: Option<String>,
}

impl Type {
    /// What one pair of brackets, or a `*`, gives.
    pub fn element(&self) -> &Self {
        match self {
            Self::Pointer(element) | Self::Array { element, .. } => element,
            Self::Character => self,
            _ => &Self::Unknown,
        }
    }

    /// Itself, or what an array is made of.
    pub fn scalar(&self) -> &Self {
        match self {
            Self::Array { element, .. } => element.scalar(),
            _ => self,
        }
    }

    pub fn shape(&self) -> Option<Shape> {
        match self {
            Self::Array { shape, .. } => Some(*shape),
            _ => None,
        }
    }

    pub fn extents(&self) -> &[Extent] {
        match self {
            Self::Array { extents, .. } => extents,
            _ => &[],
        }
    }

    pub fn rank(&self) -> Option<usize> {
        (*self != Self::Unknown).then(|| self.extents().len())
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Integer(_))
    }

    /// Whether it is a number or a truth value.
    pub fn is_arithmetic(&self) -> bool {
        use Type::{Complex, Generic, Integer, Logical, Real};
        matches!(
            self,
            Integer(_) | Real(_) | Complex(_) | Logical(_) | Generic
        )
    }

    pub fn is_scalar(&self) -> bool {
        self.is_arithmetic() || self.is_pointer()
    }

    /// Whether the languages' rules let one piece of storage be used with both types.
    pub fn may_share_storage(&self, other: &Self) -> bool {
        use Type::{Integer, Pointer, Real};
        match (self.scalar(), other.scalar()) {
            (Integer(1), _) | (_, Integer(1)) => true,
            (Integer(one), Integer(other)) | (Real(one), Real(other)) => one == other,
            (Pointer(_), Pointer(_)) => true,
            (Integer(_) | Real(_) | Pointer(_), Integer(_) | Real(_) | Pointer(_)) => false,
            _ => true,
        }
    }

    /// The type of an arithmetic operation on both.
    pub(super) fn combined_with(self, other: Self, is_elemental: bool) -> Self {
        let order = |of: &Self| match *of {
            Self::Logical(bytes) => (0, bytes),
            Self::Integer(bytes) => (1, bytes),
            Self::Real(bytes) => (2, bytes),
            Self::Complex(bytes) => (3, bytes),
            Self::Generic => (4, 0),
            Self::Pointer(_) | Self::Array { .. } => (6, 0),
            _ => (5, 0),
        };
        let value = |of: Self| {
            if is_elemental {
                of.scalar().clone()
            } else {
                of
            }
        };
        std::cmp::max_by_key(value(self), value(other), order)
    }
}
