//! The versions that redefinition gives a class, and which threads have borrowed them.
//!
//! `class.file()` and `method.body()` are borrowed from the class, yet their version may be replaced and freed while
//! the class lives. So whoever is given a later version is noted as its borrower, until its call into the VM has ended.

use std::cell::RefCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::ClassVersion;
use crate::{Arena, Link, MethodBody, RootCell};

/// A stack trace has room for no higher number.
pub const MAX_NUMBER: u16 = 0x7fff;

/// What only a later version has.
pub struct Later {
    pub(super) number: u16,
    /// How often the class had been redefined before, plus one.
    pub serial: u32,
    /// In the order of the class's methods.
    pub(crate) bodies: OnceLock<Box<[MethodBody]>>,
    /// Holds an object by which the heap can keep the version, and which owns the version's constants.
    pub token: RootCell,
    /// Each borrower has a clone.
    loan: Arc<()>,
}

/// Of one class.
#[derive(Default)]
pub(crate) struct Versions {
    first: AtomicPtr<ClassVersion>,
    latest: AtomicPtr<ClassVersion>,
    /// Those that have not been freed. The lock is also held to replace the latest, and to borrow it.
    later: Mutex<Vec<Link<ClassVersion>>>,
}

/// Until then, calls into the VM need not look at the list below.
static IS_ANY_REDEFINED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static LOANS: RefCell<Vec<Arc<()>>> = const { RefCell::new(Vec::new()) };
}

/// How much the calling thread had borrowed at some time.
#[derive(Clone, Copy)]
pub struct Loans(usize);

impl Loans {
    #[inline]
    pub fn so_far() -> Self {
        Self(if IS_ANY_REDEFINED.load(Relaxed) { LOANS.try_with(|loans| loans.borrow().len()).unwrap_or(0) } else { 0 })
    }

    /// # Safety
    /// No version, body or file that the thread has been given since may be used again.
    #[inline]
    pub unsafe fn end_later_ones(self) {
        if IS_ANY_REDEFINED.load(Relaxed) {
            _ = LOANS.try_with(|loans| loans.borrow_mut().truncate(self.0));
        }
    }
}

impl Later {
    /// Keeps the version until the calling thread's call into the VM has ended.
    pub fn borrow(&self) {
        _ = LOANS.try_with(|loans| {
            let mut loans = loans.borrow_mut();
            if !loans.iter().rev().any(|loan| Arc::ptr_eq(loan, &self.loan)) {
                loans.push(self.loan.clone());
            }
        });
    }

    pub fn is_borrowed(&self) -> bool {
        Arc::strong_count(&self.loan) > 1
    }
}

impl Versions {
    pub fn set_first(&self, version: &ClassVersion) {
        for place in [&self.first, &self.latest] {
            place.store(std::ptr::from_ref(version).cast_mut(), Release);
        }
    }

    #[inline]
    pub fn first(&self) -> &ClassVersion {
        // SAFETY: a class is given its first version when it is made, and that lies in the class's arena.
        unsafe { &*self.first.load(Acquire) }
    }

    #[inline]
    pub fn is_latest(&self, version: &ClassVersion) -> bool {
        std::ptr::eq(self.latest.load(Relaxed), version)
    }

    #[inline]
    pub fn latest(&self) -> &ClassVersion {
        Some(self.first()).filter(|first| self.is_latest(first)).unwrap_or_else(|| self.borrow_latest())
    }

    #[cold]
    fn borrow_latest(&self) -> &ClassVersion {
        let _stays_latest = self.later.lock();
        // SAFETY: the latest version is not freed, and from here on it is borrowed.
        let latest = unsafe { &*self.latest.load(Acquire) };
        latest.later.iter().for_each(Later::borrow);
        latest
    }

    pub fn numbered(&self, number: u16) -> Option<&ClassVersion> {
        if number == 0 {
            return Some(self.first());
        }
        let later = self.later.lock();
        let version = later.iter().rfind(|version| version.number() == number)?;
        version.later.iter().for_each(Later::borrow);
        // SAFETY: it is borrowed.
        Some(unsafe { version.borrow() })
    }

    /// What the next version needs. `None` if all numbers are taken.
    pub fn next(&self, token: RootCell) -> Option<Later> {
        let (latest_number, serial) = self.latest().later.as_ref().map_or((0, 0), |later| (later.number, later.serial));
        let later = self.later.lock();
        let mut numbers = (latest_number + 1..=MAX_NUMBER).chain(1..latest_number);
        let number = numbers.find(|&number| later.iter().all(|version| version.number() != number))?;
        Some(Later { number, serial: serial.wrapping_add(1), bodies: OnceLock::new(), token, loan: Arc::default() })
    }

    pub fn set_latest(&self, version: &ClassVersion) {
        IS_ANY_REDEFINED.store(true, Relaxed);
        let mut later = self.later.lock();
        // SAFETY: `free` takes the link out.
        later.push(unsafe { Link::new(version) });
        self.latest.store(std::ptr::from_ref(version).cast_mut(), Release);
    }
}

/// Frees a later version.
///
/// # Safety
/// Nothing may use it again. So if it is the latest, its class must be about to be freed too.
pub unsafe fn free(version: Link<ClassVersion>) {
    version.class().versions.later.lock().retain(|&other| other != version);
    // SAFETY: the caller's promise.
    unsafe { Arena::free(version.arena()) };
}
