//! What NVIDIA's compilers accept unasked, as options for GCC.

use std::ffi::OsString;

use super::toolkit::Toolkit;
use crate::command_line::CommandLine;
use crate::language::Language;

/// Options that only let more programs compile, so that every build gets them. A Makefile seldom
/// gives its OpenACC flags to every file.
pub(super) const LENIENT: (Language, &str) = (
    Language::Fortran,
    "-ffree-line-length-none -fallow-argument-mismatch -fallow-invalid-boz -fcray-pointer -fdollar-ok",
);

/// Options that change the meaning of some standard programs, so that it takes a flag of NVIDIA's
/// to get them.
pub(super) const NVIDIAS: [(Language, &str); 3] = [
    (Language::Fortran, "-fdec -fno-range-check"),
    (Language::C, "-fgnu89-inline"),
    (Language::Cxx, "-Drestrict=__restrict__"),
];

/// The options of this file that the compiler of `language` would warn of, in a command with several languages.
pub fn foreign_options(language: Language) -> Vec<&'static str> {
    ([LENIENT].into_iter().chain(NVIDIAS))
        .filter(|&(own, _)| own != language)
        .flat_map(|(_, options)| options.split(' '))
        .chain((language != Language::Fortran).then_some("-fintrinsic-modules-path*"))
        .filter(|option| option.starts_with("-f"))
        .collect()
}

/// The options to put before GCC's `arguments`. The command line `is_nvidias` if it has any of their flags.
pub fn defaults(line: &CommandLine, arguments: &[OsString], is_nvidias: bool) -> Vec<OsString> {
    let mentions = |start: &str| {
        arguments
            .iter()
            .any(|word| word.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let is_users_choice = |language| match language {
        Language::C => mentions("-std="),
        Language::Cxx => mentions("-Drestrict"),
        Language::Fortran => mentions("-std=f"),
    };
    let nvidias = if is_nvidias { &NVIDIAS[..] } else { &[] };
    let mut options: Vec<_> = ([LENIENT].iter().chain(nvidias))
        .filter(|&&(language, _)| line.compiles(language) && !is_users_choice(language))
        .flat_map(|(_, options)| options.split(' ').map(OsString::from))
        .collect();
    if is_nvidias && (line.compiles(Language::C) || line.compiles(Language::Cxx)) {
        for folder in Toolkit::find().header_folders() {
            options.extend(["-idirafter".into(), folder.into()]);
        }
    }
    options
}
