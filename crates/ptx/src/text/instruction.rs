//! Reads one instruction and its operands.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::body::{Body, Meaning};
use super::error::Result;
use super::opcode;
use crate::ir::{
    Guard, Instruction, Modifier, Op, Opcode, Operand, Register, Space, Special, Type,
};
use crate::verify;

type Operands = SmallVec<[Operand; 4]>;

impl<'a> Body<'_, 'a> {
    /// Reads the operands that follow the opcode `word`, up to the semicolon.
    pub fn instruction(&mut self, guard: Option<Guard>, word: &'a str) -> Result {
        let (opcode, elements) = match (self.opcodes.get(word), word) {
            (Some(known), _) => *known,
            (_, "vadd.u32.u32.u32.add") => return self.sum_of_three(guard, Op::Add),
            (_, "vsub.u32.u32.u32.add") => return self.sum_of_three(guard, Op::Sub),
            _ => {
                let unknown = || self.tokens.error(format!("`{word:.40}` is not known"));
                let parsed = opcode::parse(word).ok_or_else(unknown)?;
                *self.opcodes.entry(word).or_insert(parsed)
            }
        };
        let mut instruction = Instruction::new(opcode, &[], &[]);
        match opcode.op {
            Op::Call => self.call(&mut instruction)?,
            Op::Ld | Op::St if opcode.space == Space::Param && elements == 1 => {
                let start = self.tokens.clone();
                if let Ok(copy) = self.parameter_copy(opcode) {
                    return self.emit(guard, copy);
                }
                *self.tokens = start;
                self.operands(&mut instruction)?;
            }
            _ => self.operands(&mut instruction)?,
        }
        match (
            opcode.op,
            instruction.results.len(),
            instruction.sources.len(),
        ) {
            (Op::Mov, ..) if elements > 1 => return self.vector_copy(guard, &instruction),
            (Op::Mov, 1, 2..) => instruction.opcode.op = Op::Pack,
            (Op::Mov, 2.., 1) => instruction.opcode.op = Op::Unpack,
            _ if instruction.elements() != elements => {
                return Err(self.tokens.error("the number of elements is wrong"));
            }
            _ => {}
        }
        self.emit(guard, instruction)
    }

    fn emit(&mut self, guard: Option<Guard>, mut instruction: Instruction) -> Result {
        instruction.guard = guard;
        verify::instruction(self.module, &self.function, &instruction)
            .map_err(|fault| self.tokens.error(fault))?;
        self.push(instruction);
        Ok(())
    }

    fn operands(&mut self, instruction: &mut Instruction) -> Result {
        let opcode = instruction.opcode;
        let has_result = !matches!(
            opcode.op,
            Op::St | Op::Red | Op::Prefetch | Op::Nanosleep | Op::Stackrestore
        ) && !opcode.is_synchronisation();
        let mut is_first = true;
        while self.tokens.ahead != ";" {
            if !is_first {
                self.tokens.expect(",")?;
            }
            if is_first && has_result {
                self.results(instruction)?;
            } else if instruction.sources.is_empty() {
                let is_bracketed =
                    opcode.has_address() && self.tokens.expect("[").map(|()| true)?;
                instruction
                    .sources
                    .extend(self.values(opcode.source_type(0))?);
                instruction.offset = self.tokens.offset()?;
                if is_bracketed {
                    self.tokens.expect("]")?;
                }
            } else {
                let ty = opcode.source_type(instruction.sources.len());
                instruction.sources.extend(self.values(ty)?);
            }
            is_first = false;
        }
        Ok(())
    }

    fn results(&mut self, instruction: &mut Instruction) -> Result {
        loop {
            let ty = instruction.opcode.result_type(instruction.results.len());
            if self.tokens.accept("_") {
                instruction.results.push(self.function.add_register(ty));
            } else {
                for value in self.values(ty)? {
                    let register = value.register();
                    instruction.results.push(
                        register.ok_or_else(|| self.tokens.error("a result is no register"))?,
                    );
                }
            }
            if !self.tokens.accept("|") {
                return Ok(());
            }
        }
    }

    /// One operand, or the elements of a vector.
    fn values(&mut self, ty: Type) -> Result<Operands> {
        if self.tokens.accept("{") {
            let mut values: Operands = smallvec![self.value(ty)?];
            while self.tokens.accept(",") {
                values.push(self.value(ty)?);
            }
            return self.tokens.expect("}").map(|()| values);
        }
        match self.names.get(self.tokens.ahead) {
            Some(&Meaning::Register(register)) => {
                self.tokens.take();
                Ok(smallvec![register.into()])
            }
            Some(&Meaning::Vector(first, count)) => {
                self.tokens.take();
                Ok((0..count).map(|each| after(first, each).into()).collect())
            }
            _ => Ok(smallvec![self.value(ty)?]),
        }
    }

    fn value(&mut self, ty: Type) -> Result<Operand> {
        if self.tokens.is_at_number() {
            return self.tokens.constant(ty).map(Operand::Immediate);
        }
        if self.tokens.accept("!") {
            return self.register().map(Operand::Not);
        }
        let found = self.look_up(self.tokens.ahead);
        self.tokens.read("a declared name", |_| found)
    }

    pub fn register(&mut self) -> Result<Register> {
        let found = self.look_up(self.tokens.ahead);
        self.tokens.read("a register", |_| found?.register())
    }

    fn look_up(&self, name: &str) -> Option<Operand> {
        match self.names.get(name) {
            Some(&Meaning::Register(register)) => return Some(register.into()),
            Some(&Meaning::Local(local)) => return Some(Operand::Local(local)),
            _ => {}
        }
        let element = || {
            let (vector, element) = name.split_once('.')?;
            let index = ["x", "y", "z", "w"]
                .iter()
                .position(|each| *each == element)?;
            match *self.names.get(vector)? {
                Meaning::Vector(first, count) if index < count => Some(after(first, index)),
                _ => None,
            }
        };
        let numbered = || {
            let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
            let index: usize = name[stem.len()..].parse().ok()?;
            match *self.names.get(stem)? {
                Meaning::Range(first, count) if index < count => Some(after(first, index)),
                _ => None,
            }
        };
        (Special::named(name).map(Operand::Special))
            .or_else(|| element().or_else(numbered).map(Operand::Register))
            .or_else(|| self.module.symbol(name).map(Operand::Symbol))
            .or((name == "WARP_SZ").then_some(Operand::Immediate(32)))
    }

    fn parameter(&mut self) -> Result<Register> {
        self.tokens.read("a parameter", |name| {
            let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
            match *self.names.get(name).or_else(|| self.names.get(stem))? {
                Meaning::Parameter(register) if self.names.contains_key(name) => Some(register),
                Meaning::Parameters(first, count) => {
                    let index = name[stem.len()..].parse().ok();
                    Some(after(first, index.filter(|&index| index < count)?))
                }
                _ => None,
            }
        })
    }

    /// A load or store of a whole scalar parameter, as a copy.
    fn parameter_copy(&mut self, opcode: Opcode) -> Result<Instruction> {
        let bracketed = |body: &mut Self| {
            body.tokens.expect("[")?;
            let parameter = body.parameter()?;
            if body.tokens.accept("+") {
                body.tokens.expect("0")?;
            }
            body.tokens.expect("]").map(|()| parameter)
        };
        let (to, from) = if opcode.op == Op::Ld {
            let to = self.register()?;
            self.tokens.expect(",")?;
            (to, bracketed(self)?.into())
        } else {
            let to = bracketed(self)?;
            self.tokens.expect(",")?;
            (to, self.value(opcode.ty)?)
        };
        Ok(self.copy(opcode.ty, to, from))
    }

    fn call(&mut self, call: &mut Instruction) -> Result {
        if self.tokens.accept("(") {
            call.results.push(self.parameter()?);
            self.tokens.expect(")")?;
            self.tokens.expect(",")?;
        }
        call.sources.push(self.value(Type::U64)?);
        while self.tokens.accept(",") {
            if let Some(Meaning::Prototype) = self.names.get(self.tokens.ahead) {
                self.tokens.take();
                break;
            }
            self.tokens.expect("(")?;
            while !self.tokens.accept(")") {
                call.sources.push(self.parameter()?.into());
                self.tokens.accept(",");
            }
        }
        // Whether the lanes call together is only a hint.
        if call.opcode.has(Modifier::Uni) {
            call.opcode = Opcode::new(Op::Call, Type::B32);
        }
        Ok(())
    }

    /// Copies by way of new registers, since a source may be among the results.
    fn vector_copy(&mut self, guard: Option<Guard>, copy: &Instruction) -> Result {
        if copy.results.len() != copy.sources.len() {
            return Err(self.tokens.error("the number of elements is wrong"));
        }
        let (opcode, mut saved) = (copy.opcode, Operands::new());
        for &source in &copy.sources {
            let register = self.function.add_register(opcode.ty);
            self.emit(None, Instruction::new(opcode, &[register], &[source]))?;
            saved.push(register.into());
        }
        let mut pairs = copy.results.iter().zip(saved);
        pairs.try_for_each(|(&to, from)| self.emit(guard, Instruction::new(opcode, &[to], &[from])))
    }

    /// `vadd` or `vsub` with a second step that adds.
    fn sum_of_three(&mut self, guard: Option<Guard>, first: Op) -> Result {
        let mut whole = Instruction::new(Opcode::new(Op::Add, Type::U32), &[], &[]);
        self.operands(&mut whole)?;
        let [a, b, c] = whole.sources[..] else {
            return Err(self.tokens.error("the number of operands is wrong"));
        };
        let partial = self.function.add_register(Type::U32);
        self.emit(
            None,
            Instruction::new(Opcode::new(first, Type::U32), &[partial], &[a, b]),
        )?;
        whole.sources = smallvec![partial.into(), c];
        self.emit(guard, whole)
    }
}

fn after(first: Register, count: usize) -> Register {
    Register::new(first.index() + count)
}
