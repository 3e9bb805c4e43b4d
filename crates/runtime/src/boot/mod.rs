//! Starts the VM and the JDK's class library, and shuts them down.

mod properties;
mod report;
mod shutdown;
pub mod signals;

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use classfile::Name;

pub use properties::system_properties;
pub use report::{current_thread_name, exit_during_start, print_stack_trace, report_out_of_memory};
pub use shutdown::{at_exit, exit, halt, set_exit_hook, shut_down};

use crate::gc::Root;
use crate::native::Natives;
use crate::options::Options;
use crate::{
    Class, Handle, JResult, Loader, Thread, boot_path, jdk, known_method, loader, modules, threads, throw, vm,
};

static STARTED: OnceLock<Instant> = OnceLock::new();
static LIBRARY_IS_READY: AtomicBool = AtomicBool::new(false);
/// The system thread group, and the main one.
static GROUPS: OnceLock<[Root; 2]> = OnceLock::new();

/// The time since the VM began to start.
pub fn uptime() -> Duration {
    STARTED.get_or_init(Instant::now).elapsed()
}

/// Whether the first phase of start-up is over, so that most of java.base works.
pub fn library_is_ready() -> bool {
    LIBRARY_IS_READY.load(Relaxed)
}

pub fn system_thread_group(t: &Thread) -> Handle {
    GROUPS.get().and_then(|[system, _]| system.get(t)).expect("start-up makes the groups")
}

pub fn main_thread_group(t: &Thread) -> Handle {
    GROUPS.get().and_then(|[_, main]| main.get(t)).expect("start-up makes the groups")
}

/// Starts the VM with the calling thread as its main thread, which is inside the VM afterwards.
/// If that fails, the process ends with a message.
pub fn start(options: Options, java_home: &Path, natives: Natives) -> &'static mut Thread {
    uptime();
    let created = jdk::select(java_home).and_then(|jdk| {
        crate::process::prepare(&options)?;
        jdk.mark_in_use();
        boot_path::open(&options)?;
        crate::jit::explain::start(&options)?;
        let vm = crate::create_vm(options, jdk.version as u16)?;
        if vm.options.always_pre_touch { vm.heap.pre_touch() } else { Ok(()) }
    });
    if let Err(cause) = created {
        exit_during_start(&cause);
    }
    natives.install();
    signals::install();
    let t = threads::attach();
    log_step("Create the VM");
    if let Err(thrown) = t.scope(start_library) {
        let exception = t.catch(thrown);
        report::exit_for_exception(t, exception);
    }
    t
}

fn log_step(step: &str) {
    if vm().options.log_startup_time {
        let classes = Loader::boot().defined_classes().len();
        println!("[{:.4}s][info][startuptime] {step} ({classes} classes so far)", uptime().as_secs_f64());
    }
}

fn initialize(t: &mut Thread, name: &str) -> JResult<&'static Class> {
    let class = Loader::boot().resolve(t, Name::new(name))?;
    class.initialize(t).map(|()| class)
}

fn start_library(t: &mut Thread) -> JResult<()> {
    loader::load_core_classes(t)?;
    set_unsafe_constants(t)?;
    for name in ["java/lang/String", "java/lang/System", "java/lang/Class"] {
        initialize(t, name)?;
    }
    create_main_thread(t)?;
    // The VM makes instances of `Module` and `Method`, and the library expects `Finalizer` before its first phase.
    for name in ["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"] {
        initialize(t, name)?;
    }
    throw::prepare(t)?;
    log_step("Initialize the core classes");

    let phase = known_method!(t, "java/lang/System", "initPhase1", "()V")?;
    t.call::<()>(phase, &[])?;
    LIBRARY_IS_READY.store(true, Relaxed);
    log_step("Initialize properties and streams");

    // Reflection waits for the last of these to say that method handles work. Two threads could deadlock in the others.
    for name in ["MethodHandle", "ResolvedMethodName", "MemberName", "MethodHandleNatives"] {
        initialize(t, &format!("java/lang/invoke/{name}"))?;
    }
    log_step("Initialize method handles");

    let phase = known_method!(t, "java/lang/System", "initPhase2", "(ZZ)I")?;
    if t.call::<i32>(phase, &[false.into(), false.into()])? != 0 {
        // The library has said why.
        exit(1);
    }
    // Another thread may have been defining a class while java.base got its module.
    modules::give_early_classes_a_module(t);
    log_step("Initialize the module system");

    let phase = known_method!(t, "java/lang/System", "initPhase3", "()V")?;
    t.call::<()>(phase, &[])?;
    log_step("Initialize the system class loader");
    Ok(())
}

/// The class's initializer writes zeros, which the VM replaces before any other class reads them.
fn set_unsafe_constants(t: &mut Thread) -> JResult<()> {
    let class = initialize(t, "jdk/internal/misc/UnsafeConstants")?;
    // SAFETY: `sysconf` has no preconditions.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as i32;
    let constants = [
        ("ADDRESS_SIZE0", size_of::<usize>() as i32),
        ("PAGE_SIZE", page_size),
        ("BIG_ENDIAN", cfg!(target_endian = "big").into()),
        ("UNALIGNED_ACCESS", 1),
        ("HASH_CODE_MASK", i32::MAX),
    ];
    for (field, value) in constants.into_iter().filter_map(|(name, value)| Some((class.field_named(name)?, value))) {
        field.store(t, class.mirror(), value.into())?;
    }
    Ok(())
}

fn create_main_thread(t: &mut Thread) -> JResult<()> {
    let system_group = known_method!(t, "java/lang/ThreadGroup", "<init>", "()V")?;
    let child_group =
        known_method!(t, "java/lang/ThreadGroup", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")?;
    let name = t.new_string("main")?;
    let system = t.construct(system_group, &[])?;
    let main = t.construct(child_group, &[system.into(), name.into()])?;
    GROUPS.get_or_init(|| [system, main].map(|group| Root::new(t, Some(group))));
    threads::create_java_thread(t, main, Some(name), false).map(drop)
}
