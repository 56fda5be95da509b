//! The helpers that Fortran's `openacc` module calls. Most take their arguments by reference, and a
//! `logical` result is an `int` of 0 or 1.

mod data;
mod descriptor;
mod streams;

use std::ffi::{c_int, c_void};

use super::decode::{self, Unchecked, device, queue};
use super::export::export;
use super::routines::{devices, memory, queues};
use super::types::acc_device_t;
use crate::ids::QueueId;
use crate::runtime::selection;
use crate::runtime::waits::{self, Waits};

export!(
    fn acc_get_num_devices_h_(dev_type: &Unchecked<acc_device_t>) -> c_int {
        devices::count(*dev_type)
    }

    fn acc_set_device_type_h_(dev_type: &Unchecked<acc_device_t>) {
        devices::set_type(*dev_type)
    }

    fn acc_get_device_type_h_() -> acc_device_t {
        devices::current_type()
    }

    fn acc_set_device_num_h_(dev_num: &c_int, dev_type: &Unchecked<acc_device_t>) {
        devices::set_number(*dev_num, *dev_type)
    }

    fn acc_get_device_num_h_(dev_type: &Unchecked<acc_device_t>) -> c_int {
        devices::number(*dev_type)
    }

    fn acc_get_property_h_(
        dev_num: c_int,
        dev_type: Unchecked<acc_device_t>,
        property: c_int,
    ) -> usize {
        devices::numeric_property(dev_num, dev_type, property)
    }

    /// Fills a Fortran string, which is cut to its length or padded with blanks.
    fn acc_get_property_string_h_(
        dev_num: c_int,
        dev_type: Unchecked<acc_device_t>,
        property: c_int,
        string: *mut c_void,
        len: usize,
    ) {
        let mut text = devices::text_property(dev_num, dev_type, property)?
            .unwrap_or_default()
            .to_bytes()
            .to_vec();
        text.resize(len, b' ');
        decode::host(string, len)?.write(&text);
        Ok(())
    }

    fn acc_init_h_(dev_type: &Unchecked<acc_device_t>) {
        devices::init(*dev_type)
    }

    fn acc_shutdown_h_(dev_type: &Unchecked<acc_device_t>) {
        devices::shut_down(*dev_type)
    }

    fn acc_on_device_h_(dev_type: &c_int) -> c_int {
        Ok(devices::is_host(*dev_type).into())
    }

    fn acc_async_test_h_(wait_arg: &c_int) -> c_int {
        waits::test(selection::chosen()?, queue(*wait_arg)?).map(c_int::from)
    }

    fn acc_async_test_device_h_(wait_arg: &c_int, dev_num: &c_int) -> c_int {
        waits::test(device(*dev_num)?, queue(*wait_arg)?).map(c_int::from)
    }

    fn acc_async_test_all_h_() -> c_int {
        waits::test_all(selection::chosen()?).map(c_int::from)
    }

    fn acc_async_test_all_device_h_(dev_num: &c_int) -> c_int {
        waits::test_all(device(*dev_num)?).map(c_int::from)
    }

    fn acc_wait_h_(wait_arg: &c_int) {
        queues::wait(*wait_arg)
    }

    fn acc_wait_async_h_(wait_arg: &c_int, async_arg: &c_int) {
        queues::wait_async(*wait_arg, *async_arg)
    }

    fn acc_wait_all_h_() {
        queues::wait_all()
    }

    fn acc_wait_all_async_h_(async_arg: &c_int) {
        waits::wait_on_current(&Waits::All, queue(*async_arg)?)
    }

    /// Fortran counts from 1.
    fn acc_wait_any_h_(count: &c_int, wait_arg: *const c_int) -> c_int {
        queues::wait_for_any(selection::chosen()?, *count, wait_arg, 1)
    }

    fn acc_wait_any_device_h_(count: &c_int, wait_arg: *const c_int, dev_num: &c_int) -> c_int {
        queues::wait_for_any(device(*dev_num)?, *count, wait_arg, 1)
    }

    fn acc_memcpy_d2d_32_h_(
        dest: *mut c_void,
        src: *mut c_void,
        bytes: &i32,
        dev_num_dest: &c_int,
        dev_num_src: &c_int,
    ) {
        memory::copy_between(
            (dest, *dev_num_dest),
            (src, *dev_num_src),
            *bytes as usize,
            QueueId::Sync,
        )
    }

    fn acc_memcpy_d2d_async_32_h_(
        dest: *mut c_void,
        src: *mut c_void,
        bytes: &i32,
        dev_num_dest: &c_int,
        dev_num_src: &c_int,
        async_arg: &c_int,
    ) {
        memory::copy_between(
            (dest, *dev_num_dest),
            (src, *dev_num_src),
            *bytes as usize,
            queue(*async_arg)?,
        )
    }
);
