//! `printf` in a kernel. As under the driver, the host's C library formats each value.

use std::ffi::{c_char, c_int};
use std::ptr;

enum Value {
    Int(c_int),
    Long(u64),
    Double(f64),
    /// With its null byte.
    Text(Vec<u8>),
}

/// The text for the format at `address`, and how many of the `arguments` it took.
///
/// `read` gives the value of so many bytes of device memory.
pub fn format<E>(
    address: u64,
    mut arguments: u64,
    mut read: impl FnMut(u64, u8) -> Result<u64, E>,
) -> Result<(Vec<u8>, u64), E> {
    let format = string(address, usize::MAX, &mut read)?;
    let (mut text, mut count, mut rest) = (Vec::new(), 0, &format[..]);
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..percent]);
        rest = &rest[percent..];
        let Some(end) = rest[1..]
            .iter()
            .position(|byte| !b"-+ #0123456789.*hlzjt".contains(byte))
        else {
            break;
        };
        let (whole, middle, conversion) = (&rest[..end + 2], &rest[1..=end], rest[end + 1]);
        rest = &rest[end + 2..];
        let mut next = |bytes: u8| {
            let at = arguments.next_multiple_of(bytes.into());
            (arguments, count) = (at + u64::from(bytes), count + 1);
            read(at, bytes)
        };
        let mut field = String::from("%");
        for &byte in middle.iter().filter(|byte| !byte.is_ascii_alphabetic()) {
            match byte {
                b'*' => field += &(next(4)? as i32).to_string(),
                _ => field.push(byte.into()),
            }
        }
        let is_long = middle.iter().any(|byte| b"lzjt".contains(byte));
        let value = match conversion {
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' if is_long => {
                field += "ll";
                Value::Long(next(8)?)
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
                field.extend(
                    middle
                        .iter()
                        .filter(|&&byte| byte == b'h')
                        .take(2)
                        .map(|_| 'h'),
                );
                Value::Int(next(4)? as c_int)
            }
            b'c' => Value::Int(next(4)? as c_int),
            b'p' => Value::Long(next(8)?),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                Value::Double(f64::from_bits(next(8)?))
            }
            b's' => {
                let most = field
                    .split_once('.')
                    .and_then(|(_, digits)| digits.parse().ok());
                let bytes = match next(8)? {
                    0 => b"(null)".to_vec(),
                    address => string(address, most.unwrap_or(usize::MAX), &mut read)?,
                };
                Value::Text([&bytes[..], &[0]].concat())
            }
            _ => {
                text.extend(if conversion == b'%' { b"%" } else { whole });
                continue;
            }
        };
        field.extend([char::from(conversion), '\0']);
        text.extend(formatted(&field, &value));
    }
    text.extend(rest);
    Ok((text, count))
}

fn string<E>(
    address: u64,
    most: usize,
    read: &mut impl FnMut(u64, u8) -> Result<u64, E>,
) -> Result<Vec<u8>, E> {
    let mut bytes = Vec::new();
    while bytes.len() < most {
        match read(address.wrapping_add(bytes.len() as u64), 1)? {
            0 => break,
            byte => bytes.push(byte as u8),
        }
    }
    Ok(bytes)
}

fn formatted(field: &str, value: &Value) -> Vec<u8> {
    let field = field.as_ptr().cast();
    // SAFETY: `format` made the field: one conversion, of the value's type, and a null byte.
    // Each buffer has the size that is given.
    let print = |buffer: *mut c_char, size| unsafe {
        match value {
            Value::Int(value) => libc::snprintf(buffer, size, field, *value),
            Value::Long(value) => libc::snprintf(buffer, size, field, *value),
            Value::Double(value) => libc::snprintf(buffer, size, field, *value),
            Value::Text(value) => libc::snprintf(buffer, size, field, value.as_ptr()),
        }
    };
    let length = usize::try_from(print(ptr::null_mut(), 0)).unwrap_or(0);
    let mut buffer = vec![0; length + 1];
    print(buffer.as_mut_ptr().cast(), buffer.len());
    buffer.truncate(length);
    buffer
}
