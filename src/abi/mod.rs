//! What C and Fortran see. Each entry point decodes its arguments and calls the runtime.

mod boundary;
mod data;
mod decode;
mod export;
mod fortran;
pub mod gcc;
mod libgomp;
mod managed;
mod nvtx;
mod openmp;
mod rewritten;
mod routines;
mod sanitizer;
pub mod tools;
mod types;
