//! Reads from an ELF file what it has to do with OpenACC.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use memmap2::Mmap;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};

/// A program or a shared library.
pub struct Binary {
    bytes: Mmap,
    /// It has compute regions.
    pub launches: bool,
    /// It has directives of any kind, or calls OpenACC's routines.
    pub calls_openacc: bool,
    /// It holds an OpenACC runtime.
    pub defines_openacc: bool,
    /// It depends on the runtime of nvc, nvc++, nvfortran or PGI.
    pub from_nvidias_compilers: bool,
}

/// The PTX that GCC left in a binary.
pub struct GpuCode {
    pub kernels: usize,
    pub targets: BTreeSet<String>,
}

impl Binary {
    pub fn read(path: &Path) -> Result<Self> {
        // Opening a named pipe would wait for its writer.
        ensure!(path.metadata()?.is_file(), "it is not a file");
        // SAFETY: the bytes are only read, and a program's file does not change while it is in
        // use; the loader, which maps it too, relies on the same.
        let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
        let elf = object::File::parse(&*bytes)
            .ok()
            .context("it is not an ELF program or library")?;
        ensure!(
            elf.kind() != ObjectKind::Relocatable,
            "it is an object file, and GCC makes GPU code only as it links"
        );

        let (mut launches, mut calls_openacc) = (false, false);
        // A static program may have no symbols left, but libgomp's messages remain.
        let mut defines_openacc = elf.dynamic_symbol_table().is_none()
            && contains(section(&elf, ".rodata"), "\nlibgomp: ");
        let mut from_nvidias_compilers = contains(section(&elf, ".dynstr"), "libacchost.so");
        for symbol in elf.dynamic_symbols().chain(elf.symbols()) {
            let name = symbol.name().unwrap_or_default();
            from_nvidias_compilers |= name.starts_with("__pgi_uacc_");
            if symbol.is_undefined() {
                launches |= name.starts_with("GOACC_parallel");
                calls_openacc |= name.starts_with("GOACC_") || name.starts_with("acc_");
            } else {
                defines_openacc |= name == "GOACC_parallel_keyed";
            }
        }
        Ok(Self {
            bytes,
            launches,
            calls_openacc,
            defines_openacc,
            from_nvidias_compilers,
        })
    }

    fn section(&self, name: &str) -> &[u8] {
        object::File::parse(&*self.bytes).map_or(&[], |elf| section(&elf, name))
    }

    /// The compilers and linkers that signed the file.
    pub fn compilers(&self) -> BTreeSet<String> {
        (self.section(".comment").split(|&byte| byte == 0))
            .filter(|comment| !comment.is_empty())
            .map(|comment| printable(comment).replacen("GCC: ", "GCC ", 1))
            .collect()
    }

    /// Whether addresses in it can be turned into source lines.
    pub fn has_line_numbers(&self) -> bool {
        [".debug_line", ".gnu_debuglink"]
            .iter()
            .any(|name| !self.section(name).is_empty())
    }

    pub fn gpu_code(&self) -> Option<GpuCode> {
        // A kernel is named twice, in its declaration and its definition; nvcc's have no `_omp_fn`.
        let kernels = self.words_after("\n.entry ");
        let kernels = kernels.iter().filter(|name| name.contains("_omp_fn"));
        Some(GpuCode {
            kernels: kernels.count(),
            targets: self.words_after("\n.target "),
        })
        .filter(|code| code.kernels > 0)
    }

    /// The text of each PTX object.
    pub fn ptx_objects(&self) -> impl Iterator<Item = &str> {
        acc_ptx::embedded::objects(&self.bytes).into_iter()
    }

    /// What the optimiser would leave undone in its GPU code, on an H100.
    pub fn optimizer_remarks(&self) -> Vec<acc_ptx::Remark> {
        let objects = acc_ptx::embedded::objects(self.section(".rodata"));
        let options = acc_ptx::Options {
            shapes: acc_ptx::embedded::likely_shapes(&objects),
            ..acc_ptx::Options::new(90)
        };
        acc_ptx::optimize(&objects, &options).remarks
    }

    /// The distinct words that follow `marker` in the file.
    fn words_after(&self, marker: &str) -> BTreeSet<String> {
        memmem::find_iter(&self.bytes, marker)
            .filter_map(|start| {
                let mut words = self.bytes[start + marker.len()..].split(|b| !b.is_ascii_graphic());
                words.next().map(printable)
            })
            .collect()
    }
}

/// A section's bytes, or none if there is no such section.
fn section<'data>(elf: &object::File<'data>, name: &str) -> &'data [u8] {
    elf.section_by_name(name)
        .and_then(|section| section.data().ok())
        .unwrap_or_default()
}

fn contains(bytes: &[u8], text: &str) -> bool {
    memmem::find(bytes, text.as_bytes()).is_some()
}

/// Text from the file, with nothing in it that a terminal would obey.
fn printable(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string()
}
