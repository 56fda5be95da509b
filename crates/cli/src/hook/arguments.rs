//! The command line that GCC's driver gives a compiler proper.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The options whose value may be the next word.
const TAKE_VALUE: [&str; 34] = [
    "-o",
    "-A",
    "-D",
    "-U",
    "-I",
    "-J",
    "-F",
    "-MD",
    "-MMD",
    "-MF",
    "-MQ",
    "-MT",
    "-include",
    "-imacros",
    "-idirafter",
    "-iprefix",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-isystem",
    "-iquote",
    "-isysroot",
    "-imultilib",
    "-imultiarch",
    "-dumpbase",
    "-dumpbase-ext",
    "-dumpdir",
    "-auxbase",
    "-auxbase-strip",
    "-aux-info",
    "--param",
    "-fintrinsic-modules-path",
    "--output-pch",
    "-iplugindir",
    "-x",
];

/// The options that write a list of dependencies.
pub const DEPENDENCIES: [&str; 6] = ["-MD", "-MMD", "-MF", "-MQ", "-MT", "-MP"];

/// Each option with its separate value, or a file's name.
#[derive(Clone)]
pub struct Arguments(Vec<(OsString, Option<OsString>)>);

fn is_input(word: &OsStr) -> bool {
    word == "-" || !word.as_bytes().starts_with(b"-")
}

/// The value that `entry` gives `option`, joined to it or not.
fn value_of<'a>(
    (word, value): &'a (OsString, Option<OsString>),
    option: &str,
) -> Option<&'a OsStr> {
    let rest = word.as_bytes().strip_prefix(option.as_bytes())?;
    match value {
        Some(value) => rest.is_empty().then_some(value),
        None => Some(OsStr::from_bytes(
            rest.strip_prefix(b"=")
                .filter(|_| option.len() > 2)
                .unwrap_or(rest),
        )),
    }
}

impl Arguments {
    pub fn new(words: Vec<OsString>) -> Self {
        let mut words = words.into_iter();
        Self(Vec::from_iter(std::iter::from_fn(|| {
            let word = words.next()?;
            let value = TAKE_VALUE
                .iter()
                .any(|option| word == *option)
                .then(|| words.next())
                .flatten();
            Some((word, value))
        })))
    }

    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        self.0
            .iter()
            .flat_map(|(word, value)| [word].into_iter().chain(value))
    }

    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|(word, _)| word == option)
    }

    /// Whether the last of `-fNAME` and `-fno-NAME` is the first.
    pub fn is_on(&self, name: &str) -> bool {
        let spellings = [format!("-f{name}"), format!("-fno-{name}")];
        self.last_of(&spellings.each_ref().map(String::as_str)) == Some(0)
    }

    /// Which of `options` comes last.
    pub fn last_of(&self, options: &[&str]) -> Option<usize> {
        self.0
            .iter()
            .rev()
            .find_map(|(word, _)| options.iter().position(|option| word == option))
    }

    pub fn values(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        self.0
            .iter()
            .filter_map(move |entry| value_of(entry, option))
    }

    pub fn value(&self, option: &str) -> Option<&OsStr> {
        self.values(option).last()
    }

    pub fn input(&self) -> Option<&OsStr> {
        self.0
            .iter()
            .map(|(word, _)| &**word)
            .find(|word| is_input(word))
    }

    /// Makes `path` the one source file. gfortran's driver names it twice.
    pub fn set_input(&mut self, path: impl Into<OsString>) {
        self.0.retain(|(word, _)| !is_input(word));
        self.0.insert(0, (path.into(), None));
    }

    /// Removes these options. One that ends in `*` stands for all that start so.
    pub fn remove(&mut self, options: &[&str]) {
        let is_listed = |word: &OsStr| {
            (options.iter()).any(|option| {
                option.strip_suffix('*').map_or(word == *option, |start| {
                    word.as_bytes().starts_with(start.as_bytes())
                })
            })
        };
        self.0.retain(|(word, _)| !is_listed(word));
    }

    pub fn add(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) {
        self.0
            .extend(Self::new(words.into_iter().map(Into::into).collect()).0);
    }
}
