//! CUDA streams as `integer(cuda_stream_kind)`, which is how NVIDIA's Fortran holds them.

use std::ffi::{c_int, c_void};

use crate::abi::export::export;
use crate::abi::routines::queues;

export!(
    fn acc_set_cuda_stream_h_(async_arg: &c_int, stream: &*mut c_void) {
        queues::set_stream(*async_arg, *stream).map(drop)
    }

    /// Assigns a `c_ptr` to such an integer.
    fn acc_stream_to_integer_h_(to: &mut usize, from: &usize) {
        *to = *from;
        Ok(())
    }

    /// Assigns such an integer to a `c_ptr`.
    fn acc_stream_to_pointer_h_(to: &mut usize, from: &usize) {
        *to = *from;
        Ok(())
    }
);
