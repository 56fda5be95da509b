//! Replaces calls to the C library's maths by single instructions, or by our own functions.
//!
//! The names are reserved, and a program that defines one itself keeps it. The library's functions
//! differ only in their last bits, and in setting an `errno` that device code cannot read.

use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{
    Function, Instruction, Linkage, Op, Opcode, Operand, ParameterType, Rounding, Signature,
    Symbol, Type,
};
use crate::library::{self, INLINE_PREFIX};

/// The GPUs on which a double costs at most three floats.
const FAST_AT_DOUBLES: [u32; 7] = [35, 37, 60, 70, 80, 90, 100];

/// The functions that are one instruction, with their number of operands.
const INSTRUCTIONS: &[(&str, usize, Op, Option<Rounding>)] = &[
    ("sqrt", 1, Op::Sqrt, Some(Rounding::Rn)),
    ("fabs", 1, Op::Abs, None),
    ("floor", 1, Op::Cvt, Some(Rounding::Rmi)),
    ("ceil", 1, Op::Cvt, Some(Rounding::Rpi)),
    ("trunc", 1, Op::Cvt, Some(Rounding::Rzi)),
    ("rint", 1, Op::Cvt, Some(Rounding::Rni)),
    ("nearbyint", 1, Op::Cvt, Some(Rounding::Rni)),
    ("fmin", 2, Op::Min, None),
    ("fmax", 2, Op::Max, None),
    ("fma", 3, Op::Fma, Some(Rounding::Rn)),
];

/// The functions that equal one of ours. GCC passes a complex number as two real ones.
const SYNONYMS: &[(&str, &str)] = &[
    ("cabs", "hypot"),
    ("llround", "lround"),
    ("scalbn", "ldexp"),
];

#[derive(Clone, Copy)]
enum Replacement {
    Instruction(Opcode),
    Call(Symbol),
    /// A call to the function on doubles, in the place of that on floats.
    Widened(Symbol),
    /// Calls to the sine and cosine of this type, whose results are stored.
    Both([Symbol; 2], Type),
}

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    let mut replacements = FxHashMap::default();
    for callee in function.instructions().filter_map(Instruction::callee) {
        replacements
            .entry(callee)
            .or_insert_with(|| replacement(context, callee));
    }
    if replacements.values().all(Option::is_none) {
        return false;
    }
    edit::rewrite(function, |builder, _, mut call| {
        match call.callee().and_then(|it| replacements[&it]) {
            Some(Replacement::Instruction(opcode)) => {
                builder.emit(opcode, &call.results, &call.sources[1..])
            }
            Some(Replacement::Call(own)) => {
                call.sources[0] = Operand::Symbol(own);
                builder.keep(call);
            }
            Some(Replacement::Widened(own)) => widen(builder, &call, own),
            Some(Replacement::Both(functions, ty)) => {
                for (own, &to) in functions.into_iter().zip(&call.sources[2..]) {
                    let value = builder.register(ty);
                    builder.emit(
                        call.opcode,
                        &[value],
                        &[Operand::Symbol(own), call.sources[1]],
                    );
                    builder.emit(Opcode::new(Op::St, ty), &[], &[to, value.into()]);
                }
            }
            None => builder.keep(call),
        }
    });
    true
}

fn on(ty: Type, operands: usize) -> Signature {
    Signature {
        is_kernel: false,
        parameters: vec![ParameterType::Scalar(ty); operands],
        result: Some(ty),
    }
}

fn replacement(context: &mut Context, callee: Symbol) -> Option<Replacement> {
    (context.module.symbols[callee].linkage == Linkage::Extern).then_some(())?;
    let (name, signature) = (
        context.module.name(callee).to_owned(),
        context.module.signature(callee)?.clone(),
    );
    let operands = signature.parameters.len();
    let (stem, ty) = match signature.parameters.first()? {
        ParameterType::Scalar(Type::F64) => (&*name, Type::F64),
        ParameterType::Scalar(Type::F32) => (name.strip_suffix('f')?, Type::F32),
        _ => return None,
    };
    if let Some(&(_, _, op, rounding)) = INSTRUCTIONS
        .iter()
        .find(|each| (each.0, each.1) == (stem, operands))
    {
        let opcode = Opcode {
            rounding,
            ..Opcode::new(op, ty)
        };
        return (signature == on(ty, operands)).then_some(Replacement::Instruction(opcode));
    }
    context.architecture()?;
    let suffix = &name[stem.len()..];
    let synonym = SYNONYMS.iter().find(|each| each.0 == stem);
    let stem = synonym.map_or(stem, |each| each.1);
    let has_fast_doubles = FAST_AT_DOUBLES.contains(&context.options.compute_capability);
    let mut import = |name: &str, signature: &Signature| {
        let (source, name) = (library::maths()?, [INLINE_PREFIX, name].concat());
        (source.signature(source.symbol(&name)?)? == signature).then_some(())?;
        context.import(source, &name)
    };
    if stem == "sincos" && signature.parameters[1..] == [ParameterType::Scalar(Type::U64); 2] {
        let [sine, cosine] =
            ["sin", "cos"].map(|each| import(&[each, suffix].concat(), &on(ty, 1)));
        return signature
            .result
            .is_none()
            .then_some(Replacement::Both([sine?, cosine?], ty));
    }
    import(&[stem, suffix].concat(), &signature)
        .map(Replacement::Call)
        .or_else(|| {
            (has_fast_doubles && signature == on(Type::F32, operands)).then_some(())?;
            import(stem, &on(Type::F64, operands)).map(Replacement::Widened)
        })
}

fn widen(builder: &mut Builder, call: &Instruction, own: Symbol) {
    let mut sources = vec![Operand::Symbol(own)];
    for &argument in &call.sources[1..] {
        sources.push(
            builder
                .value(Opcode::convert(Type::F64, Type::F32), &[argument])
                .into(),
        );
    }
    let (wide, rounding) = (builder.register(Type::F64), Some(Rounding::Rn));
    builder.emit(call.opcode, &[wide], &sources);
    let narrow = Opcode {
        rounding,
        ..Opcode::convert(Type::F32, Type::F64)
    };
    builder.emit(narrow, &call.results, &[wide.into()]);
}
