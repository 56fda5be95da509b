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
mod ids;
mod instruction;
mod module;
mod opcode;
mod spelled;
mod types;
mod variable;

pub use function::{BlockData, Function, RegisterData, Terminator};
pub use ids::{Block, Local, Register, Symbol};
pub use instruction::{Guard, Instruction, Operand, SourceLocation, Special};
pub use module::{Declaration, Item, Linkage, Module, ParameterType, Signature, Unparsed};
pub use opcode::{Comparison, Modifier, Modifiers, Op, Opcode, Rounding};
pub use types::{Kind, Space, Type, low_bits, sign_extend};
pub use variable::{Initial, Variable};
