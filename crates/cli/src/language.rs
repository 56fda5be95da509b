//! The languages that the wrappers compile.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::C, Self::Cxx, Self::Fortran];

    /// The variable that names its compiler. `CC` will not do: it usually names this command.
    pub fn variable(self) -> &'static str {
        match self {
            Self::C => "ACC_RS_CC",
            Self::Cxx => "ACC_RS_CXX",
            Self::Fortran => "ACC_RS_FC",
        }
    }

    pub fn default_compiler(self) -> &'static str {
        match self {
            Self::C => "gcc",
            Self::Cxx => "g++",
            Self::Fortran => "gfortran",
        }
    }

    /// The language in which the compiler for `self` reads `file`, unless `-x` says otherwise.
    pub fn of_file(self, file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "c" | "h" | "i" if self == Self::Cxx => Some(Self::Cxx),
            "c" | "h" | "i" => Some(Self::C),
            "cc" | "cp" | "cxx" | "cpp" | "CPP" | "c++" | "C" | "ii" | "hh" | "hpp" | "hxx" => {
                Some(Self::Cxx)
            }
            other => {
                let fortran = ["f", "for", "ftn", "fpp", "f90", "f95", "f03", "f08", "cuf"];
                (fortran.contains(&&*other.to_ascii_lowercase())).then_some(Self::Fortran)
            }
        }
    }

    /// The language that `-x name` stands for.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "c" | "c-header" | "cpp-output" => Some(Self::C),
            "c++" | "c++-header" | "c++-cpp-output" => Some(Self::Cxx),
            "f77" | "f77-cpp-input" | "f95" | "f95-cpp-input" => Some(Self::Fortran),
            _ => None,
        }
    }
}
