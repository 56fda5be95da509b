//! The source front end: C, C++ or Fortran in, and out the plain OpenACC that GCC compiles well.
//!
//! [`rewrite`] reads preprocessed source into one `model`, runs the list of `passes` over it, and
//! writes it back with line markers. It starts no process and opens no file. `docs/frontend.md`
//! says what users get, and `docs/frontend-design.md` how it is done.

mod analysis;
mod cursor;
mod directive;
mod includes;
mod library;
mod message;
mod model;
mod passes;
pub mod protocol;
mod read;
mod source;
mod write;

use std::rc::Rc;

pub use includes::expand_includes;
use message::{Messages, Severity};
use model::Unit;
use read::Failure;
pub use read::fortran::form::Form;
use read::fortran::form::{self, OPENACC};
use read::fortran::modules::ModuleFacts;
use source::Source;

/// Enough for the deepest nesting that the readers accept, in a build with no optimisation.
const STACK_SIZE: usize = 1 << 30;

/// The language of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

/// How a file is compiled.
#[derive(Clone, Debug)]
pub struct Options {
    /// Its language.
    pub language: Language,
    /// For Fortran, its layout.
    pub form: Form,
    /// Whether OpenMP's directives count.
    pub has_openmp: bool,
    /// Whether the device can reach the heap by itself, so that pointers need no data clause.
    pub has_managed_memory: bool,
    /// For Fortran, what `-fdump-fortran-original` prints for the file.
    pub symbols: String,
    /// For Fortran, the text of each module file that it uses.
    pub modules: Vec<String>,
}

impl Options {
    /// The defaults: free form, and neither OpenMP nor managed memory.
    pub fn new(language: Language) -> Self {
        Self {
            language,
            form: Form::Free,
            has_openmp: false,
            has_managed_memory: false,
            symbols: String::new(),
            modules: Vec::new(),
        }
    }
}

/// What is to be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The file as it is.
    Unchanged,
    /// This text in its place.
    Rewritten(Vec<u8>),
    /// Nothing: the diagnostics have an error.
    Refused,
}

/// All that [`rewrite`] has to say.
#[derive(Clone, Debug)]
pub struct Rewrite {
    /// What is to be compiled.
    pub outcome: Outcome,
    /// Errors and warnings, in the form of GCC's.
    pub diagnostics: Vec<u8>,
    /// A line for each loop, and for each clause that was implied.
    pub report: Vec<u8>,
}

/// Rewrites `text`, which has been preprocessed and has line markers.
pub fn rewrite(text: &[u8], options: &Options) -> Rewrite {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        let worker = thread.spawn_scoped(scope, || rewrite_here(text, options));
        (worker.expect("a thread can be started").join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn rewrite_here(text: &[u8], options: &Options) -> Rewrite {
    let typed = Rc::new(Source::with_markers(source::decode(text)));
    let (code, as_typed) = match options.language {
        Language::Fortran => {
            let statements = form::join(&typed, options.form, options.has_openmp);
            (Rc::new(statements.source), statements.as_typed)
        }
        _ => (Rc::clone(&typed), Vec::new()),
    };
    let (mut unit, mut messages) = (
        Unit::new(options.language, Rc::clone(&code)),
        Messages::default(),
    );
    let program = match options.language {
        Language::Fortran => read::fortran::read(
            &mut unit,
            &options.symbols,
            ModuleFacts::read(&options.modules),
        ),
        _ => read::c::read(&mut unit, options.has_openmp, &mut messages),
    };
    let mut pieces = None;
    match program {
        Ok(mut program) => {
            passes::run(&mut unit, &mut program, options, &mut messages);
            pieces = write::write(&unit, &mut program);
        }
        Err(Failure::Refused(span, text)) => messages.error(span, text),
        Err(Failure::NotUnderstood(span)) => {
            messages.warn(
                span,
                "acc-rs cannot follow the file's structure here, so GCC gets the file as it is",
            );
        }
    }
    let outcome = match pieces {
        _ if messages.has_errors() => Outcome::Refused,
        None => Outcome::Unchanged,
        Some(pieces) => Outcome::Rewritten(source::encode(&match options.language {
            Language::Fortran => {
                write::assemble_fortran(&typed, &code, &as_typed, options.form, &pieces)
            }
            _ => write::assemble_c(&code, &pieces),
        })),
    };
    Rewrite {
        outcome,
        diagnostics: source::encode(&messages.render(&code, &[Severity::Error, Severity::Warning])),
        report: source::encode(&messages.render(&code, &[Severity::Report])),
    }
}

/// What a look at Fortran source shows, before its symbols are known.
#[derive(Debug, Default)]
pub struct Glance {
    /// Whether it has an OpenACC directive.
    pub has_directives: bool,
    /// Whether it allocates or deallocates anything.
    pub allocates: bool,
    /// The modules that it uses, in small letters.
    pub modules: Vec<String>,
}

impl Glance {
    /// Looks at `text`, which is as [`rewrite`] takes it.
    pub fn at(text: &[u8], options: &Options) -> Self {
        let typed = Source::with_markers(source::decode(text));
        let statements = form::join(&typed, options.form, options.has_openmp).source;
        let mut glance = Self::default();
        for line in &statements.lines {
            let mut rest = cursor::Cursor::new(&statements, line.span);
            glance.has_directives |= rest.eat(OPENACC);
            glance.allocates |= rest.text().to_ascii_lowercase().contains("allocate");
            if rest.eat("use") || rest.eat("submodule (") {
                let mut name = rest
                    .split(':')
                    .get(2)
                    .copied()
                    .filter(|_| rest.text().contains("::"))
                    .unwrap_or(rest);
                glance
                    .modules
                    .extend(name.word().map(str::to_ascii_lowercase));
            }
        }
        glance.modules.sort_unstable();
        glance.modules.dedup();
        glance
    }

    /// Whether the file needs [`rewrite`], given the modules of `options`.
    pub fn needs_rewriting(&self, options: &Options) -> bool {
        self.has_directives
            || (self.allocates && ModuleFacts::read(&options.modules).declares_allocatable)
    }
}
