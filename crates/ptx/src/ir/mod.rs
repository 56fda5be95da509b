//! PTX as typed data. [`crate::text`] reads and writes it.
//!
//! A [`Module`] is one object of an image. Its [`Function`]s are blocks of [`Instruction`]s over
//! registers, which may be set any number of times. The IR has fewer forms than the text:
//!
//! - A scalar parameter, argument or result is a register, and a call is one instruction.
//! - A vector register is one register for each element.
//! - `vadd` and `vsub` are two plain instructions.
//! - Scopes and labels are gone, since each register, variable and block has a number.

mod function;
mod instruction;
mod module;
mod opcode;
mod types;

pub use function::{Block, BlockData, Function, Local, Register, RegisterData, Terminator};
pub use instruction::{Guard, Instruction, Operand, SourceLocation, Special};
pub use module::{
    Declaration, Initial, Item, Linkage, Module, ParameterType, Signature, Symbol, Unparsed,
    Variable,
};
pub use opcode::{Comparison, Modifier, Modifiers, Op, Opcode, Rounding};
pub use types::{Kind, Space, Type, low_bits, sign_extend};

/// Defines an enum whose variants each have a spelling in PTX.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$doc])* $variant,)*
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its spelling.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant that has this spelling.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
use spelled;
