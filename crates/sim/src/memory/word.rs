//! Converts between bytes in memory and the value of a register.

/// The value of up to eight bytes.
#[inline(always)]
pub fn value_of(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => (bytes.iter().rev()).fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// Fills up to eight bytes with the lowest of `value`.
#[inline(always)]
pub fn fill(bytes: &mut [u8], value: u64) {
    let value = value.to_le_bytes();
    match bytes.len() {
        4 => bytes.copy_from_slice(&value[..4]),
        8 => bytes.copy_from_slice(&value),
        _ => bytes
            .iter_mut()
            .zip(value)
            .for_each(|(to, from)| *to = from),
    }
}
