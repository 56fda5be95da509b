//! Reads the body of a function: its scopes, declarations, labels and branches.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::declaration::{file, parameters, variable};
use super::error::Result;
use super::tokens::{Tokens, mark};
use crate::ir::{
    Block, BlockData, Function, Guard, Instruction, Local, Module, Op, Opcode, Operand,
    ParameterType, Register, RegisterData, SourceLocation, Space, Symbol, Terminator, Type,
    Variable,
};

/// The most registers in a declaration such as `%r<100>`.
const LONGEST_RANGE: usize = 1 << 16;

/// What stands before a body.
pub struct Header<'a> {
    pub symbol: Symbol,
    pub parameters: Vec<(&'a str, ParameterType)>,
    pub result: Option<(&'a str, Type)>,
    pub directives: Vec<(String, Vec<u32>)>,
    pub start: usize,
}

/// What a name means inside a function.
#[derive(Clone, Copy)]
pub enum Meaning {
    Register(Register),
    /// This many consecutive registers, as the elements of a vector.
    Vector(Register, usize),
    /// This many consecutive registers, each named by a number after the name.
    Range(Register, usize),
    /// The register that stands for a scalar in the `.param` space.
    Parameter(Register),
    /// This many of those, named as in a range.
    Parameters(Register, usize),
    Local(Local),
    Prototype,
}

struct Scope<'a> {
    number: usize,
    /// The names that it declares, and what they meant outside it.
    hidden: Vec<(&'a str, Option<Meaning>)>,
}

pub struct Body<'p, 'a> {
    pub tokens: &'p mut Tokens<'a>,
    pub module: &'p mut Module,
    pub function: Function,
    pub names: FxHashMap<&'a str, Meaning>,
    pub opcodes: FxHashMap<&'a str, (Opcode, usize)>,
    scopes: Vec<Scope<'a>>,
    /// For each scope so far, the one around it.
    parents: Vec<Option<usize>>,
    labels: FxHashMap<(usize, &'a str), Block>,
    /// The blocks that end with a branch, with its scope and label.
    branches: Vec<(Block, usize, &'a str)>,
    /// The block that the next instruction joins, unless the last one has ended.
    open: Option<Block>,
    location: Option<SourceLocation>,
}

/// Reads a body from after its first brace to after its last.
pub fn parse<'a>(
    tokens: &mut Tokens<'a>,
    module: &mut Module,
    header: Header<'a>,
) -> Result<Function> {
    let mut body = Body {
        tokens,
        module,
        function: Function {
            symbol: header.symbol,
            parameters: Vec::new(),
            result: None,
            directives: header.directives,
            registers: PrimaryMap::new(),
            locals: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            comment: None,
            span: header.start..header.start,
        },
        names: FxHashMap::default(),
        opcodes: FxHashMap::default(),
        scopes: Vec::new(),
        parents: Vec::new(),
        labels: FxHashMap::default(),
        branches: Vec::new(),
        open: None,
        location: None,
    };
    body.open_scope();
    body.block();
    for (name, ty) in header.parameters {
        let place = match ty {
            ParameterType::Scalar(ty) => body.declare_parameter(name, ty).into(),
            ParameterType::Bytes { align, size } => {
                let bytes = Variable::of_bytes(Space::Param, align, size.into());
                Operand::Local(body.declare_local(name, bytes))
            }
        };
        body.function.parameters.push(place);
    }
    body.function.result = header
        .result
        .map(|(name, ty)| body.declare_parameter(name, ty));
    while !body.scopes.is_empty() {
        body.statement()?;
    }
    if body.open.is_some() {
        body.end_block(Terminator::Return);
    }
    body.resolve_branches()?;
    body.function.span.end = body.tokens.end;
    Ok(body.function)
}

impl<'a> Body<'_, 'a> {
    fn statement(&mut self) -> Result {
        match self.tokens.ahead {
            ".local" | ".shared" | ".param" => return self.declare_variable(),
            "" => return Err(self.tokens.expected("`}`")),
            _ => {}
        }
        match self.tokens.take() {
            "{" => self.open_scope(),
            "}" => self.close_scope(),
            ";" => {}
            ".file" => file(self.tokens, self.module)?,
            ".loc" => {
                self.location = Some(SourceLocation {
                    file: self.tokens.integer()?,
                    line: self.tokens.integer()?,
                    column: self.tokens.integer()?,
                });
                if self.tokens.ahead == "," {
                    self.tokens.skip_line();
                }
            }
            // Only a hint, such as "nounroll".
            ".pragma" => drop(self.tokens.take()),
            "@" => {
                let runs_on = !self.tokens.accept("!");
                let (register, opcode) = (self.register()?, self.tokens.take());
                self.guarded(Some(Guard { register, runs_on }), opcode)?;
            }
            word if word == ".reg" || word.starts_with(".reg.") => self.declare_registers(word)?,
            word if self.tokens.accept(":") => self.label(word)?,
            word => match mark(word) {
                Some((op, levels)) => {
                    let opcode = Opcode::new(op, Type::B32);
                    self.push(Instruction::new(opcode, &[], &[Operand::Immediate(levels)]));
                }
                None => self.guarded(None, word)?,
            },
        }
        Ok(())
    }

    fn guarded(&mut self, guard: Option<Guard>, opcode: &'a str) -> Result {
        match opcode {
            "bra" | "bra.uni" => {
                let branch = (self.block(), self.scope(), self.tokens.name()?);
                self.branches.push(branch);
                self.branch(guard, opcode == "bra.uni", 1);
            }
            "ret" | "ret.uni" => {
                if guard.is_some() {
                    self.branch(guard, false, 2);
                }
                self.end_block(Terminator::Return);
                if guard.is_some() {
                    self.block();
                }
            }
            _ => {
                self.instruction(guard, opcode)?;
                if guard.is_none() && matches!(opcode, "trap" | "exit") {
                    self.end_block(Terminator::Unreachable);
                }
            }
        }
        self.tokens.expect(";")
    }

    /// Ends the block with a branch to the next one, or else to the one that is `skip` further on.
    fn branch(&mut self, guard: Option<Guard>, is_uniform: bool, skip: usize) {
        let here = self.block();
        let Some(guard) = guard else {
            return self.end_block(Terminator::Jump(here));
        };
        self.end_block(Terminator::Branch {
            guard,
            is_uniform,
            taken: Block::new(here.index() + 1),
            otherwise: Block::new(here.index() + skip),
        });
        self.block();
    }

    fn block(&mut self) -> Block {
        let blocks = &mut self.function.blocks;
        *self
            .open
            .get_or_insert_with(|| blocks.push(BlockData::default()))
    }

    fn end_block(&mut self, terminator: Terminator) {
        let block = self.block();
        self.function.blocks[block].terminator = terminator;
        self.open = None;
    }

    pub fn push(&mut self, mut instruction: Instruction) {
        instruction.location = self.location;
        let block = self.block();
        self.function.blocks[block].instructions.push(instruction);
    }

    fn label(&mut self, name: &'a str) -> Result {
        // The registers of an indirect call say all that its prototype does.
        if self.tokens.accept(".callprototype") {
            parameters(self.tokens)?;
            self.tokens.expect("_")?;
            parameters(self.tokens)?;
            self.declare(name, Meaning::Prototype);
            return Ok(());
        }
        if let Some(open) = self.open
            && (open == Function::ENTRY || !self.function.blocks[open].instructions.is_empty())
        {
            self.end_block(Terminator::Jump(self.function.blocks.next_key()));
        }
        let block = self.block();
        match self.labels.insert((self.scope(), name), block) {
            None => Ok(()),
            Some(_) => Err(self.tokens.error(format!("`{name}` is defined twice"))),
        }
    }

    fn resolve_branches(&mut self) -> Result {
        for &(block, scope, label) in &self.branches {
            let mut scopes = std::iter::successors(Some(scope), |&inner| self.parents[inner]);
            let target = scopes.find_map(|scope| self.labels.get(&(scope, label)));
            let undefined = || self.tokens.error(format!("`{label}` is not defined"));
            if let Terminator::Jump(to) | Terminator::Branch { taken: to, .. } =
                &mut self.function.blocks[block].terminator
            {
                *to = *target.ok_or_else(undefined)?;
            }
        }
        Ok(())
    }

    fn scope(&self) -> usize {
        self.scopes.last().map_or(0, |scope| scope.number)
    }

    fn open_scope(&mut self) {
        let number = self.parents.len();
        self.parents
            .push(self.scopes.last().map(|scope| scope.number));
        self.scopes.push(Scope {
            number,
            hidden: Vec::new(),
        });
    }

    fn close_scope(&mut self) {
        let hidden = self.scopes.pop().map(|scope| scope.hidden);
        for (name, outer) in hidden.into_iter().flatten().rev() {
            match outer {
                Some(meaning) => self.names.insert(name, meaning),
                None => self.names.remove(name),
            };
        }
    }

    fn declare(&mut self, name: &'a str, meaning: Meaning) {
        let outer = self.names.insert(name, meaning);
        if let [_, .., inner] = &mut self.scopes[..] {
            inner.hidden.push((name, outer));
        }
    }

    fn declare_parameter(&mut self, name: &'a str, ty: Type) -> Register {
        let register = self.function.add_register(ty);
        self.declare(name, Meaning::Parameter(register));
        register
    }

    fn declare_local(&mut self, name: &'a str, variable: Variable) -> Local {
        let local = self.function.locals.push(variable);
        self.declare(name, Meaning::Local(local));
        local
    }

    fn declare_variable(&mut self) -> Result {
        let (name, variable) = variable(self.tokens)?;
        match (variable.space, variable.length) {
            (Space::Param, None) if self.tokens.accept("<") => {
                let count = self.tokens.integer::<usize>()?.min(LONGEST_RANGE);
                self.tokens.expect(">")?;
                let first = self.function.registers.next_key();
                for _ in 0..count {
                    self.function.add_register(variable.ty);
                }
                self.declare(name, Meaning::Parameters(first, count));
            }
            (Space::Param, None) => drop(self.declare_parameter(name, variable.ty)),
            (Space::Param, _) => return Err(self.tokens.error("an argument is an array")),
            _ => drop(self.declare_local(name, variable)),
        }
        self.tokens.expect(";")
    }

    /// Reads what follows `.reg`, to which GCC may join the type without a blank.
    fn declare_registers(&mut self, keyword: &str) -> Result {
        let vectors = [(".v2", 2), (".v4", 4)];
        let vector = vectors
            .into_iter()
            .find(|(word, _)| self.tokens.accept(word));
        let ty = match keyword.strip_prefix(".reg.") {
            Some(name) => Type::named(name).ok_or_else(|| self.tokens.expected("a type"))?,
            None => self.tokens.scalar_type()?,
        };
        let is_scoped = self.scopes.len() > 1;
        loop {
            let (name, first) = (self.tokens.name()?, self.function.registers.next_key());
            let (meaning, count) = match vector {
                Some((_, count)) => (Meaning::Vector(first, count), count),
                None if self.tokens.accept("<") => {
                    let count = self.tokens.integer::<usize>()?.min(LONGEST_RANGE);
                    self.tokens.expect(">")?;
                    (Meaning::Range(first, count), count)
                }
                None => (Meaning::Register(first), 1),
            };
            for _ in 0..count {
                self.function.registers.push(RegisterData { ty, is_scoped });
            }
            self.declare(name, meaning);
            if !self.tokens.accept(",") {
                return self.tokens.expect(";");
            }
        }
    }

    /// A copy of the low bits of `from`, extended by the sign of `ty` where `to` is wider.
    pub fn copy(&self, ty: Type, to: Register, from: Operand) -> Instruction {
        let fits = |register| self.function.registers[register].ty.bits() == ty.bits();
        let is_exact = fits(to) && from.register().is_none_or(fits);
        let op = if is_exact { Op::Mov } else { Op::Cvt };
        Instruction::new(Opcode::new(op, ty), &[to], &[from])
    }
}
