//! Turns `omp target teams loop` into `acc parallel loop`, which means the same to nvfortran.
//!
//! Both only say that iterations are independent. nvfortran then finds the private scalars and the
//! levels. GCC does neither for OpenMP, so such loops race. The present table is one, so OpenMP's
//! data directives serve the new regions too.

use super::concurrent::statement_at;
use super::form::{self, OPENACC};
use super::line::{Keyword, Statement, digits};
use crate::Options;
use crate::cursor::Cursor;
use crate::source::Source;
use crate::write::{self, Piece};

/// The clauses that OpenACC spells alike.
const SHARED_CLAUSES: [&str; 4] = ["collapse", "reduction", "private", "firstprivate"];
const MAP_TYPES: [(&str, &str); 4] = [
    ("tofrom :", "copy"),
    ("to :", "copyin"),
    ("from :", "copyout"),
    ("alloc :", "create"),
];

/// `typed` with each such loop turned, or `None` if it has none that can be.
pub fn as_openacc(typed: &Source, options: &Options) -> Option<String> {
    let form::Statements { source, as_typed } = form::join(typed, options.form, options.has_openmp);
    let lines: Vec<_> = source.lines.iter().map(|line| line.span).collect();
    let statements: Vec<_> = (lines.iter().map(|&line| statement_at(&source, line))).collect();
    // A procedure that is compiled for OpenMP's regions cannot be called from OpenACC's.
    let declares = |statement: &Statement<'_>| is_openmp(statement, "declare target");
    if statements.iter().any(declares)
        || (options.modules.iter()).any(|text| text.contains("OMP_DECLARE_TARGET"))
    {
        return None;
    }
    let (mut pieces, mut next) = (Vec::new(), 0);
    while next < lines.len() {
        for turned in turn(&statements[next..]).unwrap_or(vec![None]) {
            let line = lines[next];
            pieces.push(turned.map_or(Piece::Copied(line), |text| Piece::Text(text, line.start)));
            next += 1;
        }
    }
    let is_changed = pieces.iter().any(|piece| matches!(piece, Piece::Text(..)));
    is_changed.then(|| write::assemble_fortran(typed, &source, &as_typed, options.form, &pieces))
}

fn is_openmp(statement: &Statement<'_>, name: &str) -> bool {
    statement.keyword == Keyword::OpenMp && statement.rest.clone().eat(name)
}

/// For a construct at the start of `statements`, the new text of each of its lines that has one.
fn turn(statements: &[Statement<'_>]) -> Option<Vec<Option<String>>> {
    let directive = |mut statement: Statement<'_>, name: &str, new: &str| {
        (statement.keyword == Keyword::OpenMp && statement.rest.eat_words(name)).then_some(())?;
        Some(format!("{OPENACC} {new}{}\n", clauses(statement.rest)?))
    };
    let [first, rest @ ..] = statements else {
        return None;
    };
    let mut turned = vec![Some(directive(
        *first,
        "target teams loop",
        "parallel loop",
    )?)];
    let mut open = 0_usize;
    for (position, statement) in rest.iter().enumerate() {
        turned.push(match statement.keyword {
            Keyword::Do if digits(&mut statement.rest.clone()).is_none() => {
                open += 1;
                None
            }
            _ if open == 0 => return None,
            Keyword::End => {
                open -= usize::from(statement.whole.clone().eat("end do"));
                None
            }
            Keyword::OpenMp if is_openmp(statement, "end loop") => Some(String::new()),
            Keyword::OpenMp => Some(directive(*statement, "loop", "loop")?),
            Keyword::Do | Keyword::OpenAcc | Keyword::EndUnit => return None,
            _ if has_call(statement.whole) => return None,
            _ => None,
        });
        if open == 0 {
            let end = rest
                .get(position + 1)
                .filter(|end| is_openmp(end, "end target teams loop"));
            if let Some(end) = end {
                directive(*end, "end target teams loop", "")?;
                turned.push(Some(String::new()));
            }
            return Some(turned);
        }
    }
    None
}

fn has_call(mut statement: Cursor<'_>) -> bool {
    if statement.eat("if") {
        statement.bracket('(');
    }
    Statement::new(statement).keyword == Keyword::Call
}

/// OpenACC's spelling of OpenMP's clauses, if each has one.
fn clauses(mut rest: Cursor<'_>) -> Option<String> {
    let mut text = String::new();
    while !rest.is_done() {
        rest.eat(",");
        let (name, mut inside) = (rest.word()?.to_ascii_lowercase(), rest.bracket('(')?);
        let name = match &*name {
            "bind" | "order" => continue,
            "map" if inside.split_at_colon().is_none() => "copy",
            "map" => MAP_TYPES.iter().find(|(kind, _)| inside.eat(kind))?.1,
            name => SHARED_CLAUSES.into_iter().find(|&shared| shared == name)?,
        };
        text += &format!(" {name}({})", inside.text());
    }
    Some(text)
}
