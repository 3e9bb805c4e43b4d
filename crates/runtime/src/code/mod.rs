//! Compiled code: what is known about each piece, the space that holds it, and the stubs.

use crate::Thread;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use codegen::abi::{BaselineFrame, RuntimeFunctions, Stubs};
use codegen::backend::Metadata;
use codegen::baseline::{ResumePoint, Settings, Site};
use layout::LowId;
use model::{Class, Link, Method, MethodBody};

use crate::{WeakRoot, vm};

mod space;

pub(crate) use space::{SIZE, contains, install, install_stub_in, release_free_pages, reserve};
pub use space::{all, at, extent_bytes, install_optimized, install_stub, list_stub, reserved, used_bytes};

/// One compilation of a method body. Baseline code is freed with its class, and optimized code once it is retired and
/// has no frame.
pub struct CodeBlob {
    body: Link<MethodBody>,
    /// The entry, which is the first byte.
    pub start: usize,
    pub size: u32,
    pub tier: Tier,
    needs: Box<[Link<Class>]>,
}

pub enum Tier {
    Baseline(BaselineCode),
    Optimized(OptimizedCode),
}

type ReferenceMap = OnceLock<Box<[i32]>>;

pub struct BaselineCode {
    pub frame: BaselineFrame,
    pub(crate) sites: Box<[Site]>,
    pub(crate) handlers: Box<[u32]>,

    pub(crate) resume_points: Box<[ResumePoint]>,
    pub(crate) before_lock: u32,
    /// For each site, the offsets of the slots that hold references. Most methods never need one.
    pub(crate) reference_maps: OnceLock<Box<[ReferenceMap]>>,
}

pub struct OptimizedCode {
    pub metadata: Metadata,
    /// Whatever the installer chose.
    pub id: usize,
    /// It may be relying on an earlier check that an arena is open.
    pub(crate) has_scoped_access: bool,
    /// It leaves all throwing to baseline code.
    pub reports_exceptions: bool,
    /// The bodies that the compiler read, and so may have inlined.
    bodies: Box<[Link<MethodBody>]>,
    is_dead: AtomicBool,
    /// An object that each suspended continuation with a frame of this code refers to.
    token: OnceLock<WeakRoot>,
}

/// What optimized code was made from. Its maker must keep all of it loaded until the code is installed.
pub struct Sources<'a> {
    pub body: &'a MethodBody,
    pub bodies: &'a [&'a MethodBody],
    /// Unloadable classes, which between them keep all that the code names.
    pub needs: &'a [&'a Class],
    pub has_scoped_access: bool,
    pub reports_exceptions: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct CodeSpaceFull;

impl fmt::Display for CodeSpaceFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no room is left in the {} MB for compiled code", SIZE >> 20)
    }
}

impl CodeBlob {
    #[inline]
    pub fn body(&self) -> &MethodBody {
        &self.body
    }

    #[inline]
    pub fn method(&self) -> &Method {
        self.body.method()
    }

    /// The unloadable classes that the code relies on. A frame keeps them alive.
    #[inline]
    pub fn needs(&self) -> impl Iterator<Item = &Class> {
        self.needs.iter().map(|class| &**class)
    }

    #[inline]
    pub fn as_baseline(&self) -> Option<&BaselineCode> {
        if let Tier::Baseline(code) = &self.tier { Some(code) } else { None }
    }

    #[inline]
    pub fn as_optimized(&self) -> Option<&OptimizedCode> {
        if let Tier::Optimized(code) = &self.tier { Some(code) } else { None }
    }

    pub fn tier_name(&self) -> &'static str {
        match &self.tier {
            Tier::Baseline(code) if !code.resume_points.is_empty() && !model::is_debuggable() => "resumable",
            Tier::Baseline(_) => "baseline",
            Tier::Optimized(_) => "optimized",
        }
    }
}

impl OptimizedCode {
    /// The body that was compiled for a method that the code's metadata names.
    #[inline]
    pub fn body_of(&self, method: u32) -> &MethodBody {
        // SAFETY: metadata names only methods that the code's needs keep loaded.
        let method = unsafe { Method::at(LowId(method)) };
        if !method.was_redefined() {
            return method.first_body();
        }
        self.bodies().find(|body| body.method() == method).expect("a body that was compiled")
    }

    pub fn bodies(&self) -> impl Iterator<Item = &MethodBody> {
        self.bodies.iter().map(|body| &**body)
    }

    /// No frame will run another instruction of it.
    #[inline]
    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Acquire)
    }

    pub fn mark_dead(&self) {
        self.is_dead.store(true, Release);
        DEATHS.fetch_add(1, Release);
    }

    pub(crate) fn token(&self, t: &Thread) -> &WeakRoot {
        self.token.get_or_init(|| WeakRoot::new(t, None))
    }

    pub fn may_have_suspended_frames(&self) -> bool {
        self.token.get().is_some_and(|token| !token.cell().is_null())
    }
}

impl Drop for OptimizedCode {
    fn drop(&mut self) {
        self.token.take().into_iter().for_each(WeakRoot::release);
    }
}

static DEATHS: AtomicUsize = AtomicUsize::new(0);

/// Changes whenever optimized code is marked dead.
#[inline]
pub(crate) fn deaths() -> usize {
    DEATHS.load(Acquire)
}

pub const STUBS_NAME: &str = "runtime stubs";

struct Generated {
    settings: Settings<codegen::Host>,
    stubs: Stubs,
    addresses: Range<usize>,
}

static GENERATED: OnceLock<Generated> = OnceLock::new();

/// Reserves the code space, and generates the stubs that lead to `functions`.
pub(crate) fn initialize(functions: &RuntimeFunctions) -> Result<(), String> {
    let vm = vm();
    let profiling = !vm.options.baseline_only();
    let settings = Settings { features: vm.cpu, geometry: vm.geometry, profiling, values: vm.has_value_classes() };
    let base = reserve()?;
    let (code, stubs) = codegen::target::generate_stubs(base, &settings, functions);
    let placed = install_stub(STUBS_NAME, &code).map_err(|full| full.to_string())?;
    assert_eq!(placed, base as usize, "the stubs come first");
    GENERATED.get_or_init(|| Generated { settings, stubs, addresses: placed..placed + code.len() });
    Ok(())
}

#[inline]
fn generated() -> &'static Generated {
    GENERATED.get().expect("the stubs have been generated")
}

#[inline]
pub(crate) fn settings() -> &'static Settings<codegen::Host> {
    &generated().settings
}

#[inline]
pub fn stubs() -> &'static Stubs {
    &generated().stubs
}

pub fn stub_addresses() -> Range<usize> {
    generated().addresses.clone()
}

/// What a method's cell leads to when `body` has no optimized code.
pub fn baseline_entry(body: &MethodBody) -> usize {
    body.baseline().map_or(stubs().compile as usize, |baseline| baseline.entry)
}

/// The bodies that have baseline code, each once.
pub(crate) fn baseline_bodies<'t>(t: &'t Thread) -> impl Iterator<Item = &'t MethodBody> {
    all(t.no_unloading()).filter(|code| baseline_entry(code.body()) == code.start).map(CodeBlob::body)
}
