//! Writes the IR as PTX.

use std::fmt::Write;

use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashSet;

use super::opcode;
use crate::ir::{
    Block, Function, Guard, Initial, Instruction, Item, Linkage, Module, Op, Operand,
    ParameterType, Register, SourceLocation, Space, Symbol, Terminator, Type, Variable, low_bits,
};

/// Appends to a string, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{ let _ = write!($out, $($format)*); }};
}

/// A module as text that the driver accepts.
pub fn print(module: &Module) -> String {
    let mut out = String::new();
    let ((major, minor), target, suffix) = (module.version, module.target, &module.target_suffix);
    put!(
        out,
        ".version {major}.{minor}\n.target sm_{target}{suffix}\n.address_size 64\n"
    );
    for (number, path) in &module.files {
        put!(out, ".file {number} \"{path}\"\n");
    }
    let defined: FxHashSet<_> = (module.functions.iter().map(|each| each.symbol))
        .chain(module.unparsed.iter().map(|each| each.symbol))
        .chain(module.aliases.iter().map(|(alias, _)| *alias))
        .collect();
    // The driver rejects a private function that is only declared.
    let exists =
        |symbol| module.symbols[symbol].linkage != Linkage::Private || defined.contains(&symbol);
    for symbol in module
        .symbols
        .keys()
        .filter(|&each| module.signature(each).is_some() && exists(each))
    {
        header(&mut out, module, symbol, |_| None);
        out.push_str(";\n");
    }
    for symbol in variables_in_order(module) {
        let declaration = &module.symbols[symbol];
        if let Item::Variable(variable) = &declaration.item {
            linkage(&mut out, declaration.linkage);
            declare(&mut out, module, &declaration.name, variable);
        }
    }
    for function in &module.functions {
        Printer::write(&mut out, module, function);
    }
    for unparsed in &module.unparsed {
        put!(out, "{}\n", unparsed.text);
    }
    for &(alias, original) in &module.aliases {
        put!(
            out,
            ".alias {}, {};\n",
            module.name(alias),
            module.name(original)
        );
    }
    out
}

/// The definition of one function of `module`.
pub fn print_function(module: &Module, function: &Function) -> String {
    let mut out = String::new();
    Printer::write(&mut out, module, function);
    out
}

/// The variables, each after those whose addresses it starts with.
fn variables_in_order(module: &Module) -> Vec<Symbol> {
    let (mut order, mut seen) = (Vec::new(), EntitySet::new());
    let mut waiting: Vec<_> = module
        .symbols
        .keys()
        .rev()
        .map(|each| (each, false))
        .collect();
    while let Some((symbol, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(symbol);
        } else if let Some(variable) = module.variable(symbol)
            && seen.insert(symbol)
        {
            waiting.push((symbol, true));
            waiting.extend(variable.initializer.iter().filter_map(|each| match each {
                Initial::Address { symbol, .. } => Some((*symbol, false)),
                Initial::Bits(_) => None,
            }));
        }
    }
    order
}

fn linkage(out: &mut String, linkage: Linkage) {
    if linkage != Linkage::Private {
        put!(out, ".{} ", linkage.name());
    }
}

fn separated<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        write(out, item);
    }
}

fn constant(out: &mut String, bits: u64, ty: Type) {
    match ty {
        Type::F32 => put!(out, "0f{:08x}", bits & low_bits(32)),
        Type::F64 => put!(out, "0d{bits:016x}"),
        _ if bits == 1 << 63 => put!(out, "{bits:#x}"),
        _ => put!(out, "{}", bits.cast_signed()),
    }
}

fn declare(out: &mut String, module: &Module, name: &str, variable: &Variable) {
    let (space, align, ty) = (variable.space.name(), variable.align, variable.ty.name());
    put!(out, ".{space} .align {align} .{ty} {name}");
    match variable.length {
        Some(0) => out.push_str("[]"),
        Some(length) => put!(out, "[{length}]"),
        None => {}
    }
    if !variable.initializer.is_empty() {
        let (open, close) = variable.length.map_or((" = ", ""), |_| (" = {", "}"));
        out.push_str(open);
        separated(out, &variable.initializer, |out, each| match *each {
            Initial::Bits(bits) => constant(out, bits, variable.ty),
            Initial::Address {
                symbol,
                offset,
                is_generic,
            } => {
                let (open, close) = if is_generic {
                    ("generic(", ")")
                } else {
                    ("", "")
                };
                out.extend([open, module.name(symbol), close]);
                if offset != 0 {
                    put!(out, "+{offset}");
                }
            }
        });
        out.push_str(close);
    }
    out.push_str(";\n");
}

/// Writes a signature. `name` gives the parameters that do not have the usual names.
fn header(
    out: &mut String,
    module: &Module,
    symbol: Symbol,
    name: impl Fn(usize) -> Option<String>,
) {
    let Some(signature) = module.signature(symbol) else {
        return;
    };
    linkage(out, module.symbols[symbol].linkage);
    out.push_str(if signature.is_kernel {
        ".entry "
    } else {
        ".func "
    });
    if let Some(ty) = signature.result {
        put!(out, "(.param .{} %out) ", ty.name());
    }
    put!(out, "{} (", module.name(symbol));
    separated(
        out,
        signature.parameters.iter().enumerate(),
        |out, (index, ty)| {
            let name = name(index).unwrap_or_else(|| format!("%in{index}"));
            match ty {
                ParameterType::Scalar(ty) => put!(out, ".param .{} {name}", ty.name()),
                ParameterType::Bytes { align, size } => {
                    put!(out, ".param .align {align} .b8 {name}[{size}]")
                }
            }
        },
    );
    out.push(')');
}

struct Printer<'p> {
    module: &'p Module,
    function: &'p Function,
}

impl Printer<'_> {
    fn write(out: &mut String, module: &Module, function: &Function) {
        let printer = Printer { module, function };
        header(out, module, function.symbol, |index| {
            match function.parameters.get(index)? {
                Operand::Local(local) => Some(local.to_string()),
                _ => None,
            }
        });
        for (name, numbers) in &function.directives {
            put!(out, "\n.{name} ");
            separated(out, numbers, |out, number| put!(out, "{number}"));
        }
        out.push_str("\n{\n");
        if let Some(comment) = &function.comment {
            put!(out, "// {comment}\n");
        }
        printer.declarations(out);
        printer.blocks(out);
        out.push_str("}\n");
    }

    fn type_of(&self, register: Register) -> Type {
        self.function.registers[register].ty.untyped()
    }

    fn declarations(&self, out: &mut String) {
        let function = self.function;
        let mut is_used = vec![false; function.registers.len()];
        let mut note = |register: Register| is_used[register.index()] = true;
        for block in function.blocks.values() {
            for instruction in &block.instructions {
                instruction
                    .reads()
                    .chain(instruction.results.iter().copied())
                    .for_each(&mut note);
            }
            block
                .terminator
                .guard()
                .iter()
                .for_each(|guard| note(guard.register));
        }
        function.result.into_iter().for_each(note);
        for ty in [Type::Pred, Type::B8, Type::B16, Type::B32, Type::B64] {
            let registers = function.registers.keys();
            let mut registers = registers
                .filter(|&each| is_used[each.index()] && self.type_of(each) == ty)
                .peekable();
            if registers.peek().is_some() {
                put!(out, ".reg .{} ", ty.name());
                separated(out, registers, name_register);
                out.push_str(";\n");
            }
        }
        for (local, variable) in &function.locals {
            if variable.space != Space::Param {
                declare(out, self.module, &local.to_string(), variable);
            }
        }
        for (index, parameter) in function.parameters.iter().enumerate() {
            if let Some(register) = parameter.register().filter(|each| is_used[each.index()]) {
                let ty = self.type_of(register).name();
                put!(out, "ld.param.{ty} {register}, [%in{index}];\n");
            }
        }
    }

    fn blocks(&self, out: &mut String) {
        let (blocks, mut labelled) = (&self.function.blocks, FxHashSet::default());
        let is_next = |block: Block, to: Block| to.index() == block.index() + 1;
        for (block, data) in blocks {
            match data.terminator {
                Terminator::Jump(to) if is_next(block, to) => {}
                Terminator::Branch {
                    taken, otherwise, ..
                } if is_next(block, otherwise) => {
                    labelled.insert(taken);
                }
                other => labelled.extend(other.successors()),
            }
        }
        let mut location = None;
        for (block, data) in blocks {
            if labelled.contains(&block) {
                put!(out, "{block}:\n");
            }
            for instruction in &data.instructions {
                if let Some(new @ SourceLocation { file, line, column }) = instruction.location
                    && location.replace(new) != Some(new)
                {
                    put!(out, ".loc {file} {line} {column}\n");
                }
                self.instruction(out, instruction);
            }
            let next = match data.terminator {
                Terminator::Jump(to) => to,
                Terminator::Branch {
                    guard,
                    is_uniform,
                    taken,
                    otherwise,
                } => {
                    write_guard(out, Some(guard));
                    put!(
                        out,
                        "bra{} {taken};\n",
                        if is_uniform { ".uni" } else { "" }
                    );
                    otherwise
                }
                Terminator::Return => {
                    if let Some(result) = self.function.result {
                        put!(
                            out,
                            "st.param.{} [%out], {result};\n",
                            self.type_of(result).name()
                        );
                    }
                    out.push_str("ret;\n");
                    continue;
                }
                Terminator::Unreachable => continue,
            };
            if !is_next(block, next) {
                put!(out, "bra {next};\n");
            }
        }
    }

    fn operand(&self, out: &mut String, operand: Operand, ty: Type) {
        match operand {
            Operand::Register(register) => name_register(out, register),
            Operand::Not(register) => put!(out, "!{register}"),
            Operand::Immediate(bits) => constant(out, bits, ty),
            Operand::Special(special) => out.push_str(special.name()),
            Operand::Symbol(symbol) => out.push_str(self.module.name(symbol)),
            Operand::Local(local) => put!(out, "{local}"),
        }
    }

    fn instruction(&self, out: &mut String, instruction: &Instruction) {
        let (opcode, sources) = (instruction.opcode, &instruction.sources);
        if opcode.op == Op::Call {
            return self.call(out, instruction);
        }
        if opcode.is_mark() {
            out.push_str("// ");
        }
        write_guard(out, instruction.guard);
        opcode::write(out, opcode, instruction.elements());
        let mut separator = " ";
        if let [first, rest @ ..] = &instruction.results[..] {
            out.push(' ');
            match rest {
                [] => name_register(out, *first),
                [second] if matches!(opcode.op, Op::Setp | Op::Shfl) => {
                    put!(out, "{first}|{second}")
                }
                _ => {
                    out.push('{');
                    separated(out, instruction.results.iter().copied(), name_register);
                    out.push('}');
                }
            }
            separator = ", ";
        }
        let vector_start = match opcode.op {
            Op::Pack => Some(0),
            Op::St if sources.len() > 2 => Some(1),
            _ => None,
        };
        for (position, &source) in sources.iter().enumerate() {
            out.push_str(std::mem::replace(&mut separator, ", "));
            let is_address = position == 0 && opcode.has_address();
            out.extend(is_address.then_some('['));
            out.extend((vector_start == Some(position)).then_some('{'));
            self.operand(out, source, opcode.source_type(position));
            if position == 0 && instruction.offset != 0 {
                put!(out, "+{}", instruction.offset);
            }
            out.extend(is_address.then_some(']'));
        }
        out.extend(vector_start.map(|_| '}'));
        out.push_str(";\n");
    }

    fn call(&self, out: &mut String, call: &Instruction) {
        let arguments = call.sources[1..].iter().filter_map(|each| each.register());
        let arguments: Vec<_> = arguments
            .map(|each| (each, self.type_of(each).name()))
            .collect();
        let result = call
            .results
            .first()
            .map(|&each| (each, self.type_of(each).name()));
        out.push_str("{\n");
        for (index, (register, ty)) in arguments.iter().enumerate() {
            put!(
                out,
                ".param .{ty} %argument{index};\nst.param.{ty} [%argument{index}], {register};\n"
            );
        }
        if let Some((_, ty)) = result {
            put!(out, ".param .{ty} %result;\n");
        }
        let is_indirect = call.callee().is_none();
        if is_indirect {
            out.push_str("$prototype: .callprototype ");
            if let Some((_, ty)) = result {
                put!(out, "(.param .{ty} _) ");
            }
            out.push_str("_ (");
            separated(out, &arguments, |out, (_, ty)| put!(out, ".param .{ty} _"));
            out.push_str(");\n");
        }
        write_guard(out, call.guard);
        out.push_str(result.map_or("call ", |_| "call (%result), "));
        self.operand(out, call.sources[0], Type::U64);
        out.push_str(", (");
        separated(out, 0..arguments.len(), |out, index| {
            put!(out, "%argument{index}")
        });
        out.push_str(if is_indirect {
            "), $prototype;\n"
        } else {
            ");\n"
        });
        match (result, call.guard) {
            (Some((register, ty)), None) => put!(out, "ld.param.{ty} {register}, [%result];\n"),
            // The load of a result may have no guard.
            (Some((register, ty)), guard) => {
                put!(
                    out,
                    ".reg .{ty} %value;\nld.param.{ty} %value, [%result];\n"
                );
                write_guard(out, guard);
                put!(out, "mov.{ty} {register}, %value;\n");
            }
            (None, _) => {}
        }
        out.push_str("}\n");
    }
}

fn write_guard(out: &mut String, guard: Option<Guard>) {
    if let Some(Guard { register, runs_on }) = guard {
        out.push_str(if runs_on { "@" } else { "@!" });
        name_register(out, register);
        out.push(' ');
    }
}

/// Most of the text is names of registers, for which `write!` is slow.
fn name_register(out: &mut String, register: Register) {
    out.push_str("%r");
    let number = register.as_u32();
    for place in (0..=number.max(1).ilog10()).rev() {
        out.push(char::from(b'0' + (number / 10u32.pow(place) % 10) as u8));
    }
}
