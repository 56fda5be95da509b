//! Links the objects of an image: gives each name its definition, and each variable its memory.

use std::fmt;
use std::sync::{Arc, OnceLock};

use acc_ptx::ir::{Initial, Item, Linkage, Module, Space, Symbol, Variable};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::fault::Cause;
use crate::memory::{Memory, Origin, Shadow, fill, window};
use crate::object::Object;
use crate::routine::{self, Routine};
use crate::site::{Location, Site};

/// What a gang gets of a shared array whose length is left to the launch.
const DYNAMIC_SHARED_BYTES: usize = 48 << 10;

/// Why an image cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    /// An object is not understood.
    Text(String),
    /// The host has no room for a variable of this many bytes.
    OutOfMemory(usize),
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(message) => f.write_str(message),
            Self::OutOfMemory(bytes) => {
                write!(f, "there is no room for a variable of {bytes} bytes")
            }
        }
    }
}

impl std::error::Error for LinkError {}

/// Gives the address of new memory for the variable of this name and size, if there is room.
pub type Allocator<'a> = &'a mut dyn FnMut(&mut Memory, &str, usize) -> Option<u64>;

/// A kernel of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(pub(crate) usize);

/// A function that the driver provides.
#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Printf,
    Malloc,
    Free,
    AssertFail,
}

enum Body {
    /// An object's function, by their indexes.
    Defined(usize, usize),
    Builtin(Builtin),
    Missing(Cause),
}

struct Function {
    name: String,
    body: Body,
    routine: OnceLock<Routine>,
}

pub(crate) enum Callee<'a> {
    Routine(&'a Routine),
    Builtin(Builtin),
}

/// A variable of which each gang has a copy.
pub(crate) struct SharedVariable {
    pub origin: Origin,
    pub bytes: usize,
    pub is_checked: bool,
}

/// A linked image, whose variables are in one [`Memory`].
pub struct Program {
    objects: Vec<Object>,
    functions: Vec<Function>,
    files: Vec<String>,
    kernels: FxHashMap<String, Kernel>,
    /// The address and size of each global or constant variable.
    variables: FxHashMap<Arc<str>, (u64, usize)>,
    allocations: Vec<u64>,
    pub(crate) shared: Vec<SharedVariable>,
}

/// GCC's and our own variables, whose use is no business of the user's.
fn is_internal(name: &str) -> bool {
    // gfortran's names for a module's variables start in the same way.
    name.starts_with("__") && !name.contains("_MOD_")
}

/// Which of several definitions of a name is taken.
fn precedence(module: &Module, symbol: Symbol) -> (bool, u64) {
    let bytes = module.variable(symbol).map_or(0, Variable::bytes);
    (module.symbols[symbol].linkage == Linkage::Visible, bytes)
}

impl Program {
    /// Links PTX objects, and puts their variables into `memory`.
    pub fn link<'a>(
        texts: impl IntoIterator<Item = &'a str>,
        memory: &mut Memory,
    ) -> Result<Self, LinkError> {
        Self::link_with(texts, memory, &mut |memory, name, bytes| {
            let shadow = (!is_internal(name)).then_some(Shadow::written as fn(usize) -> Shadow);
            memory.add(bytes, Origin::Variable(name.into()), shadow)
        })
    }

    /// Like [`Self::link`], with the zeroed memory of each variable from `place`.
    pub fn link_with<'a>(
        texts: impl IntoIterator<Item = &'a str>,
        memory: &mut Memory,
        place: Allocator<'_>,
    ) -> Result<Self, LinkError> {
        let mut program = Self {
            objects: Vec::new(),
            functions: Vec::new(),
            files: Vec::new(),
            kernels: FxHashMap::default(),
            variables: FxHashMap::default(),
            allocations: Vec::new(),
            shared: Vec::new(),
        };
        let objects = texts.into_iter().map(|text| program.read(text));
        let mut objects = objects.collect::<Result<Vec<_>, _>>()?;
        if let Err(error) = program.define(&mut objects, memory, place) {
            program.unload(memory);
            return Err(error);
        }
        objects.iter().for_each(|object| initialise(object, memory));
        program.objects = objects;
        Ok(program)
    }

    fn read(&mut self, text: &str) -> Result<Object, LinkError> {
        let module = acc_ptx::text::parse(text).map_err(|error| {
            let line = text[..error.position].matches('\n').count() + 1;
            LinkError::Text(format!("line {line} of an object: {error}"))
        })?;
        let first_file = self.files.len();
        self.files.extend(module.files.values().cloned());
        Ok(Object {
            addresses: vec![0; module.symbols.len()],
            first_file,
            is_library: !module.symbols.keys().any(|each| module.is_kernel(each)),
            module,
        })
    }

    /// Gives every symbol its address.
    fn define(
        &mut self,
        objects: &mut [Object],
        memory: &mut Memory,
        place: Allocator<'_>,
    ) -> Result<(), LinkError> {
        let mut exported: FxHashMap<String, ((bool, u64), u64)> = FxHashMap::default();
        for (index, object) in objects.iter_mut().enumerate() {
            for (symbol, address) in self.definitions(index, object, memory, place)? {
                object.addresses[symbol.index()] = address;
                let declaration = &object.module.symbols[symbol];
                if declaration.linkage != Linkage::Private {
                    let this = (precedence(&object.module, symbol), address);
                    let best = exported.entry(declaration.name.clone()).or_insert(this);
                    if this.0 > best.0 {
                        *best = this;
                    }
                }
            }
        }
        for object in objects {
            for (symbol, declaration) in &object.module.symbols {
                let (name, address) = (&declaration.name, &mut object.addresses[symbol.index()]);
                let chosen = exported.get(name).map(|&(_, address)| address);
                match (chosen, &declaration.item) {
                    (Some(chosen), _) if declaration.linkage != Linkage::Private => {
                        *address = chosen
                    }
                    _ if *address != 0 => {}
                    (_, Item::Function(_)) => *address = self.add_function(name, provided(name)),
                    (_, Item::Variable(variable)) if variable.space == Space::Shared => {
                        *address = self.add_shared(name, DYNAMIC_SHARED_BYTES);
                    }
                    _ => {}
                }
                if let Some(data) = memory.data(*address).filter(|data| data.start == *address)
                    && let Origin::Variable(name) = &data.origin
                {
                    // The user's own object comes first, and a library's private name may be the same.
                    self.variables
                        .entry(name.clone())
                        .or_insert((data.start, data.bytes));
                }
            }
        }
        Ok(())
    }

    /// Makes what one object defines.
    fn definitions(
        &mut self,
        index: usize,
        object: &Object,
        memory: &mut Memory,
        place: Allocator<'_>,
    ) -> Result<Vec<(Symbol, u64)>, LinkError> {
        let (module, mut defined) = (&object.module, Vec::new());
        let parsed = module.functions.iter().enumerate();
        let parsed = parsed.map(|(number, each)| (each.symbol, Body::Defined(index, number)));
        let unparsed = module.unparsed.iter();
        let unparsed = unparsed.map(|each| {
            (
                each.symbol,
                Body::Missing(Cause::Unknown(each.reason.clone())),
            )
        });
        for (symbol, body) in parsed.chain(unparsed) {
            let name = module.name(symbol);
            if module.is_kernel(symbol) {
                self.kernels
                    .insert(name.to_owned(), Kernel(self.functions.len()));
            }
            defined.push((symbol, self.add_function(name, body)));
        }
        for &(alias, original) in &module.aliases {
            let found = defined.iter().find(|(symbol, _)| *symbol == original);
            defined.extend(found.map(|&(_, address)| (alias, address)));
        }
        for (symbol, declaration) in &module.symbols {
            let (name, Item::Variable(variable)) = (&*declaration.name, &declaration.item) else {
                continue;
            };
            let bytes = variable.bytes() as usize;
            let address = if declaration.linkage == Linkage::Extern {
                continue;
            } else if variable.space == Space::Shared {
                self.add_shared(name, bytes)
            } else {
                let start = place(memory, name, bytes);
                self.allocations.extend(start);
                // What a library does with its own variables, such as `errno`, is no mistake of the user's.
                if let Some(key) = start
                    .filter(|_| object.is_library)
                    .and_then(|start| memory.key(start))
                {
                    memory.segments[key].shadow = None;
                }
                start.ok_or(LinkError::OutOfMemory(bytes))?
            };
            defined.push((symbol, address));
        }
        Ok(defined)
    }

    fn add_function(&mut self, name: &str, body: Body) -> u64 {
        self.functions.push(Function {
            name: name.to_owned(),
            body,
            routine: OnceLock::new(),
        });
        window::FUNCTIONS + self.functions.len() as u64 - 1
    }

    fn add_shared(&mut self, name: &str, bytes: usize) -> u64 {
        let origin = Origin::Shared(name.into());
        self.shared.push(SharedVariable {
            is_checked: origin.is_gang_private() || !is_internal(name),
            origin,
            bytes,
        });
        (self.shared.len() as u64) << window::SHARED_GAP_BITS
    }

    /// Frees its variables.
    pub fn unload(&self, memory: &mut Memory) {
        for &start in &self.allocations {
            memory.release(start);
        }
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Option<Kernel> {
        self.kernels.get(name).copied()
    }

    /// The bytes of each of a kernel's parameters.
    pub fn parameter_sizes(&self, kernel: Kernel) -> Vec<usize> {
        match self.callee(window::FUNCTIONS + kernel.0 as u64) {
            Ok(Callee::Routine(routine)) => {
                routine.parameters.iter().map(|each| each.bytes).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The address and size of the global or constant variable of this name.
    pub fn variable(&self, name: &str) -> Option<(u64, usize)> {
        self.variables.get(name).copied()
    }

    /// The function at an address. It is lowered at its first use.
    pub(crate) fn callee(&self, address: u64) -> Result<Callee<'_>, Cause> {
        let function = self
            .functions
            .get(address.wrapping_sub(window::FUNCTIONS) as usize);
        let function = function.ok_or(Cause::NotAFunction(address))?;
        match function.body {
            Body::Defined(object, number) => {
                Ok(Callee::Routine(function.routine.get_or_init(|| {
                    let object = &self.objects[object];
                    routine::lower(object, &object.module.functions[number])
                })))
            }
            Body::Builtin(builtin) => Ok(Callee::Builtin(builtin)),
            Body::Missing(ref cause) => Err(cause.clone()),
        }
    }

    pub(crate) fn name(&self, kernel: Kernel) -> &str {
        &self.functions[kernel.0].name
    }

    pub(crate) fn location(&self, site: Site) -> Option<Location> {
        let file = self
            .files
            .get(usize::from(site.file))
            .filter(|_| site.is_known())?;
        Some(Location {
            file: file.clone(),
            line: site.line,
            column: site.column.into(),
        })
    }
}

/// The body of a function that no object defines.
fn provided(name: &str) -> Body {
    Body::Builtin(match name {
        "vprintf" => Builtin::Printf,
        "malloc" => Builtin::Malloc,
        "free" => Builtin::Free,
        "__assertfail" => Builtin::AssertFail,
        _ => return Body::Missing(Cause::Undefined(name.to_owned())),
    })
}

fn initialise(object: &Object, memory: &mut Memory) {
    let module = &object.module;
    for (symbol, declaration) in &module.symbols {
        let Item::Variable(variable) = &declaration.item else {
            continue;
        };
        let Ok(bytes) = memory.write(object.address(symbol), variable.bytes() as usize) else {
            continue;
        };
        let elements = bytes.chunks_exact_mut(variable.ty.bytes() as usize);
        for (element, initial) in elements.zip(&variable.initializer) {
            let value = match *initial {
                Initial::Bits(bits) => bits,
                Initial::Address {
                    symbol,
                    offset,
                    is_generic,
                } => {
                    let target = module.variable(symbol).filter(|_| is_generic);
                    let base = target.map_or(0, |target| window::base(target.space));
                    (base + object.address(symbol)).wrapping_add_signed(offset)
                }
            };
            fill(element, value);
        }
    }
}
