//! Mends the directives of a specification part that NVIDIA's compilers take and gfortran does not.

use super::Reader;
use crate::cursor::Cursor;
use crate::directive::{Kind, Name};
use crate::model::{Block, ProcedureKind, Stmt, StmtKind};

/// The statements that gfortran wants before any directive.
const FIRST: [&str; 3] = ["use", "import", "implicit"];

/// What the dump says of a procedure that has been declared.
const DECLARED: [&str; 6] = [
    "EXTERNAL",
    "MODULE-PROC",
    "INTERNAL-PROC",
    "DUMMY",
    "GENERIC",
    "INTRINSIC",
];

impl Reader<'_> {
    /// Declares each procedure that only a `routine` directive names, and puts the directives last.
    pub(super) fn settle_specification(&self, own: &str, kind: ProcedureKind, body: &mut Block) {
        let length = body.specification_length();
        let mut part: Vec<_> = body.stmts.drain(..length).collect();
        let directives = part.iter_mut().flat_map(|stmt| &mut stmt.directive);
        for clause in directives.flat_map(|directive| &mut directive.clauses) {
            // A module has no caller that could have made its variable present.
            if kind == ProcedureKind::Module && clause.name == Name::Present {
                clause.name = Name::Create;
            }
        }
        let externals: Vec<_> = part
            .iter()
            .filter_map(|stmt| self.external(own, stmt))
            .collect();
        let must_be_first = |stmt: &Stmt| {
            stmt.kind == StmtKind::Specification
                && FIRST
                    .iter()
                    .any(|word| Cursor::new(self.source, stmt.span).eat(word))
        };
        let mut after_first_directive = part.iter().skip_while(|stmt| stmt.directive.is_none());
        if !externals.is_empty() || after_first_directive.any(must_be_first) {
            let (directives, others): (Vec<_>, _) =
                part.into_iter().partition(|stmt| stmt.directive.is_some());
            part = [others, externals, directives].concat();
        }
        body.stmts.splice(..0, part);
    }

    fn external(&self, own: &str, stmt: &Stmt) -> Option<Stmt> {
        let directive = stmt
            .directive
            .as_ref()
            .filter(|found| found.kind == Kind::Routine)?;
        let name = self.source[directive.arguments.first()?.span].to_ascii_lowercase();
        let entry = self.names.entry(&name).unwrap_or_default();
        let is_known = name == own || DECLARED.iter().any(|word| entry.has(word));
        (!is_known).then(|| Stmt::verbatim(format!("external {name}"), vec![], stmt.span))
    }
}
