//! A quick look at Fortran source, which says whether gfortran must be asked for its symbols.

use crate::Options;
use crate::read::fortran::concurrent::{self, Concurrent};
use crate::read::fortran::form;
use crate::read::fortran::line::Keyword;
use crate::read::fortran::modules::ModuleFacts;
use crate::source::{self, Source};

/// What a look at Fortran source shows, before its symbols are known.
#[derive(Debug, Default)]
pub struct Glance {
    has_directives: bool,
    has_concurrent: bool,
    /// Whether a `do concurrent` has a type or locality, which most versions of gfortran reject.
    has_recent_concurrent: bool,
    allocates: bool,
    has_target: bool,
    /// Whether it has `do concurrent` or `forall`, whose indexes may become variables of ours.
    pub renames_indexes: bool,
    /// The modules of other files that matter to it, in small letters.
    pub modules: Vec<String>,
}

impl Glance {
    /// Looks at `text`, which is as [`crate::rewrite`] takes it.
    pub fn at(text: &[u8], options: &Options) -> Self {
        let typed = Source::with_markers(source::decode(text));
        let statements = form::join(&typed, options.form, options.has_openmp).source;
        let (mut glance, mut own_modules) = (Self::default(), Vec::new());
        for line in &statements.lines {
            let statement = concurrent::statement_at(&statements, line.span);
            let mut rest = statement.whole;
            glance.has_directives |= statement.keyword == Keyword::OpenAcc;
            glance.has_target |=
                statement.keyword == Keyword::OpenMp && statement.rest.clone().eat("target");
            glance.renames_indexes |= statement.keyword == Keyword::Forall;
            glance.allocates |= rest.text().to_ascii_lowercase().contains("allocate");
            if let Some(found) = Concurrent::of(statement) {
                (glance.has_concurrent, glance.renames_indexes) = (true, true);
                glance.has_recent_concurrent |= found.is_recent();
            }
            if rest.eat("module") {
                own_modules.push(rest.text().to_ascii_lowercase());
            } else if rest.eat("use") || rest.eat("submodule (") {
                let after_colons = rest
                    .split(':')
                    .get(2)
                    .copied()
                    .filter(|_| rest.text().contains("::"));
                let name = after_colons.unwrap_or(rest).word();
                glance.modules.extend(name.map(str::to_ascii_lowercase));
            }
        }
        let may_matter =
            glance.has_directives || glance.has_concurrent || glance.allocates || glance.has_target;
        // What an earlier build left of the file's own modules is out of date.
        glance
            .modules
            .retain(|name| may_matter && !own_modules.contains(name));
        glance.modules.sort_unstable();
        glance.modules.dedup();
        glance
    }

    /// Whether the file needs [`crate::rewrite`], given the modules of `options`.
    pub fn needs_rewriting(&self, options: &Options) -> bool {
        self.has_directives
            || self.has_recent_concurrent
            || (self.has_concurrent && options.runs_concurrent)
            || (self.allocates && ModuleFacts::read(&options.modules).declares_allocatable)
    }

    /// The text from which gfortran can list the symbols of `text`.
    pub fn for_symbols(&self, text: &[u8], options: &Options) -> Vec<u8> {
        if !self.has_recent_concurrent {
            return text.to_vec();
        }
        let typed = Source::with_markers(source::decode(text));
        source::encode(&concurrent::with_plain_concurrent(
            &typed,
            options.form,
            options.has_openmp,
        ))
    }
}
