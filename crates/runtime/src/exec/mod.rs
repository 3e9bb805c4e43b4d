//! Runs Java code: the code space, the baseline tier, the runtime's side of generated code, and stack frames.

mod baseline;
mod call;
mod chunk;
mod class_wait;
mod code;
pub mod continuation;
mod entries;
mod environment;
mod exhaustion;
mod fast_paths;
mod faults;
mod frame;
mod frozen;
mod held_locks;
mod linkage;
mod monitor_list;
mod monitors;
mod profile;
mod quick_natives;
mod resume;
mod roots;
mod unwind;

use std::sync::OnceLock;

use codegen::abi::{Resume, RuntimeFunctions, Stubs};
use codegen::baseline::Settings;
use codegen::target::CpuFeatures;
use once_cell::race::OnceRef;

pub use baseline::{BaselineCode, baseline_code, baseline_entry};
pub use call::call_java;
pub use code::{CodeBlob, CodeSpaceFull, Tier, code_at, install_optimized, install_stub, used_code_bytes};
pub(crate) use code::{SIZE as CODE_SPACE_BYTES, all_code, install_stub_in, release_free_code_pages};
pub(crate) use exhaustion::prepare_to_resume;
pub use faults::{call_abort_hook, handle_fault, set_abort_hook};
pub use frame::{Frame, JavaFrame, frames, java_frames, runs_of_frames, visit_java_frames};
pub use frozen::FrozenStack;
pub use monitor_list::locked_objects;
pub(crate) use profile::drop_unloaded_from_profiles;
pub use profile::{ClassProfile, Profile, exception_seen, note_exception, profile};
pub use resume::{FrameImage, Jump, Start, enter_replacing, rebuild_frames};
pub use roots::visit_frame_roots;

use crate::vm;

#[derive(Default)]
pub struct MethodState {
    baseline: OnceRef<'static, CodeBlob>,
    resumable: OnceRef<'static, CodeBlob>,
    /// A bit for each bytecode index, made on the first exception.
    exceptions: OnceLock<Box<[std::sync::atomic::AtomicU8]>>,
}

#[derive(Default)]
pub struct ThreadState {
    /// What a [`Jump`] stands for.
    resume: Resume,
    new_frames: Vec<u64>,
    /// Set by a native of the VM that does not return to its caller.
    native_jump: Option<Jump>,
    continuation: continuation::ThreadState,
    /// The anchor before each call from Rust to Java that has not returned, oldest first.
    outer_anchors: Vec<usize>,
}

struct Generated {
    settings: Settings<codegen::Host>,
    stubs: Stubs,
}

static GENERATED: OnceLock<Generated> = OnceLock::new();

/// Reserves the code space and generates the stubs.
pub fn initialize() -> Result<(), String> {
    let (vm, options) = (vm(), &vm().options);
    let mut features = CpuFeatures::detect().limit_avx(options.flags.use_avx.unwrap_or(u32::MAX));
    if let Some(feature) = features.missing() {
        return Err(format!("this CPU lacks {feature}"));
    }
    if let Some(bytes) = options.flags.max_vector_size {
        features = features.limit_vector_bytes(bytes);
    }
    let settings = Settings {
        features,
        geometry: vm.geometry,
        profiling: !options.baseline_only(),
        values: vm.has_value_classes(),
    };
    let base = code::reserve()?;
    let functions = RuntimeFunctions {
        entry: entries::address_of_entry,
        leaf: entries::address_of_leaf,
        compile: baseline::compile_on_first_call as *const () as usize,
    };
    let (code, stubs) = codegen::target::generate_stubs(base, &settings, &functions);
    let placed = install_stub("runtime stubs", &code).map_err(|full| full.to_string())?;
    assert_eq!(placed, base as usize, "the stubs come first");
    GENERATED.get_or_init(|| Generated { settings, stubs });
    faults::install_handlers();
    Ok(())
}

#[inline]
fn generated() -> &'static Generated {
    GENERATED.get().expect("the stubs have been generated")
}

#[inline]
pub fn stubs() -> &'static Stubs {
    &generated().stubs
}

/// What generated code may use of this CPU, within the user's limits.
pub fn cpu_features() -> CpuFeatures {
    generated().settings.features
}

/// The first entry of a method cell.
#[inline]
pub fn compile_stub() -> usize {
    stubs().compile as usize
}
