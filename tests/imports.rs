//! No modules import each other in a circle, in any crate or in the fake driver.
//!
//! An import counts towards the file that defines the name, whichever module re-exports it. It is
//! judged between the two parts of the innermost folder that holds both ends, so two folders cannot
//! depend on each other either. Code under `#[cfg(test)]` is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item, UseTree, Visibility};

/// The names that lead to a module or an item.
type Names = Vec<String>;

/// For each part, the parts that it imports, each with a file that does so.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// What one file says.
#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    imported: BTreeMap<String, Names>,
    globs: Vec<Names>,
    /// The paths of its private imports, and those that its code spells.
    used: Vec<Names>,
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let text = |attribute: &Attribute| attribute.meta.to_token_stream().to_string();
    attributes.iter().any(|each| text(each) == "cfg (test)")
}

fn with(names: &[String], name: impl ToString) -> Names {
    [names, &[name.to_string()]].concat()
}

/// Each path that `tree` imports, after the name that it gets. A glob has none.
fn leaves(tree: &UseTree, prefix: &[String]) -> Vec<(Option<String>, Names)> {
    match tree {
        UseTree::Path(path) => leaves(&path.tree, &with(prefix, &path.ident)),
        UseTree::Name(name) if name.ident == "self" => {
            vec![(prefix.last().cloned(), prefix.to_vec())]
        }
        UseTree::Name(name) => vec![(Some(name.ident.to_string()), with(prefix, &name.ident))],
        UseTree::Rename(name) => vec![(Some(name.rename.to_string()), with(prefix, &name.ident))],
        UseTree::Glob(_) => vec![(None, prefix.to_vec())],
        UseTree::Group(group) => {
            let items = group.items.iter();
            items.flat_map(|item| leaves(item, prefix)).collect()
        }
    }
}

/// Adds the paths in `tokens`. Reading tokens reaches the bodies of macros too.
fn find_paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Names>) {
    let tokens = Vec::from_iter(tokens);
    let is = |at: Option<usize>, text: &str| {
        let token = at.and_then(|at| tokens.get(at));
        token
            .is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
    };
    let mut path = prefix.to_vec();
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (at.checked_sub(1), Some(at + 1));
        match token {
            TokenTree::Ident(name) if is(after, ":") && is(Some(at + 2), ":") => {
                path.push(name.to_string());
            }
            TokenTree::Ident(name) => {
                let is_member = is(before, ".") || is(before, "fn") || is(after, ":");
                if !path.is_empty() || !is_member {
                    found.push(with(&path, name));
                }
                path = prefix.to_vec();
            }
            TokenTree::Group(group) if !is(before, "pub") => {
                let is_import = group.delimiter() == Delimiter::Brace;
                find_paths(group.stream(), if is_import { &path } else { &[] }, found);
                path = prefix.to_vec();
            }
            TokenTree::Punct(mark) if mark.as_char() == '<' && path.len() > prefix.len() => {
                found.push(std::mem::replace(&mut path, prefix.to_vec()));
            }
            _ => {}
        }
    }
}

fn name_of(item: &Item) -> Option<&syn::Ident> {
    Some(match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    })
}

impl Crate {
    /// Reads the module `name` from `file`, and those below it from `folder`.
    fn read(&mut self, name: Names, file: &Path, folder: &Path) {
        let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
        let mut module = Module::default();
        for item in &syntax.items {
            match item {
                Item::Mod(child) if is_for_tests(&child.attrs) => {}
                Item::Mod(child) if child.content.is_none() => {
                    let inner = folder.join(child.ident.to_string());
                    // One with a `#[path]` is read where it lies.
                    let files = [inner.with_extension("rs"), inner.join("mod.rs")];
                    if let Some(file) = files.iter().find(|file| file.exists()) {
                        self.read(with(&name, &child.ident), file, &inner);
                    }
                }
                Item::Use(import) => {
                    for (name, path) in leaves(&import.tree, &[]) {
                        if matches!(import.vis, Visibility::Inherited) {
                            module.used.push(with(&path, "self"));
                        }
                        match name {
                            Some(name) => drop(module.imported.insert(name, path)),
                            None => module.globs.push(path),
                        }
                    }
                }
                _ => {
                    module
                        .defined
                        .extend(name_of(item).map(ToString::to_string));
                    find_paths(item.to_token_stream(), &[], &mut module.used);
                }
            }
        }
        self.0.insert(name, module);
    }

    /// The module that defines what `path` means in module `at`, unless another crate does.
    fn resolve(&self, at: &[String], path: &[String], is_first: bool) -> Option<Names> {
        let [name, rest @ ..] = path else {
            return Some(at.to_vec());
        };
        let (module, child) = (&self.0[at], with(at, name));
        // A bare name is never a module, though a variable may be called the same.
        let may_be_module = !is_first || !rest.is_empty();
        match name.as_str() {
            "crate" => self.resolve(&[], rest, false),
            "super" => self.resolve(at.split_last()?.1, rest, false),
            "self" => self.resolve(at, rest, false),
            _ if !rest.is_empty() && self.0.contains_key(&child) => {
                let is_also_an_item = rest == ["self"] && module.imported.contains_key(name);
                let target = is_also_an_item.then(|| &module.imported[name]);
                match target.filter(|target| target.len() > 1 && target[0] != *name) {
                    Some(target) => self.resolve(at, target, true),
                    None => self.resolve(&child, rest, false),
                }
            }
            _ if module.defined.contains(name) => Some(at.to_vec()),
            _ => match module.imported.get(name) {
                Some(target) if target[0] != *name || self.0.contains_key(&child) => {
                    let found = self.resolve(at, &[target, rest].concat(), true)?;
                    (may_be_module || found.last() != Some(name)).then_some(found)
                }
                // A macro is exported by `use` of its bare name.
                Some(target) => (target.len() == 1).then(|| at.to_vec()),
                None => self.through_globs(at, name),
            },
        }
    }

    fn through_globs(&self, at: &[String], name: &String) -> Option<Names> {
        let mut sources = self.0[at].globs.iter().filter_map(|glob| {
            let start = glob.iter().skip_while(|name| *name == "self");
            let source = start.fold(at.to_vec(), |source, name| match name.as_str() {
                "crate" => Vec::new(),
                "super" => source[..source.len().saturating_sub(1)].to_vec(),
                _ => with(&source, name),
            });
            self.0.contains_key(&source).then_some(source)
        });
        sources.find(|source| self.0[source].defined.contains(name))
    }

    fn graph(&self) -> Graph {
        let mut graph = Graph::new();
        let text = |names: &[String]| [&["crate".to_owned()], names].concat().join("::");
        for (user, module) in &self.0 {
            let used = module.used.iter();
            for target in used.filter_map(|path| self.resolve(user, path, true)) {
                let shared = user.iter().zip(&target).take_while(|(a, b)| a == b).count();
                let part = |names: &[String]| text(&names[..names.len().min(shared + 1)]);
                // A folder's own file is another part than the folder as its neighbours see it.
                let part = |names: &[String]| match names.len() == shared {
                    true => part(names) + "::self",
                    false => part(names),
                };
                if *user != target {
                    let imports = graph.entry(part(user)).or_default();
                    imports.insert(part(&target), text(user));
                }
            }
        }
        graph
    }
}

fn reaches(graph: &Graph, from: &str, to: &str) -> bool {
    let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
    while let Some(part) = next.pop() {
        let imports = graph.get(part).into_iter().flat_map(BTreeMap::keys);
        next.extend(
            imports
                .map(String::as_str)
                .filter(|&part| seen.insert(part)),
        );
    }
    seen.contains(to)
}

/// Each import that is part of a circle.
fn circles(graph: &Graph) -> Vec<String> {
    let imports = graph.iter().flat_map(|(from, imports)| {
        let circular = imports.iter().filter(|(to, _)| reaches(graph, to, from));
        circular.map(move |(to, file)| format!("{from} -> {to}, in {file}"))
    });
    imports.collect()
}

fn circles_in_crate(root: &Path) -> Vec<String> {
    let mut all = Crate::default();
    all.read(Names::new(), root, root.parent().unwrap());
    circles(&all.graph())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn no_crate_has_a_circle() {
    let packages = entries(&workspace().join("crates")).chain([workspace().to_owned()]);
    let roots =
        packages.flat_map(|folder| ["src/lib.rs", "src/main.rs"].map(|root| folder.join(root)));
    let mut found = String::new();
    for root in roots.filter(|root| root.exists()) {
        for import in circles_in_crate(&root) {
            let name = root.strip_prefix(workspace()).unwrap().display();
            found += &format!("{name}: {import}\n");
        }
    }
    assert!(found.is_empty(), "these imports make circles:\n{found}");
}

#[test]
fn the_fake_driver_has_no_circle() {
    let mut graph = Graph::new();
    for file in entries(&workspace().join("c_tests/fake_driver/driver")) {
        let (text, user) = (
            fs::read_to_string(&file).unwrap(),
            file.file_stem().unwrap().display().to_string(),
        );
        let included = text
            .lines()
            .filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix(".h\""));
        for header in included.filter(|&header| header != user) {
            let imports = graph.entry(user.clone()).or_default();
            imports.insert(
                header.to_owned(),
                file.file_name().unwrap().display().to_string(),
            );
        }
    }
    assert!(!graph.is_empty());
    let found = circles(&graph).join("\n");
    assert!(found.is_empty(), "these includes make circles:\n{found}");
}

#[test]
fn a_circle_is_found_through_folders_macros_and_reexports() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("imports");
    fs::create_dir_all(folder.join("a")).unwrap();
    let circles_with = |last: &str| {
        let files = [
            ("lib.rs", "mod a; mod b; pub use b::B;"),
            ("a/mod.rs", "mod one; pub mod two;"),
            ("a/one.rs", "use crate::B;"),
            ("a/two.rs", "pub fn f() {}"),
            ("b.rs", last),
        ];
        for (name, text) in files {
            fs::write(folder.join(name), text).unwrap();
        }
        circles_in_crate(&folder.join("lib.rs"))
    };
    assert_eq!(circles_with("pub struct B;"), [""; 0]);
    assert_eq!(
        circles_with("pub struct B; fn g() { dbg!(crate::a::two::f()) }"),
        [
            "crate::a -> crate::b, in crate::a::one",
            "crate::b -> crate::a, in crate::b"
        ]
    );
}
