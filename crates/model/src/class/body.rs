//! One version of a method's bytecode, with all that has been derived from it or counted in it.

use std::any::Any;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU8};

use classfile::bytecode::Insn;
use classfile::{ClassFileError, Code, MethodInfo, bytecode};
use layout::{LowId, MethodCell};
use once_cell::race::{OnceBox, OnceNonZeroUsize};

use crate::{Class, ClassVersion, Link, Method};

/// A frame names a body, so it goes on in its old code when the method is redefined.
pub struct MethodBody {
    cell: Link<MethodCell>,
    version: Link<ClassVersion>,
    /// It borrows from the version's file, not for ever.
    info: Link<MethodInfo<'static>>,
    has_code: bool,
    /// Bodies of one method have the same number here if their code is equivalent. It is zero for the first body's.
    pub code_number: u32,
    activity: OnceBox<Activity>,
}

/// What a body needs once it is used, which most never are.
#[derive(Default)]
pub struct Activity {
    /// As in the version's file, from which it borrows.
    code: Option<Code<'static>>,
    /// With its subroutines inlined, for old methods that have any.
    rewritten_code: OnceBox<Code<'static>>,
    /// Of threads that race to compile the body, the first to finish wins.
    pub baseline: OnceBox<Baseline>,
    /// The address of the code in which deoptimized frames go on.
    pub resumable: OnceNonZeroUsize,
    /// In debuggable code: the id of the bytes that mark where it calls the runtime.
    pub marks: OnceNonZeroUsize,
    /// A bit for each bytecode index, made on the first exception.
    exceptions: OnceLock<Box<[AtomicU8]>>,
    /// The sums of the budgets that the cell has been given, for calls and for turns of loops.
    pub granted_calls: AtomicI64,
    pub granted_turns: AtomicI64,
    /// What the optimizing tier remembers, once the body has been hot.
    pub history: OnceBox<Box<dyn Any + Send + Sync>>,
}

/// A body's baseline compilation.
pub struct Baseline {
    /// The address of the code.
    pub entry: usize,
    /// Bytecode indices, ascending, with the profile records that the code counts in. Those lie in the version's arena.
    pub(crate) records: Box<[(u32, LowId)]>,
}

impl Baseline {
    /// # Safety
    /// Each record must be what the baseline compiler has asked for at that index of the body that this is for, and
    /// last as long as the body.
    pub unsafe fn new(entry: usize, records: Box<[(u32, LowId)]>) -> Self {
        Self { entry, records }
    }

    pub fn record_at(&self, bci: u32) -> Option<LowId> {
        self.records.binary_search_by_key(&bci, |record| record.0).ok().map(|index| self.records[index].1)
    }
}

impl MethodBody {
    /// # Safety
    /// The body must go into the arena that holds all of these.
    pub(crate) unsafe fn new(
        cell: &MethodCell,
        version: &ClassVersion,
        info: &MethodInfo,
        has_code: bool,
        code_number: u32,
    ) -> Self {
        // SAFETY: the caller's promise, and `info` below gives the true lifetime back.
        unsafe {
            Self {
                cell: Link::new(cell),
                version: Link::new(version),
                info: Link::new(&*std::ptr::from_ref(info).cast()),
                has_code,
                code_number,
                activity: OnceBox::new(),
            }
        }
    }

    #[inline]
    pub fn method(&self) -> &Method {
        Method::of_cell(&self.cell)
    }

    #[inline]
    pub fn cell(&self) -> &MethodCell {
        &self.cell
    }

    #[inline]
    pub fn class(&self) -> &Class {
        self.version.class()
    }

    /// Has the constant pool that the bytecode refers to.
    #[inline]
    pub fn version(&self) -> &ClassVersion {
        &self.version
    }

    #[inline]
    pub fn info(&self) -> &MethodInfo<'_> {
        &self.info
    }

    pub fn details(&self) -> classfile::MethodDetails<'_> {
        self.version.file().details(self.info())
    }

    /// Whether only frames that began earlier still run it.
    #[inline]
    pub fn is_obsolete(&self) -> bool {
        self.method().was_redefined() && !self.version.is_latest()
    }

    #[inline]
    pub fn has_code(&self) -> bool {
        self.has_code
    }

    /// The bytecode to run, free of `jsr` and `ret` once the class is linked. `None` for native and abstract methods.
    #[inline]
    pub fn code(&self) -> Option<&Code<'_>> {
        let activity = self.has_code.then(|| self.activity())?;
        activity.rewritten_code.get().or(activity.code.as_ref())
    }

    #[inline]
    pub fn activity(&self) -> &Activity {
        self.activity.get_or_init(|| {
            let read = || self.adopt(self.version.file().code(self.info()).expect("a method with code"));
            Box::new(Activity { code: self.has_code.then(read), ..Activity::default() })
        })
    }

    /// For those who ask about every method, and would otherwise give each an activity.
    #[inline]
    pub fn activity_if_used(&self) -> Option<&Activity> {
        self.activity.get()
    }

    #[inline]
    pub fn baseline(&self) -> Option<&Baseline> {
        self.activity_if_used()?.baseline.get()
    }

    fn adopt<'a>(&'a self, mut code: Code<'a>) -> Code<'static> {
        code.debugged_parameters =
            crate::is_debuggable().then(|| self.method().parameter_locals().map(|(kind, _)| kind).collect());
        // SAFETY: the code borrows from the version's file, and comes out borrowed from this body.
        unsafe { std::mem::transmute::<Code<'a>, Code<'static>>(code) }
    }

    /// The body must have been verified, or be trusted.
    pub fn inline_subroutines(&self) -> Result<(), ClassFileError> {
        if let Some(code) = classfile::inline_subroutines(self.version.file(), self.info())? {
            self.activity().rewritten_code.get_or_init(|| Box::new(self.adopt(code)));
        }
        Ok(())
    }

    /// Inlining subroutines moves instructions. Any copy of one has its line.
    pub fn bci_of_original(&self, original: u32) -> u32 {
        let find = |code: &Code| (0..code.bytecode.len() as u32).find(|&bci| code.original_bci(bci) == original);
        self.activity_if_used().and_then(|activity| find(activity.rewritten_code.get()?)).unwrap_or(original)
    }

    pub fn instruction(&self, bci: u32) -> Option<Insn<'_>> {
        Some(bytecode::decode(&self.code()?.bytecode, bci).0)
    }

    /// Records that an exception came out of the instruction at `bci`, or arrived at the handler there.
    pub fn note_exception(&self, bci: u32) {
        if let Some(code) = self.code()
            && !self.exception_seen(bci)
        {
            let new_bits = || (0..code.bytecode.len().div_ceil(8)).map(|_| AtomicU8::new(0)).collect();
            self.activity().exceptions.get_or_init(new_bits)[bci as usize / 8].fetch_or(1 << (bci % 8), Relaxed);
        }
    }

    pub fn exception_seen(&self, bci: u32) -> bool {
        let byte = self.activity_if_used().and_then(|activity| activity.exceptions.get()?.get(bci as usize / 8));
        byte.is_some_and(|byte| byte.load(Relaxed) & (1 << (bci % 8)) != 0)
    }
}

impl fmt::Display for MethodBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method().fmt(f)
    }
}

compared_by_address!(MethodBody);
