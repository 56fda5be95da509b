//! The simulator on PTX that is written by hand. The tests in C and Fortran run GCC's.

mod checker;
mod faults;
mod instructions;
mod support;
mod threads;
