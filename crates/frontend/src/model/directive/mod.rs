//! OpenACC directives, in one form for every language and spelling.

pub mod parse;

use strum::{EnumString, IntoStaticStr};

use crate::model::{Expr, Operator, SymbolId};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Directive {
    pub kind: Kind,
    /// What follows its name in brackets, as in `wait(1)`.
    pub arguments: Vec<Expr>,
    pub clauses: Vec<Clause>,
    /// Its text, or the place that it stands for.
    pub span: Span,
    /// Whether it was written with `loop`, whose clauses are now on the loop.
    pub is_combined: bool,
    /// Whether it stands for `do concurrent`, whose iterations may each fill the same work array.
    pub is_concurrent: bool,
    /// The variables that such a loop calls `shared`.
    pub shared: Vec<SymbolId>,
    /// How it would be written as it was read, if GCC takes that spelling. Then its text is kept.
    pub as_read: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Parallel,
    Kernels,
    Serial,
    Data,
    HostData,
    Loop,
    Atomic,
    Cache,
    #[strum(serialize = "enter data")]
    EnterData,
    #[strum(serialize = "exit data")]
    ExitData,
    Update,
    Wait,
    Declare,
    Routine,
    Init,
    Shutdown,
    Set,
    // OpenMP's, which only a pass makes.
    #[strum(serialize = "parallel for")]
    ParallelFor,
    #[strum(serialize = "parallel do")]
    ParallelDo,
    Task,
    #[strum(serialize = "atomic")]
    AtomicForThreads,
}

impl Kind {
    pub fn is_compute(self) -> bool {
        matches!(self, Self::Parallel | Self::Kernels | Self::Serial)
    }

    pub fn is_openmp(self) -> bool {
        matches!(
            self,
            Self::ParallelFor | Self::ParallelDo | Self::Task | Self::AtomicForThreads
        )
    }

    /// The word that its text starts with.
    pub fn sentinel(self) -> &'static str {
        if self.is_openmp() { "omp" } else { "acc" }
    }

    /// Whether it governs the statement or block that follows.
    pub fn is_construct(self) -> bool {
        self.is_compute() || matches!(self, Self::Data | Self::HostData | Self::Atomic)
    }
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub name: Name,
    /// The words before the colon, such as `readonly` or a reduction's operator.
    pub modifiers: Vec<String>,
    pub arguments: Vec<Expr>,
}

/// A clause's name. The other spellings are older ones, and PGI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Name {
    #[strum(to_string = "copy", serialize = "pcopy", serialize = "present_or_copy")]
    Copy,
    #[strum(
        to_string = "copyin",
        serialize = "pcopyin",
        serialize = "present_or_copyin"
    )]
    Copyin,
    #[strum(
        to_string = "copyout",
        serialize = "pcopyout",
        serialize = "present_or_copyout"
    )]
    Copyout,
    #[strum(
        to_string = "create",
        serialize = "pcreate",
        serialize = "present_or_create"
    )]
    Create,
    NoCreate,
    Present,
    Deviceptr,
    Attach,
    Detach,
    Delete,
    DeviceResident,
    Link,
    UseDevice,
    Host,
    Device,
    #[strum(serialize = "self")]
    OnSelf,
    Private,
    Firstprivate,
    Reduction,
    Default,
    If,
    IfPresent,
    Finalize,
    Async,
    Wait,
    NumGangs,
    NumWorkers,
    VectorLength,
    Gang,
    Worker,
    Vector,
    Seq,
    Auto,
    Independent,
    Collapse,
    Tile,
    #[strum(to_string = "device_type", serialize = "dtype")]
    DeviceType,
    DeviceNum,
    DefaultAsync,
    Bind,
    Nohost,
    Read,
    Write,
    Update,
    Capture,
    /// OpenMP's.
    NumThreads,
}

impl Name {
    /// The clause that a variable needs if it has none.
    pub fn copying(is_written: bool) -> Self {
        if is_written { Self::Copy } else { Self::Copyin }
    }

    /// Whether it makes data present, or finds it so, for a construct.
    pub fn maps(self) -> bool {
        use Name::{Copy, Copyin, Copyout, Create, NoCreate, Present};
        matches!(self, Copy | Copyin | Copyout | Create | NoCreate | Present)
    }

    /// Whether it belongs on a `data` construct.
    pub fn is_data(self) -> bool {
        self.maps() || matches!(self, Self::Deviceptr | Self::Attach)
    }

    /// Whether its variables have, or are to get, a copy on the device.
    pub fn moves_data(self) -> bool {
        self.maps()
            || matches!(
                self,
                Self::Host | Self::Device | Self::Delete | Self::DeviceResident
            )
    }

    /// Whether its arguments are variables.
    pub fn lists_variables(self) -> bool {
        use Name::{
            Delete, Detach, Device, DeviceResident, Firstprivate, Host, Link, Private, Reduction,
            UseDevice,
        };
        self.is_data()
            || matches!(
                self,
                Detach | Delete | DeviceResident | Link | UseDevice | Host | Device
            )
            || matches!(self, Private | Firstprivate | Reduction)
    }

    /// Whether a combined construct's loop takes it.
    pub fn is_for_loops(self) -> bool {
        use Name::{
            Auto, Collapse, Gang, Independent, Private, Reduction, Seq, Tile, Vector, Worker,
        };
        matches!(
            self,
            Gang | Worker
                | Vector
                | Seq
                | Auto
                | Independent
                | Collapse
                | Tile
                | Private
                | Reduction
        )
    }
}

/// A level of parallelism, from the coarsest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Gang,
    Worker,
    Vector,
    Seq,
}

impl Level {
    pub const PARALLEL: [Self; 3] = [Self::Gang, Self::Worker, Self::Vector];

    pub fn clause(self) -> Name {
        match self {
            Self::Gang => Name::Gang,
            Self::Worker => Name::Worker,
            Self::Vector => Name::Vector,
            Self::Seq => Name::Seq,
        }
    }

    /// The clause of a compute construct that gives its size.
    pub fn size_clause(self) -> Name {
        match self {
            Self::Gang => Name::NumGangs,
            Self::Worker => Name::NumWorkers,
            Self::Vector | Self::Seq => Name::VectorLength,
        }
    }
}

impl Clause {
    pub fn new(name: Name, arguments: impl Into<Vec<Expr>>) -> Self {
        Self {
            name,
            modifiers: Vec::new(),
            arguments: arguments.into(),
        }
    }

    pub fn reduction(operator: Operator, item: Expr, is_fortran: bool) -> Self {
        Self {
            modifiers: vec![operator.spelling(is_fortran).to_owned()],
            ..Self::new(Name::Reduction, [item])
        }
    }

    pub fn has_modifier(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|found| found == modifier)
    }

    /// A reduction's operator.
    pub fn operator(&self, is_fortran: bool) -> Operator {
        match Operator::parse(
            self.modifiers.first().map_or("", String::as_str),
            is_fortran,
        ) {
            Operator::Subtract => Operator::Add,
            operator => operator,
        }
    }
}

impl Directive {
    pub fn new(kind: Kind, clauses: impl Into<Vec<Clause>>, place: Span) -> Self {
        Self {
            kind,
            arguments: Vec::new(),
            clauses: clauses.into(),
            span: Span::at(place.start),
            is_combined: false,
            is_concurrent: false,
            shared: Vec::new(),
            as_read: None,
        }
    }

    pub fn clause(&self, name: Name) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.name == name)
    }

    pub fn has(&self, name: Name) -> bool {
        self.clause(name).is_some()
    }

    /// The first argument of the first clause of this name.
    pub fn value(&self, name: Name) -> Option<&Expr> {
        self.clause(name)?.arguments.first()
    }

    /// Whether it has `default(word)`.
    pub fn defaults_to(&self, word: &str) -> bool {
        self.clause(Name::Default)
            .is_some_and(|clause| clause.has_modifier(word))
    }

    pub fn levels(&self) -> Vec<Level> {
        (Level::PARALLEL.into_iter())
            .filter(|level| self.has(level.clause()))
            .collect()
    }

    /// How many loops it governs.
    pub fn depth(&self) -> usize {
        let count = self.value(Name::Collapse).and_then(Expr::as_integer);
        count
            .and_then(|count| count.try_into().ok())
            .unwrap_or(1)
            .max(1)
    }

    /// Each variable that its clauses list, with the clause.
    pub fn items(&self) -> impl Iterator<Item = (&Clause, &Expr)> {
        (self.clauses.iter())
            .filter(|clause| clause.name.lists_variables())
            .flat_map(|clause| clause.arguments.iter().map(move |item| (clause, item)))
    }

    /// The variables that the clauses of this name list, whole or in part.
    pub fn listed(&self, name: Name) -> impl Iterator<Item = SymbolId> {
        (self.items().filter(move |(clause, _)| clause.name == name))
            .filter_map(|(_, item)| item.root())
    }

    /// Whether a clause lists `symbol`, whole or in part.
    pub fn names(&self, symbol: SymbolId) -> bool {
        self.items().any(|(_, item)| item.root() == Some(symbol))
    }

    /// Adds `item` to a plain clause of this name.
    pub fn add(&mut self, name: Name, item: Expr) {
        let fits = |clause: &&mut Clause| clause.name == name && clause.modifiers.is_empty();
        match self.clauses.iter_mut().find(fits) {
            Some(clause) => clause.arguments.push(item),
            None => self.clauses.push(Clause::new(name, [item])),
        }
    }

    /// Removes the clauses whose names are chosen, and gives them.
    pub fn take(&mut self, is_chosen: impl Fn(Name) -> bool) -> Vec<Clause> {
        (self.clauses.extract_if(.., |clause| is_chosen(clause.name))).collect()
    }

    /// Removes the listed variables that are chosen, and gives each as a clause of its own.
    pub fn take_items(&mut self, mut is_chosen: impl FnMut(&Clause, &Expr) -> bool) -> Vec<Clause> {
        let mut taken = Vec::new();
        self.clauses.retain_mut(|clause| {
            if !clause.name.lists_variables() {
                return true;
            }
            let (chosen, kept): (Vec<_>, _) = (std::mem::take(&mut clause.arguments).into_iter())
                .partition(|item| is_chosen(clause, item));
            taken.extend(chosen.into_iter().map(|item| Clause {
                arguments: vec![item],
                ..clause.clone()
            }));
            clause.arguments = kept;
            !clause.arguments.is_empty()
        });
        taken
    }
}
