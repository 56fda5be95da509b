//! The inputs in `files`, as the hook would give them to the front end.

use std::fs;
use std::path::Path;
use std::process::Command;

use acc_frontend::{Language, Options};

pub struct Input {
    pub name: String,
    pub text: String,
    pub options: Options,
}

/// Each file of `folder`, in the order of their names.
pub fn inputs(folder: &Path) -> Vec<Input> {
    let mut paths: Vec<_> = (fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path()))
    .collect();
    paths.sort();
    paths.iter().filter_map(|path| input(path)).collect()
}

fn input(path: &Path) -> Option<Input> {
    let mut options = Options::new(match path.extension()?.to_str()? {
        "c" => Language::C,
        "cpp" => Language::Cxx,
        "f90" => Language::Fortran,
        _ => return None,
    });
    if options.language == Language::Fortran {
        options.symbols = symbols(path);
    }
    let name = path.file_name()?.to_str()?.to_owned();
    let text = format!("# 1 \"{name}\"\n{}", fs::read_to_string(path).unwrap());
    Some(Input {
        name,
        text,
        options,
    })
}

fn symbols(path: &Path) -> String {
    let mut gfortran = Command::new("gfortran");
    let output = gfortran
        .args(["-fsyntax-only", "-fdump-fortran-original"])
        .arg(path)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}
