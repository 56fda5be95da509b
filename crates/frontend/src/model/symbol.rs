//! Variables, members and their types.

use std::rc::Rc;

use super::Expr;

/// A variable or named constant of a [`super::Unit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);
cranelift_entity::entity_impl!(SymbolId);

/// A variable, a named constant or a member.
#[derive(Clone, Debug)]
pub struct Entity {
    pub name: String,
    pub of: Type,
    pub attributes: Attributes,
    /// For a C parameter that is written as an array, the length between its brackets.
    pub declared_length: Option<Expr>,
    /// For a named constant of Fortran, its value as a list of its elements.
    pub value: String,
    /// How a generated variable is declared.
    pub declaration: Option<Declaration>,
    /// What the report calls a generated variable.
    pub shown_as: Option<String>,
}

impl Entity {
    pub fn new(name: String, of: Type, attributes: Attributes) -> Self {
        Self {
            name,
            of,
            attributes,
            declared_length: None,
            value: String::new(),
            declaration: None,
            shown_as: None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Declaration {
    OfItsType,
    /// In C, with the type of this expression.
    Like(Expr),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u32 {
        /// It outlives the procedure: at file scope, in a module or common block, or saved.
        const STATIC = 1;
        /// A parameter, or a dummy argument.
        const ARGUMENT = 1 << 1;
        /// Its storage is the caller's: a dummy argument without `value`, or a function's result.
        const CALLERS = 1 << 2;
        /// A named constant or an enumerator, which has no storage to map.
        const CONSTANT = 1 << 3;
        /// Its name stands for other storage: a Fortran pointer or a C++ reference.
        const INDIRECT = 1 << 4;
        /// Another name may reach its storage: `equivalence`, `associate`, a union.
        const OVERLAID = 1 << 5;
        /// Fortran's `target`, or in C a variable whose address is taken.
        const TARGET = 1 << 6;
        const RESTRICT = 1 << 7;
        const ALLOCATABLE = 1 << 8;
        const OPTIONAL = 1 << 9;
        const VOLATILE = 1 << 10;
        /// It is in a `declare` directive that gives it a copy on the device.
        const DECLARED = 1 << 11;
        /// It is named in a data clause somewhere in the file.
        const MAPPED = 1 << 12;
        /// A procedure inside its own uses it.
        const CAPTURED = 1 << 13;
        const INTENT_IN = 1 << 14;
        const INTENT_OUT = 1 << 15;
        /// `const` in C.
        const READ_ONLY = 1 << 16;
        /// It is assigned somewhere after its declaration.
        const ASSIGNED = 1 << 17;
        /// A pass made it.
        const GENERATED = 1 << 18;
        /// GCC refuses it in a data clause, or its declaration was not found.
        const UNNAMEABLE = 1 << 19;
        const CONTIGUOUS = 1 << 20;
        const POLYMORPHIC = 1 << 21;
        /// Only the last iteration of a loop writes it, to carry a value out.
        const LAST_VALUE = 1 << 22;
        /// `enter data` names it with no section, so a pointer has a copy of its own.
        const ENTERED = 1 << 23;
        /// It is declared outside every function of C.
        const AT_FILE_SCOPE = 1 << 24;
        /// Declaring it runs a constructor of the program's.
        const CONSTRUCTED = 1 << 25;
    }
}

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
