//! One object of a linked image.

use acc_ptx::ir::{Module, Symbol};
use cranelift_entity::EntityRef;

/// One object, and what its names came to mean.
pub struct Object {
    pub module: Module,
    /// By symbol, the address within its space. A variable that nothing defines has 0.
    pub addresses: Vec<u64>,
    /// Where its files start among the program's.
    pub first_file: usize,
    /// Whether it has no kernel, and so is none of the user's code.
    pub is_library: bool,
}

impl Object {
    pub fn address(&self, symbol: Symbol) -> u64 {
        self.addresses[symbol.index()]
    }
}
