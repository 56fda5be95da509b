//! Expands the templates of `include/nvidia` into Fortran, for `crates/cli/support/build`.
//!
//! A template is Fortran in which three kinds of line stand for procedures:
//!
//! - `@bind name(kind argument, ...)` is a function that calls the C function of that name, or of the
//!   name after `name=`, and gives its status. `argument` lists the kinds.
//! - `@text name(kind argument, ...)` is the same for a C function that gives a string.
//! - `@blas FORM FILE` is each routine of a table of BLAS routines, in one of the forms of `blas`.

mod argument;
mod blas;
mod function;
mod generic;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Args;

use function::Function;

#[derive(Args)]
pub struct Options {
    template: PathBuf,
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The text of a module, in the two parts that `contains` divides.
#[derive(Default)]
struct ModuleText {
    declarations: String,
    procedures: String,
}

impl ModuleText {
    fn expand(&mut self, directive: &str, template: &Path) -> Result<()> {
        match directive.split_once(' ') {
            Some(("bind", signature)) => match Function::parse(signature)? {
                // A program that calls only these needs none of the library's other functions.
                function if function.is_direct() => {
                    self.declarations += &function.interface(&function.name)
                }
                function => match generic::specifics(&function) {
                    Some(specifics) => {
                        self.declarations += &generic::interface(&function.name, &specifics);
                        self.procedures
                            .extend(specifics.iter().map(Function::wrapper));
                    }
                    None => self.procedures += &function.wrapper(),
                },
            },
            Some(("text", signature)) => {
                self.procedures += &Function::parse(signature)?.text_wrapper()
            }
            Some(("blas", rest)) => {
                let (form, table) = rest
                    .split_once(' ')
                    .context("@blas takes a form and a file")?;
                self.procedures +=
                    &blas::procedures(form, &read(&template.with_file_name(table))?)?;
            }
            _ => bail!("there is no such directive"),
        }
        Ok(())
    }
}

pub fn print(Options { template }: &Options) -> Result<ExitCode> {
    let text = read(template)?;
    let (declarations, procedures) = text
        .split_once("\ncontains\n")
        .context("the template has no `contains`")?;
    let mut module = ModuleText {
        declarations: format!("{declarations}\n"),
        ..ModuleText::default()
    };
    for line in procedures.lines() {
        match line.trim_start().strip_prefix('@') {
            Some(directive) => (module.expand(directive, template))
                .with_context(|| format!("{}: {}", template.display(), line.trim()))?,
            None => module.procedures += &format!("{line}\n"),
        }
    }
    print!("{}contains\n{}", module.declarations, module.procedures);
    Ok(ExitCode::SUCCESS)
}
