//! Reads the declarations that stand both inside and outside functions.

use super::error::Result;
use super::tokens::Tokens;
use crate::ir::{Module, ParameterType, Space, Variable};

/// What follows `.file`.
pub fn file(tokens: &mut Tokens, module: &mut Module) -> Result {
    let number = tokens.integer()?;
    let path = tokens.read("a path", |word| word.strip_prefix('"')?.strip_suffix('"'))?;
    module.files.insert(number, path.to_owned());
    if tokens.ahead == "," {
        tokens.skip_line();
    }
    Ok(())
}

/// A declaration such as `.global .align 4 .u32 name[10]`.
pub fn variable<'a>(tokens: &mut Tokens<'a>) -> Result<(&'a str, Variable)> {
    let space = tokens.read("a declaration", |word| {
        Space::named(word.strip_prefix('.')?).filter(|space| *space != Space::Generic)
    })?;
    let align = tokens.accept(".align").then(|| tokens.integer());
    let (align, ty, name) = (align.transpose()?, tokens.scalar_type()?, tokens.name()?);
    let mut length = None;
    if tokens.accept("[") {
        let is_open = tokens.ahead == "]";
        length = Some(if is_open { 0 } else { tokens.integer()? });
        tokens.expect("]")?;
    }
    let variable = Variable {
        space,
        align: align.unwrap_or(ty.bytes()),
        ty,
        length,
        initializer: Vec::new(),
    };
    Ok((name, variable))
}

/// A list of parameters in parentheses, or none.
pub fn parameters<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<(&'a str, ParameterType)>> {
    if !tokens.accept("(") {
        return Ok(Vec::new());
    }
    tokens.list(")", |tokens| {
        let (name, variable) = variable(tokens)?;
        let ty = match (variable.space, variable.length, variable.bytes().try_into()) {
            (Space::Param, None, _) => ParameterType::Scalar(variable.ty),
            (Space::Param, _, Ok(size)) => ParameterType::Bytes {
                align: variable.align,
                size,
            },
            _ => return Err(tokens.error(format!("`{name}` is no parameter"))),
        };
        Ok((name, ty))
    })
}
