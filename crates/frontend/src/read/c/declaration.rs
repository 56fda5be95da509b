//! Reads C's and C++'s declarations and types.

use tree_sitter::Node;

use super::declared::Declared;
use super::{Meaning, Reader, library};
use crate::model::{Attributes, Entity, Expr, ExprKind, Extent, Shape, SymbolId, Type};
use crate::read::snippet::named_children;
use crate::source::Span;

/// The last name in something like `a::b<T>`.
pub fn last_name(mut node: Node<'_>) -> Node<'_> {
    while let Some(inner) = node.child_by_field_name("name") {
        node = inner;
    }
    node
}

/// The name of the function that `field` of a class declares, whatever its result.
fn method_name(field: Node<'_>) -> Option<Node<'_>> {
    let mut declarator = field.child_by_field_name("declarator")?;
    while matches!(
        declarator.kind(),
        "pointer_declarator" | "reference_declarator"
    ) {
        declarator = named_children(declarator).pop()?;
    }
    (declarator.kind() == "function_declarator")
        .then(|| declarator.child_by_field_name("declarator"))?
}

fn array(element: Type, shape: Shape, length: Option<i64>) -> Type {
    let extent = Extent {
        lower: Some("0".to_owned()),
        upper: length.map(|length| length.saturating_sub(1).to_string()),
    };
    Type::Array {
        element: element.into(),
        shape,
        extents: vec![extent],
    }
}

impl Reader<'_> {
    pub(super) fn record_name(&self, specifier: Node<'_>) -> String {
        match specifier.child_by_field_name("name") {
            Some(name) => self.text(last_name(name)).to_owned(),
            None => format!("@{}", self.span(specifier).start),
        }
    }

    fn record(&mut self, specifier: Node<'_>) -> Type {
        let name = self.record_name(specifier);
        if self.unit.language == crate::Language::Cxx {
            self.bind(
                &name,
                Meaning::Type(Type::Record(name.clone()), Attributes::empty()),
            );
        }
        let Some(body) = specifier.child_by_field_name("body") else {
            return Type::Record(name);
        };
        let (mut members, mut is_unmappable) = (Vec::new(), false);
        for child in named_children(specifier)
            .into_iter()
            .filter(|child| child.kind() == "base_class_clause")
        {
            for base in named_children(child) {
                is_unmappable |= self.unit.unmappable.contains(self.text(last_name(base)));
                members.extend(
                    self.unit
                        .records
                        .get(self.text(last_name(base)))
                        .into_iter()
                        .flatten()
                        .cloned(),
                );
            }
        }
        let is_derived =
            (named_children(specifier).iter()).any(|it| it.kind() == "base_class_clause");
        for field in named_children(body) {
            let inner = named_children(field)
                .pop()
                .filter(|_| field.kind() == "template_declaration");
            let function = inner.unwrap_or(field);
            if let Some(method) = method_name(function)
                && !self.has_word(function, "static")
            {
                self.methods.insert(self.text(method).to_owned());
                let head = Span::new(self.span(field).start, self.span(method).start);
                let is_plain = function.child_by_field_name("body").is_some()
                    && !is_derived
                    && !self.source[head].contains("virtual");
                let key = (name.clone(), self.text(method).to_owned());
                *self.plain_methods.entry(key).or_insert(true) &= is_plain;
            }
            if field.kind() == "function_definition" {
                continue;
            }
            let is_field = field.kind() == "field_declaration" && !self.has_word(field, "static");
            if !is_field {
                is_unmappable |=
                    field.kind() == "field_declaration" && method_name(field).is_none();
                self.declaration(field, Attributes::STATIC | Attributes::UNNAMEABLE);
                continue;
            }
            // Neighbouring bit-fields are written together.
            let shares = specifier.kind() == "union_specifier"
                || named_children(field)
                    .iter()
                    .any(|child| child.kind() == "bitfield_clause");
            for mut found in self
                .declarators(field)
                .into_iter()
                .filter(|found| found.parameters.is_none())
            {
                found.entity.attributes.set(Attributes::OVERLAID, shares);
                members.insert(0, found.entity);
            }
        }
        // Many classes of the library have one, as `std::string` has `npos`.
        is_unmappable |= members.iter().any(|member| match member.of.scalar() {
            _ if member.attributes.contains(Attributes::INDIRECT) => false,
            Type::Record(class) => self.unit.unmappable.contains(class),
            of => *of == Type::Unknown,
        });
        if is_unmappable && self.unit.language == crate::Language::Cxx {
            self.unit.unmappable.insert(name.clone());
        }
        self.unit.records.insert(name.clone(), members);
        Type::Record(name)
    }

    fn specifier(&mut self, node: Node<'_>) -> (Type, Attributes) {
        let name = last_name(node);
        let of = match node.kind() {
            "struct_specifier" | "class_specifier" | "union_specifier" => self
                .deeper(node, |reader| Ok(reader.record(node)))
                .unwrap_or(Type::Unknown),
            "enum_specifier" => {
                for enumerator in node
                    .child_by_field_name("body")
                    .map_or(vec![], named_children)
                {
                    let name = self.text(last_name(enumerator));
                    self.declare(Entity::new(
                        name.to_owned(),
                        Type::Integer(4),
                        Attributes::CONSTANT,
                    ));
                }
                Type::Integer(4)
            }
            _ => match (self.meaning(self.text(name)), self.template_argument(name)) {
                (Some(Meaning::Type(of, attributes)), _) => return (of.clone(), *attributes),
                (_, Some(element))
                    if matches!(self.text(name), "vector" | "array" | "valarray") =>
                {
                    match self.described(element) {
                        // `vector<bool>` packs its elements into shared words.
                        (Type::Logical(_), _) => Type::Unknown,
                        (element, attributes) => {
                            return (
                                array(element, Shape::Deferred, None),
                                Attributes::UNNAMEABLE | attributes & Attributes::COMPLEX_CLASS,
                            );
                        }
                    }
                }
                (_, Some(part)) if self.text(name) == "complex" => {
                    return match self.described_type(part) {
                        Type::Real(bytes) => (Type::Complex(bytes), Attributes::COMPLEX_CLASS),
                        Type::Generic => (Type::Complex(8), Attributes::COMPLEX_CLASS),
                        _ => (Type::Unknown, Attributes::empty()),
                    };
                }
                _ => library::standard_type(&self.unit.text(self.span(name)))
                    .unwrap_or(Type::Unknown),
            },
        };
        (of, Attributes::empty())
    }

    /// The first argument of the template that `name` names.
    fn template_argument<'t>(&self, name: Node<'t>) -> Option<Node<'t>> {
        let before = self.source.text[self.span(name).end..].trim_start();
        before
            .starts_with('<')
            .then(|| name.next_named_sibling()?.named_child(0))?
    }

    /// The type in a cast or in a template's arguments.
    pub(super) fn described_type(&mut self, descriptor: Node<'_>) -> Type {
        self.described(descriptor).0
    }

    fn described(&mut self, descriptor: Node<'_>) -> (Type, Attributes) {
        if descriptor.child_by_field_name("declarator").is_some() {
            return (Type::Pointer(Type::Unknown.into()), Attributes::empty());
        }
        let entity = self.base(descriptor).entity;
        (entity.of, entity.attributes)
    }

    fn has_word(&self, node: Node<'_>, word: &str) -> bool {
        let is_qualifier = |child: &Node<'_>| {
            matches!(
                child.kind(),
                "type_qualifier" | "storage_class_specifier" | "ms_pointer_modifier"
            )
        };
        (named_children(node)
            .iter()
            .filter(|child| is_qualifier(child)))
        .any(|child| {
            self.text(*child)
                .trim_matches('_')
                .eq_ignore_ascii_case(word)
        })
    }

    fn qualifiers(&self, node: Node<'_>) -> Attributes {
        let known = [
            ("const", Attributes::READ_ONLY),
            ("constexpr", Attributes::CONSTANT),
            ("volatile", Attributes::VOLATILE),
            ("restrict", Attributes::RESTRICT),
            ("static", Attributes::STATIC),
            ("extern", Attributes::STATIC),
            ("thread_local", Attributes::STATIC | Attributes::UNNAMEABLE),
            ("thread", Attributes::STATIC | Attributes::UNNAMEABLE),
        ];
        (known
            .into_iter()
            .filter(|(word, _)| self.has_word(node, word)))
        .map(|(_, found)| found)
        .collect()
    }

    /// What a declaration says before its declarators.
    fn base<'t>(&mut self, declaration: Node<'t>) -> Declared<'t> {
        let specifier = declaration.child_by_field_name("type");
        let (mut of, attributes) = specifier.map_or((Type::Unknown, Attributes::empty()), |node| {
            self.specifier(node)
        });
        if let Type::Real(bytes) = of
            && self.has_word(declaration, "complex")
        {
            of = Type::Complex(bytes);
        }
        Declared {
            entity: Entity::new(String::new(), of, attributes | self.qualifiers(declaration)),
            owner: None,
            parameters: None,
            name: None,
            value: declaration.child_by_field_name("default_value"),
            lengths: Vec::new(),
            is_inferred: specifier.is_some_and(|node| node.kind() == "placeholder_type_specifier"),
        }
    }

    pub(super) fn declarators<'t>(&mut self, declaration: Node<'t>) -> Vec<Declared<'t>> {
        let base = self.base(declaration);
        let declarators: Vec<_> = declaration
            .children_by_field_name("declarator", &mut declaration.walk())
            .collect();
        let start = || Declared {
            entity: base.entity.clone(),
            owner: None,
            lengths: Vec::new(),
            ..base
        };
        declarators
            .into_iter()
            .map(|declarator| self.declarator(declarator, start()))
            .collect()
    }

    fn declarator<'t>(&mut self, mut node: Node<'t>, mut found: Declared<'t>) -> Declared<'t> {
        let of_value = Attributes::READ_ONLY
            | Attributes::VOLATILE
            | Attributes::RESTRICT
            | Attributes::UNNAMEABLE;
        for _ in 0..crate::read::MOST_NESTED_STATEMENTS {
            let entity = &mut found.entity;
            match node.kind().trim_start_matches("abstract_") {
                "init_declarator" => found.value = node.child_by_field_name("value"),
                "pointer_declarator" => {
                    entity.of = Type::Pointer(entity.of.clone().into());
                    entity.attributes =
                        entity.attributes.difference(of_value) | self.qualifiers(node);
                    found.parameters = None;
                    found.lengths.clear();
                }
                "reference_declarator" => entity.attributes.insert(Attributes::INDIRECT),
                "array_declarator" => {
                    let length = node.child_by_field_name("size").map(|size| self.expr(size));
                    let shape = match &length {
                        None => Shape::AssumedSize,
                        Some(length) if self.is_constant(length) => Shape::Fixed,
                        Some(_) => Shape::Explicit,
                    };
                    entity.of = array(
                        entity.of.clone(),
                        shape,
                        length.as_ref().and_then(Expr::as_integer),
                    );
                    entity
                        .attributes
                        .insert(self.qualifiers(node) & Attributes::RESTRICT);
                    found.lengths.extend(length);
                }
                "function_declarator" => found.parameters = node.child_by_field_name("parameters"),
                "parenthesized_declarator" | "attributed_declarator" => {}
                _ => {
                    let scope = last_name(node)
                        .parent()
                        .and_then(|parent| parent.child_by_field_name("scope"));
                    found.owner = scope.map(|scope| self.text(last_name(scope)).to_owned());
                    entity.name = self.text(last_name(node)).to_owned();
                    found.name = Some(node);
                    break;
                }
            }
            let inner = node.child_by_field_name("declarator").or_else(|| {
                let is_name = |child: &Node<'_>| {
                    child.kind().ends_with("declarator") || child.kind().ends_with("identifier")
                };
                named_children(node)
                    .into_iter()
                    .find(is_name)
                    .filter(|_| !node.kind().starts_with("abstract_"))
            });
            let Some(inner) = inner else { break };
            node = inner;
        }
        found
    }

    fn is_constant(&self, length: &Expr) -> bool {
        let fixed = match self.unit.language {
            crate::Language::C => Attributes::CONSTANT,
            _ => Attributes::CONSTANT | Attributes::STATIC,
        };
        !length.has_effects()
            && !length.any(&|part| {
                part.as_variable()
                    .is_some_and(|symbol| !self.unit.has(symbol, fixed))
            })
    }

    pub(super) fn declare(&mut self, entity: Entity) -> SymbolId {
        let name = entity.name.clone();
        let earlier = match self.scopes[0].get(&name) {
            Some(Meaning::Variable(earlier)) if entity.attributes.contains(Attributes::STATIC) => {
                Some(*earlier)
            }
            _ => None,
        };
        let symbol = match earlier {
            // Declared again, or in another namespace. Either way, one name must not seem to be two variables.
            Some(earlier)
                if self.scopes.len() == 1 || self.unit.symbols[earlier].of == entity.of =>
            {
                let known = &mut self.unit.symbols[earlier];
                let is_same = known.of.element() == entity.of.element()
                    && known.of.is_pointer() == entity.of.is_pointer();
                known.of = if is_same { entity.of } else { Type::Unknown };
                known.attributes &= entity.attributes | !Attributes::RESTRICT;
                earlier
            }
            _ => self.unit.symbols.push(entity),
        };
        self.bind(&name, Meaning::Variable(symbol));
        symbol
    }

    /// Reads a declaration. Gives its variables with what it evaluates, and its functions.
    pub(super) fn declaration<'t>(
        &mut self,
        node: Node<'t>,
        attributes: Attributes,
    ) -> ((Vec<SymbolId>, Vec<Expr>), Vec<Declared<'t>>) {
        self.declaration_of(node, attributes, None)
    }

    /// The same, with the value that a range-based `for` gives its variable.
    pub(super) fn declaration_of<'t>(
        &mut self,
        node: Node<'t>,
        attributes: Attributes,
        mut given: Option<Expr>,
    ) -> ((Vec<SymbolId>, Vec<Expr>), Vec<Declared<'t>>) {
        let (mut variables, mut exprs, mut functions) = (Vec::new(), Vec::new(), Vec::new());
        match node.kind() {
            "alias_declaration" => {
                let (of, attributes) = match node.child_by_field_name("type") {
                    Some(found) => self.described(found),
                    None => (Type::Unknown, Attributes::empty()),
                };
                let attributes = attributes & Attributes::COMPLEX_CLASS;
                self.bind(self.text(last_name(node)), Meaning::Type(of, attributes));
            }
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                drop(self.specifier(node))
            }
            _ => {}
        }
        let declarators = self.declarators(node);
        let needless = self.needless_static(node, &declarators);
        exprs.extend(needless.map(|span| Expr {
            span,
            ..Expr::template("", [])
        }));
        for mut found in declarators {
            if needless.is_some() {
                found.entity.attributes.remove(Attributes::STATIC);
            }
            if node.kind() == "type_definition" {
                self.bind(
                    &found.entity.name,
                    Meaning::Type(found.entity.of, found.entity.attributes),
                );
                continue;
            }
            // In a function, `int n(size)` is a variable.
            let direct_value = found
                .parameters
                .filter(|list| self.scopes.len() > 1 && self.lists_values(*list));
            if found.parameters.is_some() && direct_value.is_none() {
                self.bind(
                    &found.entity.name,
                    Meaning::Function(found.entity.of.clone()),
                );
                functions.push(found);
                continue;
            }
            exprs.append(&mut found.lengths);
            let value = direct_value
                .map(|list| self.unparsed(list))
                .or_else(|| found.value.map(|value| self.expr(value)))
                .or_else(|| given.take());
            let entity = &mut found.entity;
            entity.attributes.insert(attributes);
            if let Some(value) = &value {
                if found.is_inferred {
                    entity.of = match self.unit.type_of(value) {
                        Type::Array { element, shape, .. }
                            if shape != Shape::Deferred
                                && !entity.attributes.contains(Attributes::INDIRECT) =>
                        {
                            Type::Pointer(element)
                        }
                        of => of,
                    };
                    let is_class = value.any(&|part| self.unit.is_complex_class(part));
                    entity.attributes.set(Attributes::COMPLEX_CLASS, is_class);
                }
                let is_fixed =
                    entity.attributes.contains(Attributes::READ_ONLY) && entity.of.is_integer();
                if is_fixed && self.unit.language == crate::Language::Cxx && self.is_constant(value)
                {
                    entity.attributes.insert(Attributes::CONSTANT);
                }
                if entity.attributes.contains(Attributes::INDIRECT) {
                    self.note_address_taken(value);
                }
            }
            let has_constructor =
                matches!(entity.of.scalar(), Type::Record(name) if self.methods.contains(name));
            let is_object = !entity.attributes.contains(Attributes::INDIRECT);
            entity
                .attributes
                .set(Attributes::CONSTRUCTED, has_constructor && is_object);
            let is_static = entity.attributes.contains(Attributes::STATIC);
            let symbol = self.declare(found.entity);
            let value_span = value.as_ref().map(|value| value.span);
            let mut lambdas = self.program.lambdas.iter_mut();
            if let Some(lambda) = lambdas.rfind(|lambda| Some(lambda.span) == value_span) {
                lambda.variable = Some(symbol);
            }
            if is_static {
                continue;
            }
            variables.push(symbol);
            if let (Some(name), Some(value)) = (found.name, value) {
                let target = Expr::read(ExprKind::Variable(symbol), vec![], self.span(name));
                let span = target.span.to(value.span);
                exprs.push(Expr::read(
                    ExprKind::Assign(None),
                    vec![target, value],
                    span,
                ));
            }
        }
        ((variables, exprs), functions)
    }

    /// The `static` of constants in a region, which GCC refuses there. Each thread can have its own.
    fn needless_static(&self, declaration: Node<'_>, declared: &[Declared<'_>]) -> Option<Span> {
        let is_constant = |found: &Declared<'_>| {
            let fixed = Attributes::READ_ONLY | Attributes::CONSTANT;
            found.entity.attributes.intersects(fixed) && found.entity.of.scalar().is_arithmetic()
        };
        (self.regions > 0 && declared.iter().all(is_constant)).then_some(())?;
        let mut words = named_children(declaration).into_iter();
        words
            .find(|&word| self.text(word) == "static")
            .map(|word| self.span(word))
    }

    fn lists_values(&self, parameters: Node<'_>) -> bool {
        let first = parameters
            .named_child(0)
            .and_then(|first| first.child_by_field_name("type"));
        first
            .is_some_and(|name| matches!(self.meaning(self.text(name)), Some(Meaning::Variable(_))))
    }

    pub(super) fn is_value_parameter(&mut self, declaration: Node<'_>) -> bool {
        !self.text(declaration).contains('&')
            && (declaration
                .child_by_field_name("declarator")
                .is_some_and(|it| it.kind() != "identifier")
                || self.base(declaration).entity.of.is_arithmetic())
    }

    pub(super) fn parameters(&mut self, declaration: Node<'_>) -> Vec<SymbolId> {
        let mut declared = self.declarators(declaration);
        // One with no name still has a place in the list.
        if declared.is_empty() && declaration.kind().ends_with("parameter_declaration") {
            declared.push(self.base(declaration));
        }
        let parameter = |mut found: Declared<'_>| {
            let entity = &mut found.entity;
            entity.attributes.insert(Attributes::ARGUMENT);
            if let Type::Array { element, shape, .. } = &entity.of
                && *shape != Shape::Deferred
                && !entity.attributes.contains(Attributes::INDIRECT)
            {
                entity.declared_length =
                    found.lengths.pop().filter(|_| *shape != Shape::AssumedSize);
                entity.attributes.remove(Attributes::READ_ONLY);
                entity.of = Type::Pointer(element.clone());
            }
            self.declare(found.entity)
        };
        declared.into_iter().map(parameter).collect()
    }

    pub(super) fn template_parameters(&mut self, list: Node<'_>) {
        for parameter in named_children(list) {
            if parameter.kind().contains("type_parameter") {
                let name = named_children(parameter)
                    .first()
                    .map_or("", |name| self.text(*name));
                self.bind(name, Meaning::Type(Type::Generic, Attributes::empty()));
                continue;
            }
            for mut found in self.declarators(parameter) {
                found.entity.attributes.insert(Attributes::CONSTANT);
                self.declare(found.entity);
            }
        }
    }
}
