//! A piece of optimized code, and its life: published, then retired so that nothing enters it, then dead and freed.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use codegen::backend::CompiledCode;
use parking_lot::Mutex;

use super::compiler::Task;
use super::counts::{self, Counts};
use super::history::History;
use super::{explain, invalidation, log, unloading};
use crate::exec::{self, CodeBlob, CodeSpaceFull, Frame, Tier};
use crate::gc::{Root, WeakRoot};
use crate::metadata::Arena;
use crate::{Class, Handle, JResult, Thread, loaded_class};

/// Leaving the code for a rare case this often within `BURST_TIME` shows that the case is not rare.
const BURST_SIZE: u32 = 100;
const BURST_TIME: Duration = Duration::from_millis(20);

pub(super) struct Optimized {
    pub task: Task,
    /// Counts compilations, for `-XX:+PrintCompilation`.
    pub number: u32,
    has_scoped_access: bool,
    arena: &'static Arena,
    blob: OnceLock<&'static CodeBlob>,
    /// The cells of its object constants.
    pub roots: Mutex<Vec<Root>>,
    /// The keys that it has built in. Objects that only its frames describe are masked with these.
    pub mask_keys: Mutex<Vec<(&'static Class, u128)>>,
    /// No frame will run another instruction of it.
    is_dead: AtomicBool,
    /// An object that each suspended continuation with a frame of this code refers to.
    token: OnceLock<WeakRoot>,
    burst: Mutex<(Instant, u32)>,
}

impl Optimized {
    /// Puts the code into the code space. Nothing leads to it yet.
    pub fn place(
        task: Task,
        number: u32,
        compiled: CompiledCode,
        roots: Vec<Root>,
        needs: Box<[&'static Class]>,
        has_scoped_access: bool,
    ) -> Result<&'static Self, CodeSpaceFull> {
        let (arena, roots, burst) = (Arena::new(true), Mutex::new(roots), Mutex::new((Instant::now(), 0)));
        let code = arena.keep(Box::new(Self {
            task,
            number,
            has_scoped_access,
            arena,
            blob: OnceLock::new(),
            roots,
            mask_keys: Mutex::default(),
            is_dead: false.into(),
            token: OnceLock::new(),
            burst,
        }));
        let id = std::ptr::from_ref(code).expose_provenance();
        let placed = arena
            .place(AtomicUsize::new(0), 0)
            .or(Err(CodeSpaceFull))
            .and_then(|keeper| Ok((keeper, exec::install_optimized(arena, task.method, compiled, id, needs)?)));
        // SAFETY: nothing knows of the code yet.
        let (keeper, blob) = placed.inspect_err(|_| unsafe { Self::free(code) })?;
        code.blob.get_or_init(|| blob);
        unloading::watch(code, keeper);
        Ok(code)
    }

    #[inline]
    pub fn of(frame: &Frame) -> Option<&'static Self> {
        Self::in_blob(frame.code)
    }

    #[inline]
    fn in_blob(blob: &CodeBlob) -> Option<&'static Self> {
        let Tier::Optimized { id, .. } = blob.tier else { return None };
        // SAFETY: `place` made the id from a `Self`, which is not freed while it has a frame.
        Some(unsafe { &*(id as *const Self) })
    }

    pub fn blob(&self) -> &'static CodeBlob {
        self.blob.get().expect("placed code")
    }

    pub fn publish(&'static self) {
        let method = self.task.method;
        let mut tiering = History::of(method).tiering.lock();
        tiering.installed.push(self);
        match self.task.entry {
            None if self.task.lending.is_some() => {
                method.cell.lending_entry.store(self.blob().start, Release);
                method.cell.lending_key.store(self.task.lending.unwrap_or(0), Release);
            }
            None => method.cell.entry.store(self.blob().start, Release),
            Some(_) => {
                tiering.stretch = Counts::of(method);
                counts::grant_turns(method, 0);
            }
        }
    }

    /// Sends later calls back to baseline code, to be profiled again. Frames that are in the code stay there.
    /// Returns false if that had happened already.
    pub fn retire(&'static self, reason: fmt::Arguments) -> bool {
        let method = self.task.method;
        let mut tiering = History::of(method).tiering.lock();
        let Some(index) = tiering.installed.iter().position(|&code| std::ptr::eq(code, self)) else { return false };
        tiering.installed.swap_remove(index);
        let mut ordinary = None;
        if self.task.lending.is_some() {
            method.cell.lending_key.store(0, Release);
            (tiering.is_lending_claimed, ordinary) = (false, tiering.code_for(None));
        } else if self.task.entry.is_none() {
            method.cell.entry.store(exec::baseline_entry(method), Release);
        }
        let counts = Counts::of(method);
        (tiering.discards, tiering.heat_at_discard, tiering.stretch) = (tiering.discards + 1, counts.heat(), counts);
        drop(tiering);
        invalidation::sweep_later(self);
        log::retired(self, reason);
        explain::retired(self, reason);
        // Only baseline code can add to the profile, and the next variant follows the next ordinary code.
        ordinary.inspect(|code| _ = code.retire(reason));
        true
    }

    /// Notes that a frame left the code for a rare case, and tells whether such cases now come in a burst.
    pub fn note_rare_case(&self) -> bool {
        let (start, count) = &mut *self.burst.lock();
        if start.elapsed() > BURST_TIME {
            (*start, *count) = (Instant::now(), 0);
        }
        *count += 1;
        *count >= BURST_SIZE
    }

    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Acquire)
    }

    pub fn mark_dead(&self) {
        self.is_dead.store(true, Release);
    }

    pub fn may_have_suspended_frames(&self) -> bool {
        self.token.get().is_some_and(|token| token.peek() != 0)
    }

    #[cold]
    fn new_token(&self, t: &mut Thread) -> JResult<Handle> {
        let fresh = t.allocate_instance(loaded_class!("java/lang/Object"))?;
        let _one_at_a_time = self.roots.lock();
        let root = self.token.get_or_init(|| WeakRoot::new(t, None));
        Ok(root.get(t).unwrap_or_else(|| {
            root.set(t, Some(fresh));
            fresh
        }))
    }

    /// # Safety
    /// The code must have no frame and no way to get one, and no table may name it.
    pub unsafe fn free(code: *const Self) {
        // SAFETY: the caller's promise.
        unsafe {
            std::mem::take(&mut *(*code).roots.lock()).into_iter().for_each(Root::release);
            (*code).token.get().copied().into_iter().for_each(WeakRoot::release);
            Arena::free((*code).arena);
        }
    }
}

/// The object that keeps the code of an optimized frame from being freed while the frame is in the heap.
#[inline]
pub fn code_token(t: &mut Thread, frame: &Frame) -> JResult<Option<Handle>> {
    let Some(code) = Optimized::of(frame) else { return Ok(None) };
    code.token.get().and_then(|token| token.get(t)).map_or_else(|| code.new_token(t), Ok).map(Some)
}

/// Whether a suspended frame that returns to `pc` must be deoptimized.
#[inline]
pub fn is_dead_code(pc: usize) -> bool {
    exec::code_at(pc).and_then(Optimized::in_blob).is_some_and(Optimized::is_dead)
}

/// Whether the frame may be relying on an earlier check that an arena is open.
pub fn has_scoped_access(frame: &Frame) -> bool {
    Optimized::of(frame).is_some_and(|code| code.has_scoped_access)
}
