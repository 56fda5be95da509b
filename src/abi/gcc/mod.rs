//! The calls that GCC generates for directives and for the GPU code that it embeds.

pub mod clauses;
mod directives;
mod images;

mod tags;
mod variadic;
