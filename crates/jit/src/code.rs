//! A piece of optimized code. It is published, then retired so that nothing enters it, then dead, and then freed.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use codegen::backend::CompiledCode;
use layout::ObjectWord;
use model::{Arena, Class, Link, NoUnloading};
use parking_lot::Mutex;
use runtime::Root;
use runtime::code::{CodeBlob, CodeSpaceFull, OptimizedCode, Sources};

use crate::JIT;
use crate::task::Task;

/// Leaving the code for a rare case this often within `BURST_TIME` shows that the case is not rare.
const BURST_SIZE: u32 = 100;

const BURST_TIME: Duration = Duration::from_millis(20);

pub(crate) struct Optimized {
    pub task: Task,
    /// Counts compilations, for `-XX:+PrintCompilation`.
    pub number: u32,
    arena: Link<Arena>,
    blob: OnceLock<Link<CodeBlob>>,
    /// The cells of its object constants.
    pub roots: Mutex<Vec<Root>>,
    /// If it needs unloadable classes, the roots count only while the object in this word is alive.
    pub root_owner: ObjectWord,
    /// The keys that it has built in. Objects that only its frames describe are masked with these.
    pub mask_keys: Mutex<Vec<(Link<Class>, u128)>>,
    burst: Mutex<(Instant, u32)>,
}

impl Optimized {
    /// Puts the code into the code space. Nothing leads to it yet.
    ///
    /// # Safety
    /// Before the next safepoint the code must be watched for unloading, and be published or retired.
    pub unsafe fn place<'t>(
        task: Task,
        compiled: CompiledCode,
        roots: Vec<Root>,
        sources: Sources,
        _: NoUnloading<'t>,
    ) -> Result<&'t Self, CodeSpaceFull> {
        let arena = Arena::new(true);
        let code = arena.keep(Box::new(Self {
            task,
            number: JIT.compilations.fetch_add(1, Relaxed) + 1,
            // SAFETY: the code lies in the arena.
            arena: unsafe { Link::new(arena) },
            blob: OnceLock::new(),
            roots: Mutex::new(roots),
            root_owner: ObjectWord::null(),
            mask_keys: Mutex::default(),
            burst: Mutex::new((Instant::now(), 0)),
        }));
        let id = std::ptr::from_ref(code).expose_provenance();
        // SAFETY: watched code is freed with the first class that it needs. If this fails, nothing knows of the code.
        unsafe {
            let blob = runtime::code::install_optimized(arena, compiled, id, sources)
                .inspect_err(|_| Self::free(code.link()))?;
            code.blob.get_or_init(|| Link::new(blob));
        }
        Ok(code)
    }

    #[inline]
    pub fn in_blob(blob: &CodeBlob) -> Option<&Self> {
        // SAFETY: `place` made the id from a `Self`, which is freed with the blob.
        blob.as_optimized().map(|code| unsafe { &*(code.id as *const Self) })
    }

    /// For the tier's own tables, from all of which sweeping takes the code before it frees it.
    pub fn link(&self) -> Link<Self> {
        // SAFETY: as that says.
        unsafe { Link::new(self) }
    }

    pub fn blob(&self) -> &CodeBlob {
        self.blob.get().expect("placed code")
    }

    /// What the runtime knows of it.
    pub fn state(&self) -> &OptimizedCode {
        self.blob().as_optimized().expect("optimized code")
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

    /// # Safety
    /// The code must have no frame and no way to get one, and no table may name it.
    pub unsafe fn free(code: Link<Self>) {
        std::mem::take(&mut *code.roots.lock()).into_iter().for_each(Root::release);
        let arena = std::ptr::from_ref(&*code.arena);
        // SAFETY: the caller's promise.
        unsafe { Arena::free(arena) };
    }
}
