//! A compiler's command line, cut into options and inputs, with its response files read.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::language::Language;

/// GCC's options whose value is the next word.
const TAKE_A_VALUE: &str = "-o -x -I -L -l -D -U -B -J -T -u -e -z -A -MF -MT -MQ -include -imacros \
    -isystem -idirafter -iquote -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib \
    -Xlinker -Xassembler -Xpreprocessor -aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper \
    --param --sysroot -specs -fintrinsic-modules-path";

const STOP_BEFORE_LINKING: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

/// Deeper than this, response files are taken to name each other.
const MOST_NESTED_FILES: usize = 32;

/// One word, or an option and the word after it that is its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub word: OsString,
    pub value: Option<OsString>,
}

impl Argument {
    pub fn is_input(&self) -> bool {
        !matches!(self.word.as_bytes(), [b'-', _, ..])
    }

    /// The value, joined or not, if this is the option `name`.
    pub fn value_of(&self, name: &str) -> Option<&OsStr> {
        match self.word.as_bytes().strip_prefix(name.as_bytes())? {
            [] => self.value.as_deref(),
            joined => Some(OsStr::from_bytes(joined)),
        }
    }

    pub fn words(&self) -> impl Iterator<Item = OsString> {
        [Some(self.word.clone()), self.value.clone()]
            .into_iter()
            .flatten()
    }
}

pub struct CommandLine {
    /// The language of the compiler that was called.
    pub driver: Language,
    pub arguments: Vec<Argument>,
}

impl CommandLine {
    /// Reads `words`. Beside GCC's, the options that `also_takes_a_value` have theirs in the next word.
    pub fn read(
        driver: Language,
        words: &[OsString],
        also_takes_a_value: fn(&str) -> bool,
    ) -> Result<Self> {
        let mut words = expand(words.to_vec(), 0)?.into_iter();
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let takes_value = word.to_str().is_some_and(|word| {
                TAKE_A_VALUE.split(' ').any(|name| name == word) || also_takes_a_value(word)
            });
            let missing = || format!("{} needs a value after it", word.display());
            let value = takes_value
                .then(|| words.next().with_context(missing))
                .transpose()?;
            arguments.push(Argument { word, value });
        }
        Ok(Self { driver, arguments })
    }

    pub fn has(&self, option: &str) -> bool {
        self.arguments
            .iter()
            .any(|argument| argument.word == option)
    }

    /// The values of each use of an option.
    pub fn values(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        (self.arguments.iter()).filter_map(move |argument| argument.value_of(option))
    }

    /// Whether it only asks about the compiler, as `--version` and `-v` alone do.
    pub fn is_query(&self) -> bool {
        !self.arguments.iter().any(Argument::is_input) && !self.has("-o")
    }

    /// Whether it makes a program or a shared library.
    pub fn links(&self) -> bool {
        !self.is_query()
            && !self.has("-r")
            && !STOP_BEFORE_LINKING.iter().any(|stop| self.has(stop))
    }

    /// The source files, each with its language.
    pub fn sources(&self) -> Vec<(&Path, Language)> {
        let mut forced = None;
        let mut sources = Vec::new();
        for argument in &self.arguments {
            if let Some(name) = argument.value_of("-x") {
                forced = name.to_str().filter(|&name| name != "none");
            } else if argument.is_input() {
                let file = Path::new(&argument.word);
                let language = forced.map_or_else(|| self.driver.of_file(file), Language::named);
                sources.extend(language.map(|language| (file, language)));
            }
        }
        sources
    }

    pub fn compiles(&self, language: Language) -> bool {
        self.sources().iter().any(|&(_, its)| its == language)
    }
}

/// Puts the words of each `@file` in its place. One that cannot be read is left for GCC to report.
fn expand(words: Vec<OsString>, depth: usize) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for word in words {
        let file = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        let Some(text) = file.and_then(|file| fs::read(file).ok()) else {
            expanded.push(word);
            continue;
        };
        ensure!(
            depth < MOST_NESTED_FILES,
            "{} includes itself",
            word.display()
        );
        let inner = shlex::bytes::split(&text)
            .with_context(|| format!("{} has a quotation that does not end", word.display()))?;
        expanded.extend(expand(
            inner.into_iter().map(OsString::from_vec).collect(),
            depth + 1,
        )?);
    }
    Ok(expanded)
}

/// The text of a source file, to search. It is empty for a pipe, whose text would be taken from GCC.
pub fn lowercase_text(file: &Path) -> String {
    let bytes = file.is_file().then(|| fs::read(file).ok()).flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).to_ascii_lowercase()
}
