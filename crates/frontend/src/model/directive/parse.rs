//! Reads a directive, in any spelling from PGI's first to OpenACC 3.4.

use super::{Clause, Directive, Kind, Name};
use crate::cursor::{Cursor, is_word};
use crate::model::{Expr, ExprKind};
use crate::source::Span;

/// What a line that starts with the sentinel holds.
pub enum Parsed {
    Begin(Directive),
    /// Fortran's `end` directive.
    End {
        kind: Kind,
        is_combined: bool,
    },
}

/// Reads the parts of a directive that are in the program's own language.
pub trait Operands {
    fn expression(&mut self, span: Span) -> Expr;
    /// A variable, with any sections and members.
    fn item(&mut self, span: Span) -> Expr;
}

/// Each directive's names, longer ones first, and whether GCC knows that name.
const NAMES: [(&str, Kind, bool); 25] = [
    ("parallel", Kind::Parallel, true),
    ("kernels", Kind::Kernels, true),
    ("serial", Kind::Serial, true),
    ("data region", Kind::Data, false),
    ("data", Kind::Data, true),
    ("host_data", Kind::HostData, true),
    ("loop", Kind::Loop, true),
    ("atomic", Kind::Atomic, true),
    ("cache", Kind::Cache, true),
    ("enter data", Kind::EnterData, true),
    ("exit data", Kind::ExitData, true),
    ("update", Kind::Update, true),
    ("wait", Kind::Wait, true),
    ("declare", Kind::Declare, true),
    ("routine", Kind::Routine, true),
    ("init", Kind::Init, false),
    ("shutdown", Kind::Shutdown, false),
    ("set", Kind::Set, false),
    // NVIDIA's aid to debugging, which does nothing unless a flag asks.
    ("compare", Kind::Cache, false),
    ("region", Kind::Kernels, false),
    ("kernel", Kind::Kernels, false),
    ("do", Kind::Loop, false),
    ("for", Kind::Loop, false),
    ("updatein", Kind::Update, false),
    ("updateout", Kind::Update, false),
];

/// PGI's clauses. Those with no equivalent only tune its compiler.
const PGI_CLAUSES: [(&str, Option<Name>); 13] = [
    ("mirror", Some(Name::Create)),
    ("local", Some(Name::Create)),
    ("reflected", Some(Name::Present)),
    ("updatein", Some(Name::Device)),
    ("updateout", Some(Name::Host)),
    ("parallel", Some(Name::Gang)),
    ("kernel", None),
    ("unroll", None),
    ("shortloop", None),
    ("cache", None),
    ("pipeline", None),
    ("nounroll", None),
    ("novector", None),
];

const MODIFIERS: [&str; 14] = [
    "readonly",
    "zero",
    "always",
    "alwaysin",
    "alwaysout",
    "capture",
    "force",
    "num",
    "static",
    "dim",
    "length",
    "queues",
    "devnum",
    "implicit",
];
const REDUCTIONS: [&str; 17] = [
    "+", "-", "*", "max", "min", "&", "|", "^", "&&", "||", ".and.", ".or.", ".eqv.", ".neqv.",
    "iand", "ior", "ieor",
];

/// Whether a directive of this kind may have this clause.
fn allows(directive: &Directive, name: Name) -> bool {
    use Name::*;
    let queues = matches!(name, Async | Wait | If);
    match directive.kind {
        _ if name == DeviceType => true,
        Kind::Parallel | Kind::Kernels | Kind::Serial => {
            (queues || name.is_data() || (directive.is_combined && name.is_for_loops()))
                || matches!(
                    name,
                    OnSelf | Private | Firstprivate | Reduction | Default | Host | Device
                )
                || matches!(name, NumGangs | NumWorkers | VectorLength)
        }
        Kind::Data => queues || name.is_data() || matches!(name, Default | Host | Device),
        Kind::HostData => matches!(name, UseDevice | If | IfPresent),
        Kind::Loop => name.is_for_loops() || name == Host,
        Kind::Atomic => matches!(name, Read | Write | Update | Capture | If),
        Kind::Cache => false,
        Kind::ParallelFor | Kind::ParallelDo | Kind::Task | Kind::AtomicForThreads => false,
        Kind::EnterData => queues || matches!(name, Copyin | Create | Attach),
        Kind::ExitData => queues || matches!(name, Copyout | Delete | Detach | Finalize),
        Kind::Update => queues || matches!(name, Host | Device | IfPresent),
        Kind::Wait => matches!(name, Async | If),
        Kind::Declare => name.is_data() || matches!(name, DeviceResident | Link),
        Kind::Routine => matches!(name, Gang | Worker | Vector | Seq | Bind | Nohost),
        Kind::Init | Kind::Shutdown => matches!(name, DeviceNum | If),
        Kind::Set => matches!(name, DeviceNum | DefaultAsync | If),
    }
}

/// `Some(true)` if the clause needs brackets, and `Some(false)` if it takes none.
fn needs_arguments(name: Name) -> Option<bool> {
    use Name::*;
    match name {
        Async | Wait | OnSelf | Gang | Worker | Vector | Host | Seq => None,
        Auto | Independent | IfPresent | Finalize | Nohost | Read | Write | Update | Capture => {
            Some(false)
        }
        _ => Some(true),
    }
}

struct Parser<'a, O> {
    rest: Cursor<'a>,
    operands: &'a mut O,
    /// Whether GCC takes what was read so far as it is spelled.
    is_plain: bool,
}

/// Reads `rest`, which follows the sentinel of the directive that fills `span`.
pub fn parse(
    rest: Cursor<'_>,
    span: Span,
    operands: &mut impl Operands,
) -> Result<(Parsed, bool), String> {
    let mut parser = Parser {
        rest,
        operands,
        is_plain: true,
    };
    let parsed = parser.directive(span)?;
    Ok((parsed, parser.is_plain))
}

impl<'a, O: Operands> Parser<'a, O> {
    fn kind(&mut self) -> Result<Kind, String> {
        let before = self.rest;
        let combined = ["parallelloop", "kernelsloop", "serialloop"];
        let runs_on = combined.iter().any(|name| before.clone().eat_words(name));
        for (name, kind, is_plain) in NAMES {
            if self.rest.eat_words(name) || (runs_on && self.rest.eat(name)) {
                self.is_plain &= is_plain && !runs_on;
                if name.starts_with("update") && !is_plain {
                    self.rest = before;
                }
                return Ok(kind);
            }
        }
        // PGI's declarations have no name of their own.
        let word = before.clone().word().unwrap_or_default();
        if clause_name(word).is_some_and(|(name, _)| name.is_some_and(Name::is_data)) {
            self.is_plain = false;
            return Ok(Kind::Declare);
        }
        Err(match word {
            "" => "an OpenACC directive needs a name".to_owned(),
            _ => format!("`{word}` is not an OpenACC directive"),
        })
    }

    fn directive(&mut self, span: Span) -> Result<Parsed, String> {
        let is_end = self.rest.eat("end");
        let mut directive = Directive::new(self.kind()?, [], span);
        directive.span = span;
        if directive.kind.is_compute() {
            let is_old = self.rest.eat_words("do") || self.rest.eat_words("for");
            directive.is_combined = is_old || self.rest.eat_words("loop");
            self.is_plain &= !is_old;
        }
        if is_end {
            let Directive {
                kind, is_combined, ..
            } = directive;
            return Ok(Parsed::End { kind, is_combined });
        }
        if matches!(directive.kind, Kind::Wait | Kind::Cache | Kind::Routine)
            && let Some(inside) = self.brackets("the directive")?
        {
            let name = if directive.kind == Kind::Wait {
                Name::Wait
            } else {
                Name::Bind
            };
            directive.arguments = self.arguments(name, inside)?.arguments;
        }
        while !self.rest.is_done() {
            if !self.rest.eat(",") {
                let clause = self.clause(&directive)?;
                directive.clauses.extend(clause);
            }
        }
        if directive.has(Name::DeviceType)
            && !matches!(directive.kind, Kind::Init | Kind::Shutdown | Kind::Set)
        {
            self.is_plain = false;
            choose_for_nvidia(&mut directive.clauses);
        }
        Ok(Parsed::Begin(directive))
    }

    fn brackets(&mut self, owner: &str) -> Result<Option<Cursor<'a>>, String> {
        match self.rest.bracket('(') {
            None if self.rest.text().starts_with('(') => {
                Err(format!("the bracket after {owner} is not closed"))
            }
            inside => Ok(inside),
        }
    }

    fn clause(&mut self, directive: &Directive) -> Result<Option<Clause>, String> {
        let kind: &str = directive.kind.into();
        let Some(word) = self.rest.word() else {
            return Err(format!(
                "a clause of `{kind}` cannot start with `{:.20}`",
                self.rest.text()
            ));
        };
        let (name, is_plain) =
            clause_name(word).ok_or_else(|| format!("`{word}` is not an OpenACC clause"))?;
        self.is_plain &= is_plain;
        let inside = self.brackets(&format!("`{word}`"))?;
        let name = match name {
            None => return Ok(None),
            Some(Name::OnSelf) if directive.kind == Kind::Update => Name::Host,
            Some(Name::Host) if inside.is_none() => {
                self.is_plain = false;
                Name::Seq
            }
            Some(name) => name,
        };
        if !allows(directive, name) {
            return Err(format!("`{kind}` does not take the clause `{word}`"));
        }
        match (inside, needs_arguments(name)) {
            (None, Some(true)) => Err(format!("`{word}` needs a list in brackets")),
            (Some(_), Some(false)) => Err(format!("`{word}` takes nothing in brackets")),
            (Some(inside), _) if name != Name::Seq => self.arguments(name, inside).map(Some),
            (inside, _) => {
                self.is_plain &= inside.is_none();
                Ok(Some(Clause::new(name, [])))
            }
        }
    }

    fn arguments(&mut self, name: Name, mut inside: Cursor<'_>) -> Result<Clause, String> {
        let mut clause = Clause::new(name, []);
        let spelling: &str = name.into();
        let words = |list: Cursor<'_>| -> Vec<_> {
            (list.split(',').iter())
                .map(|word| word.text().to_ascii_lowercase())
                .collect()
        };
        if matches!(name, Name::Default | Name::DeviceType) {
            clause.modifiers = words(inside);
            if name == Name::Default
                && !clause.has_modifier("none")
                && !clause.has_modifier("present")
            {
                return Err("`default` takes `none` or `present`".to_owned());
            }
            return Ok(clause);
        }
        let known: &[&str] = if name == Name::Reduction {
            &REDUCTIONS
        } else {
            &MODIFIERS
        };
        let is_whole = matches!(name, Name::Gang | Name::Wait);
        match inside
            .split_at_colon()
            .map(|(before, after)| (words(before), after))
        {
            Some((modifiers, after))
                if !is_whole && modifiers.iter().all(|word| known.contains(&&**word)) =>
            {
                (clause.modifiers, inside) = (modifiers, after);
            }
            _ if name == Name::Reduction => {
                return Err(
                    "`reduction` needs an operator and a colon, as in `reduction(+:sum)`"
                        .to_owned(),
                );
            }
            Some((modifiers, _)) if name.lists_variables() => {
                return Err(format!(
                    "`{spelling}` has no modifier `{}`",
                    modifiers.join(",")
                ));
            }
            _ => {}
        }
        let parts = inside.split(',');
        for part in parts.iter().filter(|part| !part.is_done()) {
            let starts_well = part
                .text()
                .starts_with(|first| is_word(first) || "/(*:".contains(first));
            if name.lists_variables() && !starts_well {
                return Err(format!(
                    "`{}` in `{spelling}` is not a variable",
                    part.text()
                ));
            }
            clause.arguments.push(self.argument(name, *part));
        }
        self.is_plain &= clause.arguments.len() == parts.len();
        if clause.arguments.is_empty() && needs_arguments(name).is_some() {
            return Err(format!("`{spelling}` has nothing in its brackets"));
        }
        Ok(clause)
    }

    fn argument(&mut self, name: Name, part: Cursor<'_>) -> Expr {
        if name.lists_variables() {
            return self.operands.item(part.span);
        }
        if name == Name::Bind || part.text() == "*" {
            return Expr::read(ExprKind::Other, vec![], part.span);
        }
        let keyword = part
            .split_at_colon()
            .map(|(word, value)| (word.text().to_ascii_lowercase(), value));
        match keyword {
            Some((word, value)) if MODIFIERS.contains(&&*word) => Expr::read(
                ExprKind::Keyword(word),
                vec![self.argument(name, value)],
                part.span,
            ),
            // The device's number in `wait(devnum: 1: queues: 2)`.
            Some((_, queues)) if name == Name::Wait => {
                let number = part.split(':')[0].span;
                let operands = vec![
                    self.operands.expression(number),
                    self.argument(name, queues),
                ];
                Expr::read(ExprKind::Other, operands, part.span)
            }
            _ => self.operands.expression(part.span),
        }
    }
}

/// Keeps the clauses after `device_type` that are for NVIDIA's GPUs, in place of the general ones.
fn choose_for_nvidia(clauses: &mut Vec<Clause>) {
    let names = |clause: &Clause, types: &[&str]| {
        clause.name == Name::DeviceType && types.iter().any(|name| clause.has_modifier(name))
    };
    let nvidia = ["nvidia", "acc_device_nvidia", "tesla", "gpu"];
    let wanted: &[&str] = if clauses.iter().any(|clause| names(clause, &nvidia)) {
        &nvidia
    } else {
        &["*"]
    };
    let (mut group, mut specific) = (None, Vec::new());
    clauses.retain(|clause| {
        match group {
            _ if clause.name == Name::DeviceType => group = Some(names(clause, wanted)),
            // Data clauses cannot depend on the device, wherever they were written.
            None => return true,
            Some(_) if clause.name.lists_variables() => return true,
            Some(true) => specific.push(clause.clone()),
            Some(false) => {}
        }
        false
    });
    let is_level = |name| matches!(name, Name::Gang | Name::Worker | Name::Vector | Name::Seq);
    let is_replaced = |general: &Clause, by: &Clause| {
        let both = [general.name, by.name];
        general.name == by.name || (both.contains(&Name::Seq) && both.into_iter().all(is_level))
    };
    clauses.retain(|general| !specific.iter().any(|by| is_replaced(general, by)));
    clauses.extend(specific);
}

/// The clause that `word` names, and whether GCC knows that spelling.
fn clause_name(word: &str) -> Option<(Option<Name>, bool)> {
    let old = || {
        PGI_CLAUSES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word))
    };
    (word.parse().ok().map(|name| (Some(name), true))).or_else(|| Some((old()?.1, false)))
}
