//! Reads C and C++: here what stands outside functions, and in `stmt` what they hold.

mod declaration;
mod declared;
mod expr;
mod iterators;
mod lambdas;
mod library;
mod outline;
mod ranges;
mod stmt;

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use self::declared::Declared;
use super::snippet::{Grammar, Placing, named_children};
use super::{Failure, MOST_NESTED_STATEMENTS, Result, check_depth};
use crate::Language;
use crate::directive::{Kind, Level};
use crate::message::Messages;
use crate::model::{
    Attributes, Block, Entity, Procedure, ProcedureKind, Program, Stmt, SymbolId, Type, Unit,
};
use crate::source::{Source, Span};

/// What a name stands for.
#[derive(Clone)]
enum Meaning {
    Variable(SymbolId),
    Type(Type, Attributes),
    /// With the type of its result.
    Function(Type),
}

struct Reader<'a> {
    unit: &'a mut Unit,
    source: &'a Source,
    messages: &'a mut Messages,
    grammar: Grammar,
    /// That of the tree being read.
    placing: Placing,
    /// The pragmas that are yet to be placed.
    pragmas: VecDeque<Span>,
    scopes: Vec<FxHashMap<String, Meaning>>,
    /// In a member function, `this`.
    this: Option<SymbolId>,
    /// The names of member functions.
    methods: FxHashSet<String>,
    /// By class and name, whether each such method is defined in its class and cannot be virtual.
    plain_methods: FxHashMap<(String, String), bool>,
    /// Whether each function takes only numbers and pointers, in all of its declarations.
    takes_values: FxHashMap<String, bool>,
    has_openmp: bool,
    /// What a `routine` directive says of the function that comes next.
    next_routine: Option<Level>,
    /// Where each function is declared.
    declarations: FxHashMap<String, Vec<(usize, bool)>>,
    program: Program,
    depth: usize,
    /// How many compute constructs are open.
    regions: usize,
    /// Where each statement starts that the last `loop` directive governs.
    directed_loops: Vec<usize>,
    /// One that was met inside an expression.
    failure: Option<Failure>,
}

pub fn read(unit: &mut Unit, has_openmp: bool, messages: &mut Messages) -> Result<Program> {
    let source = Rc::clone(&unit.source);
    let outline = outline::outline(&source);
    let mut grammar = match unit.language {
        Language::C => Grammar::new(tree_sitter_c::LANGUAGE),
        _ => Grammar::new(tree_sitter_cpp::LANGUAGE),
    };
    let snippet = grammar.parse(["", &outline.text, ""], 0);
    let mut reader = Reader {
        unit,
        source: &source,
        messages,
        grammar,
        placing: snippet.placing,
        pragmas: outline.pragmas.into(),
        scopes: vec![FxHashMap::default()],
        this: None,
        methods: FxHashSet::default(),
        plain_methods: FxHashMap::default(),
        takes_values: FxHashMap::default(),
        has_openmp,
        next_routine: None,
        declarations: FxHashMap::default(),
        program: Program::default(),
        depth: 0,
        regions: 0,
        directed_loops: Vec::new(),
        failure: None,
    };
    reader.items(snippet.tree.root_node(), None)?;
    reader.outer_directives(source.text.len())?;
    for procedure in &mut reader.program.procedures {
        procedure.declared_at = reader
            .declarations
            .remove(&procedure.name)
            .unwrap_or_default();
    }
    reader.failure.map_or(Ok(reader.program), Err)
}

impl<'a> Reader<'a> {
    fn span(&self, node: Node<'_>) -> Span {
        self.placing.span(node)
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        &self.source[self.span(node)]
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    fn bind(&mut self, name: &str, meaning: Meaning) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name.to_owned(), meaning);
        }
    }

    fn in_scope<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(FxHashMap::default());
        let result = read(self);
        self.scopes.pop();
        result
    }

    fn deeper<T>(
        &mut self,
        node: Node<'_>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.depth += 1;
        check_depth(
            self.depth,
            MOST_NESTED_STATEMENTS,
            "statements",
            self.span(node),
        )?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads the directives before `end`, which are outside every function.
    fn outer_directives(&mut self, end: usize) -> Result<()> {
        while let Some(span) = self.pragmas.pop_front_if(|span| span.start < end) {
            let Some(stmt) = self.outer_directive(span)? else {
                continue;
            };
            if let Some(directive) = stmt
                .directive
                .as_deref()
                .filter(|found| found.kind == Kind::Declare)
            {
                let kept = directive
                    .items()
                    .filter(|(clause, _)| clause.name != crate::directive::Name::Link);
                for symbol in kept.filter_map(|(_, item)| item.root()) {
                    self.unit.symbols[symbol]
                        .attributes
                        .insert(Attributes::DECLARED);
                }
            }
            self.program.declarations.push(Block {
                span,
                ..vec![stmt].into()
            });
        }
        Ok(())
    }

    /// Reads the children of a file, a namespace or, for its functions, the class `record`.
    fn items(&mut self, list: Node<'_>, record: Option<&str>) -> Result<()> {
        for item in named_children(list) {
            let start = self.span(item).start;
            self.outer_directives(start)?;
            self.deeper(item, |reader| reader.item(item, start, record))?;
        }
        Ok(())
    }

    /// `start` is where a directive for it can go, which is before any `template`.
    fn item(&mut self, item: Node<'_>, start: usize, record: Option<&str>) -> Result<()> {
        let body = item.child_by_field_name("body");
        match (item.kind(), body) {
            ("function_definition", Some(body)) => return self.function(item, body, start, record),
            ("namespace_definition" | "linkage_specification", Some(body)) => match body.kind() {
                "declaration_list" => self.items(body, None)?,
                _ => self.item(body, start, None)?,
            },
            ("ERROR", _) => self.items(item, record)?,
            ("template_declaration", _) => {
                // The parameters stay bound, since a class's members are defined after it.
                let [parameters, .., inner] = named_children(item)[..] else {
                    return Ok(());
                };
                self.template_parameters(parameters);
                self.item(inner, start, record)?;
            }
            _ => {
                let declared = match record {
                    None => {
                        self.declaration(item, Attributes::STATIC | Attributes::AT_FILE_SCOPE)
                            .1
                    }
                    Some(_) => self
                        .declarators(item)
                        .into_iter()
                        .filter(|found| found.parameters.is_some())
                        .collect(),
                };
                if let [function] = &declared[..]
                    && function.parameters.is_some()
                {
                    self.note_function(
                        function,
                        record.is_none().then_some((start, false)),
                        record,
                    );
                }
                let class = item.child_by_field_name("type").unwrap_or(item);
                if let Some(members) = class
                    .child_by_field_name("body")
                    .filter(|_| self.unit.language == Language::Cxx)
                    && members.kind() == "field_declaration_list"
                {
                    self.items(members, Some(&self.record_name(class)))?;
                }
            }
        }
        Ok(())
    }

    fn note_function(
        &mut self,
        function: &Declared<'_>,
        place: Option<(usize, bool)>,
        record: Option<&str>,
    ) {
        let name = &function.full_name(record);
        self.declarations
            .entry(name.clone())
            .or_default()
            .extend(place);
        let mut parameters = function
            .parameters
            .map_or(vec![], named_children)
            .into_iter();
        let are_values = parameters.all(|parameter| self.is_value_parameter(parameter));
        *self.takes_values.entry(name.clone()).or_insert(true) &= are_values;
        // GCC takes no `routine` directive inside a class.
        if record.is_some() && self.next_routine.is_some() {
            self.program
                .declarations
                .last_mut()
                .into_iter()
                .for_each(|directive| directive.stmts.clear());
            self.unit.unmarked_routines.insert(name.clone());
        }
        self.unit
            .routines
            .extend(self.next_routine.take().map(|level| (name.clone(), level)));
        // A constructor's name is still that of its class.
        if function.owner.as_deref().or(record) != Some(name) {
            self.scopes[0].insert(name.clone(), Meaning::Function(function.entity.of.clone()));
        }
    }

    fn function(
        &mut self,
        definition: Node<'_>,
        body: Node<'_>,
        start: usize,
        record: Option<&str>,
    ) -> Result<()> {
        let Some(function) = self.declarators(definition).pop() else {
            return Ok(());
        };
        let place = record.map_or((start, false), |_| (self.span(definition).start, true));
        self.note_function(&function, Some(place), record);
        let (is_in_class, name) = (record.is_some(), function.full_name(record));
        let record = (function.owner.as_deref().or(record))
            .filter(|&name| self.unit.records.contains_key(name));
        self.this = record.map(|name| {
            let of = Type::Pointer(Type::Record(name.to_owned()).into());
            self.unit
                .symbols
                .push(Entity::new("this".to_owned(), of, Attributes::ARGUMENT))
        });
        self.outer_directives(self.span(body).start)?;
        let (parameters, stmt) = self.in_scope(|reader| {
            let mut parameters = Vec::new();
            // In the old style they are declared between the list and the body.
            let old_style = named_children(definition)
                .into_iter()
                .filter(|child| child.kind() == "declaration");
            for parameter in function
                .parameters
                .map_or(vec![], named_children)
                .into_iter()
                .chain(old_style)
            {
                parameters.extend(reader.parameters(parameter));
            }
            Ok((parameters, reader.statement(body)?))
        })?;
        let mut parts = definition
            .children(&mut definition.walk())
            .collect::<Vec<_>>()
            .into_iter();
        let first = parts.find(|part| part.kind() != "attribute_declaration");
        self.program
            .attributes_at
            .push(self.span(first.unwrap_or(definition)).start);
        self.program.procedures.push(Procedure {
            kind: match name.as_str() {
                _ if is_in_class => ProcedureKind::Internal,
                "main" => ProcedureKind::Main,
                _ => ProcedureKind::Ordinary,
            },
            name,
            locals: stmt
                .declared()
                .into_iter()
                .chain(parameters.iter().copied())
                .collect(),
            parameters,
            declared_at: Vec::new(),
            end: stmt.span.end,
            has_contains: false,
            module_end: None,
            outlined: Block::default(),
            body: Stmt::into_body(stmt),
        });
        self.this = None;
        Ok(())
    }
}
