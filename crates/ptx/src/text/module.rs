//! Reads what stands outside the bodies of functions.

use super::body::{self, Header};
use super::declaration::{file, parameters, variable};
use super::error::{ParseError, Result};
use super::tokens::Tokens;
use crate::ir::{
    Declaration, Initial, Item, Linkage, Module, ParameterType, Signature, Unparsed, Variable,
};

/// Reads one PTX object.
///
/// A function whose body is not understood goes to [`Module::unparsed`], and is no error.
pub fn parse(text: &str) -> std::result::Result<Module, ParseError> {
    let (mut tokens, mut module) = (Tokens::new(text), Module::default());
    preamble(&mut tokens, &mut module)?;
    while !tokens.ahead.is_empty() {
        statement(&mut tokens, &mut module)?;
    }
    Ok(module)
}

fn preamble(tokens: &mut Tokens, module: &mut Module) -> Result {
    tokens.expect(".version")?;
    module.version = tokens.read("a version", |word| {
        let (major, minor) = word.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    })?;
    tokens.expect(".target")?;
    (module.target, module.target_suffix) = tokens.read("a target", |word| {
        let name = word.strip_prefix("sm_")?;
        let number = name.trim_end_matches(char::is_alphabetic);
        Some((number.parse().ok()?, name[number.len()..].to_owned()))
    })?;
    while tokens.accept(",") {
        module.target_suffix.extend([", ", tokens.name()?]);
    }
    tokens.expect(".address_size")?;
    tokens.expect("64")
}

fn statement(tokens: &mut Tokens, module: &mut Module) -> Result {
    let start = tokens.start;
    let linkage = tokens.ahead.strip_prefix('.').and_then(Linkage::named);
    if linkage.is_some() {
        tokens.take();
    }
    let linkage = linkage.unwrap_or(Linkage::Private);
    match tokens.ahead {
        ".entry" | ".func" => function(tokens, module, linkage, start),
        ".file" => {
            tokens.take();
            file(tokens, module)
        }
        ".alias" => {
            tokens.take();
            let names = tokens.list(";", |tokens| {
                tokens.read("a function", |name| module.symbol(name))
            })?;
            let [alias, original] = names[..] else {
                return Err(tokens.error("an alias needs two names"));
            };
            module.aliases.push((alias, original));
            Ok(())
        }
        _ => {
            let (name, variable) = variable(tokens)?;
            // An initialiser may hold the variable's own address.
            let symbol = module.declare(Declaration {
                name: name.to_owned(),
                linkage,
                item: Item::Variable(variable.clone()),
            });
            if tokens.accept("=") {
                module.symbols[symbol].item = Item::Variable(initialize(tokens, module, variable)?);
            }
            tokens.expect(";")
        }
    }
}

fn initialize(tokens: &mut Tokens, module: &Module, mut variable: Variable) -> Result<Variable> {
    let element = |tokens: &mut Tokens| {
        if tokens.is_at_number() {
            return tokens.constant(variable.ty).map(Initial::Bits);
        }
        let is_generic = tokens.accept("generic") && tokens.accept("(");
        let symbol = tokens.read("a declared name", |name| module.symbol(name))?;
        if is_generic {
            tokens.expect(")")?;
        }
        Ok(Initial::Address {
            symbol,
            offset: tokens.offset()?,
            is_generic,
        })
    };
    variable.initializer = if tokens.accept("{") {
        tokens.list("}", element)?
    } else {
        vec![element(tokens)?]
    };
    if variable.length == Some(0) {
        variable.length = Some(variable.initializer.len() as u64);
    }
    Ok(variable)
}

fn function(tokens: &mut Tokens, module: &mut Module, linkage: Linkage, start: usize) -> Result {
    let is_kernel = tokens.take() == ".entry";
    let result = match parameters(tokens)?[..] {
        [] => None,
        [(name, ParameterType::Scalar(ty))] => Some((name, ty)),
        _ => return Err(tokens.error("a result must be one scalar")),
    };
    let (name, parameters) = (tokens.name()?, parameters(tokens)?);
    let mut directives = Vec::new();
    while let Some(directive) = tokens.ahead.strip_prefix('.') {
        tokens.take();
        let mut numbers = Vec::new();
        while tokens.is_at_number() || tokens.accept(",") {
            numbers.push(tokens.integer()?);
        }
        directives.push((directive.to_owned(), numbers));
    }
    let symbol = module.declare(Declaration {
        name: name.to_owned(),
        linkage,
        item: Item::Function(Signature {
            is_kernel,
            parameters: parameters.iter().map(|(_, ty)| *ty).collect(),
            result: result.map(|(_, ty)| ty),
        }),
    });
    if tokens.accept(";") {
        return Ok(());
    }
    tokens.expect("{")?;
    let header = Header {
        symbol,
        parameters,
        result,
        directives,
        start,
    };
    let body_start = tokens.clone();
    match body::parse(tokens, module, header) {
        Ok(function) => module.functions.push(function),
        Err(error) => {
            *tokens = body_start;
            tokens.skip_braces()?;
            module.unparsed.push(Unparsed {
                symbol,
                text: tokens.text[start..tokens.end].to_owned(),
                reason: error.message,
            });
        }
    }
    Ok(())
}
