//! The copies of arrays and strings that C has yet to release. An array's lies between guards, which show a stray
//! write.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use crate::functions::arrays::{ABORT, COMMIT};

const GUARD: u8 = 0xa5;
const GUARD_BYTES: usize = 64;

struct GuardedCopy {
    /// The ordinary function's copy.
    inner: u64,
    buffer: Vec<u8>,
    elements: std::ops::Range<usize>,
}

/// By the address that C was given.
struct Loans {
    elements: Mutex<BTreeMap<u64, GuardedCopy>>,
    texts: Mutex<BTreeSet<u64>>,
}

static LOANS: Loans = Loans { elements: Mutex::new(BTreeMap::new()), texts: Mutex::new(BTreeSet::new()) };

/// Returns the address for C.
///
/// # Safety
/// `inner` must be the address of so many bytes, which stay until they are taken back.
pub(super) unsafe fn lend_elements(inner: u64, bytes: usize) -> u64 {
    let mut buffer = vec![GUARD; bytes + 3 * GUARD_BYTES];
    let start = GUARD_BYTES + buffer.as_ptr().align_offset(GUARD_BYTES);
    // SAFETY: the caller's promise.
    buffer[start..][..bytes].copy_from_slice(unsafe { std::slice::from_raw_parts(inner as *const u8, bytes) });
    let address = (buffer.as_mut_ptr().expose_provenance() + start) as u64;
    LOANS.elements.lock().insert(address, GuardedCopy { inner, buffer, elements: start..start + bytes });
    address
}

/// Returns the address for the ordinary function.
pub(super) fn take_elements_back(address: u64, mode: i32) -> Result<u64, &'static str> {
    if ![0, COMMIT, ABORT].contains(&mode) {
        return Err("the mode is none of 0, JNI_COMMIT and JNI_ABORT");
    }
    let mut lent = LOANS.elements.lock();
    let GuardedCopy { inner, buffer, elements } = lent.get(&address).ok_or("the elements are not on loan")?;
    if buffer[..elements.start].iter().chain(&buffer[elements.end..]).any(|&byte| byte != GUARD) {
        return Err("something was written outside the elements");
    }
    let inner = *inner;
    // SAFETY: `lend_elements` was promised that many bytes there.
    unsafe { (inner as *mut u8).copy_from(buffer[elements.clone()].as_ptr(), elements.len()) };
    if mode != COMMIT {
        lent.remove(&address);
    }
    Ok(inner)
}

pub(super) fn lend_text(address: u64) {
    LOANS.texts.lock().insert(address);
}

pub(super) fn take_text_back(address: u64) -> Result<(), &'static str> {
    if address == 0 || LOANS.texts.lock().remove(&address) { Ok(()) } else { Err("the characters are not on loan") }
}
