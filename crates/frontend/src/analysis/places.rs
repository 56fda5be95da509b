//! Works out which storage a reference names.

use super::accesses::{AccessPath, Step, Subscript, Walker};
use crate::model::{Attributes, Expr, ExprKind, Operator, Shape, Type};

impl AccessPath {
    fn unknown() -> Self {
        Self {
            root: None,
            steps: vec![Step::Follow],
            of: Type::Unknown,
            pointer: None,
            attributes: Attributes::empty(),
        }
    }

    fn follow(&mut self, pointer: &Expr, attributes: Attributes) {
        self.steps.push(Step::Follow);
        self.pointer = Some(pointer.clone());
        self.attributes = attributes.difference(Attributes::OVERLAID);
    }

    /// Gives a Fortran array with no subscripts those of all its elements.
    fn select_all(&mut self) {
        self.steps.extend(
            self.of
                .extents()
                .iter()
                .map(|_| Step::Subscript(Subscript::All)),
        );
        self.of = self.of.scalar().clone();
    }

    fn shift(mut self, offset: Option<super::polynomial::Polynomial>) -> Self {
        if let Some(Step::Subscript(subscript)) = self.steps.last_mut() {
            *subscript = match (&*subscript, offset) {
                (Subscript::At(start), Some(offset)) => Subscript::At(start + &offset),
                _ => Subscript::Unknown,
            };
        }
        self
    }

    /// Forgets the last `count` subscripts, or as many as it ends with.
    pub(super) fn blur(&mut self, count: usize) {
        for step in self.steps.iter_mut().rev().take(count) {
            let Step::Subscript(subscript) = step else {
                break;
            };
            *subscript = Subscript::Unknown;
        }
    }
}

impl Walker<'_> {
    /// The storage that `reference` names. What it reads on the way there is recorded.
    pub(super) fn place(&mut self, reference: &Expr) -> AccessPath {
        let (unit, reference) = (self.facts.unit, reference.bare());
        let mut place = match &reference.kind {
            ExprKind::Variable(symbol) => {
                if unit.has(*symbol, Attributes::INDIRECT) && self.locals.contains(symbol) {
                    return self
                        .pointers
                        .get(symbol)
                        .cloned()
                        .unwrap_or_else(AccessPath::unknown);
                }
                let entity = &unit.symbols[*symbol];
                AccessPath {
                    root: Some(*symbol),
                    steps: Vec::new(),
                    of: entity.of.clone(),
                    pointer: None,
                    attributes: entity.attributes,
                }
            }
            ExprKind::Member(name) | ExprKind::Arrow(name) => {
                let is_arrow = matches!(reference.kind, ExprKind::Arrow(_));
                let mut place = if is_arrow {
                    self.pointee(reference.base())
                } else {
                    self.place(reference.base())
                };
                if unit.is_fortran() {
                    place.select_all();
                }
                let member = unit.member(&place.of, name);
                let is_overlaid =
                    member.is_none_or(|member| member.attributes.contains(Attributes::OVERLAID));
                place.steps.push(Step::Member(name.clone(), is_overlaid));
                place.of = member.map_or(Type::Unknown, |member| member.of.clone());
                if member.is_none() && unit.is_fortran() {
                    place.follow(reference, Attributes::empty());
                }
                place
            }
            ExprKind::Deref => return self.pointee(reference.base()),
            ExprKind::Element if unit.is_fortran() => return self.fortran_element(reference),
            ExprKind::Element if let [base, subscript] = &reference.operands[..] => {
                self.value(subscript);
                let offset = self.integers.subscript(subscript);
                return self.pointee(base).shift(offset);
            }
            _ => {
                self.value(reference);
                return AccessPath::unknown();
            }
        };
        if let Some(entity) = unit
            .entity(reference)
            .filter(|entity| entity.attributes.contains(Attributes::INDIRECT))
        {
            place.follow(reference, entity.attributes);
        }
        place
    }

    fn fortran_element(&mut self, reference: &Expr) -> AccessPath {
        let mut place = self.place(reference.base());
        let is_array = place.of.extents().len() == reference.subscripts().len();
        for subscript in reference.subscripts() {
            self.value(subscript);
            let found = match subscript.kind {
                ExprKind::Range if subscript.operands.iter().all(Expr::is_absent) => Subscript::All,
                ExprKind::Range => {
                    let range = self.integers.range_of_section(&subscript.operands);
                    let index = range.index;
                    self.sections.push(range);
                    Subscript::At(index.into())
                }
                _ => self
                    .integers
                    .subscript(subscript)
                    .map_or(Subscript::Unknown, Subscript::At),
            };
            // A substring is taken for part of its string, at no known place.
            place.steps.push(Step::Subscript(if is_array {
                found
            } else {
                Subscript::Unknown
            }));
        }
        place.of = place.of.element().clone();
        place
    }

    /// The element that a pointer of C points to.
    pub(super) fn pointee(&mut self, pointer: &Expr) -> AccessPath {
        let (unit, pointer) = (self.facts.unit, pointer.bare());
        let is_pointer = |expr| matches!(unit.type_of(expr), Type::Pointer(_) | Type::Array { .. });
        match (&pointer.kind, &pointer.operands[..]) {
            (
                ExprKind::Operation(operator @ (Operator::Add | Operator::Subtract)),
                [left, right],
            ) if is_pointer(left) != is_pointer(right) => {
                let (base, offset) = if is_pointer(left) {
                    (left, right)
                } else {
                    (right, left)
                };
                self.value(offset);
                let offset = self.integers.subscript(offset).map(|offset| {
                    if *operator == Operator::Add {
                        offset
                    } else {
                        -&offset
                    }
                });
                return self.pointee(base).shift(offset);
            }
            (ExprKind::AddressOf, [object]) => return self.place(object),
            (ExprKind::Cast(_), [original]) => {
                let mut place = self.pointee(original);
                place.blur(usize::MAX);
                place.of = Type::Unknown;
                return place;
            }
            (ExprKind::Variable(symbol), _)
                if unit.is_scalar(*symbol) && self.integers.changing.contains(symbol) =>
            {
                return self
                    .pointers
                    .get(symbol)
                    .cloned()
                    .unwrap_or_else(AccessPath::unknown);
            }
            _ => {}
        }
        let mut place = self.place(pointer);
        let attributes = unit
            .entity(pointer)
            .map_or(Attributes::empty(), |entity| entity.attributes);
        let mut start = Subscript::At(0.into());
        match &place.of {
            // A vector owns its elements, so only a pointer on the way to it can share them.
            Type::Array {
                shape: Shape::Deferred,
                ..
            } if !place.attributes.contains(Attributes::ALLOCATABLE) => {
                let sole = if place.pointer.is_none() {
                    Attributes::RESTRICT
                } else {
                    Attributes::empty()
                };
                place.follow(pointer, Attributes::ALLOCATABLE | sole);
            }
            Type::Array { .. } => {}
            of => {
                let is_known = of.is_pointer();
                if pointer
                    .as_variable()
                    .is_none_or(|symbol| !unit.is_scalar(symbol))
                {
                    self.record(place.clone(), pointer, false);
                }
                place.follow(pointer, attributes);
                // A class may do anything with a subscript.
                if !is_known {
                    (place.pointer, start) = (None, Subscript::Unknown);
                }
            }
        }
        place.steps.push(Step::Subscript(start));
        place.of = place.of.element().clone();
        place
    }

    /// As `pointee`, for a pointer that is kept. Programs walk a whole matrix from its first row.
    pub(super) fn kept_pointee(&mut self, pointer: &Expr) -> AccessPath {
        let mut place = self.pointee(pointer);
        let mut outer = place
            .steps
            .iter()
            .rev()
            .skip(1)
            .map_while(|step| match step {
                Step::Subscript(subscript) => Some(subscript),
                _ => None,
            });
        if outer.any(|subscript| matches!(subscript, Subscript::At(at) if self.integers.atoms.is_invariant(at))) {
            place.blur(usize::MAX);
        }
        place
    }
}
