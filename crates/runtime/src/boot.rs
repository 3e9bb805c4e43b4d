//! Starts the VM and the JDK's class library, and shuts them down.

use crate::events::Phase;
use model::profile::Profile;

use std::path::Path;
use std::time::Instant;

use classfile::Name;
use codegen::abi::RuntimeFunctions;
use model::{Class, Loader, field_offset};
use options::Options;
use os::console::{Route, Stream};
use os::{console, descriptors};

use crate::native::Natives;
use crate::object::handle::Mirrored;
use crate::tier::OptimizingTier;
use crate::{
    Handle, JResult, Thread, Vm, baseline, classes, code, entries, exit, faults, foreign, jdk, known_method, lifecycle,
    native, post, sync, thread, throwables, tier, values, vm,
};

/// Sets up the process and reserves the VM's memory. No class is loaded yet, so listeners can still hear of all.
pub fn create_vm(options: Options, java_home: &Path) -> Result<(), String> {
    crate::thread::set_safepoint_observer(|times| crate::post!(SafepointEnded(times)));
    let started = Instant::now();
    let jdk = jdk::open(java_home)?;
    // This comes before any file is opened for good.
    descriptors::occupy_closed_streams();
    if options.max_fd_limit {
        descriptors::raise_limit();
    }
    jdk.mark_in_use();
    let vm = Vm::create(options, jdk, started)?;
    console::set_route(console_route(&vm.options));
    os::spin::set_processor_count(vm.processors);
    if vm.processors > 1 {
        os::page_supply::start();
    }
    model::space::reserve(code::SIZE)?;
    let compile = baseline::compile_on_first_call as *const () as usize;
    code::initialize(&RuntimeFunctions { entry: entries::address_of_entry, leaf: entries::address_of_leaf, compile })?;
    model::configure(model::Settings {
        options: &vm.options,
        jdk: vm.jdk.version,
        references: vm.geometry.references,
        features: vm.cpu,
        first_entry: code::stubs().compile as usize,
    });
    faults::install_handlers();
    foreign::initialize();
    sync::initialize();
    classes::initialize()?;
    if vm.has_value_classes() {
        kernels::set_flat_copy(values::quick::copy);
        crate::gc::add_participant(&values::regions::Freeing);
    }
    if vm.options.always_pre_touch { vm.heap.pre_touch() } else { Ok(()) }
}

fn console_route(options: &Options) -> Route {
    match (options.display_vm_output, options.display_vm_output_to_stderr, options.display_vm_output_to_stdout) {
        (false, _, _) => Route::Nowhere,
        (_, true, _) => Route::Only(Stream::Error),
        (_, _, true) => Route::Only(Stream::Output),
        _ => Route::AsWritten,
    }
}

/// Starts the class library with the calling thread as its main thread, which is inside the VM afterwards.
/// If that fails, the process ends with a message.
pub fn start<'s>(natives: Natives, optimizing_tier: &'static dyn OptimizingTier) -> &'s mut Thread<'s> {
    native::install(natives);
    tier::install(optimizing_tier);
    let t = thread::attach();
    post!(t, StartupStep("Create the VM"));
    if let Err(thrown) = t.scope(|t| start_library(t)) {
        let exception = t.catch(thrown);
        exit_for_exception(t, exception);
    }
    t
}

fn initialize(t: &mut Thread, name: &str) -> JResult<&'static Class> {
    let class = t.resolve_class(Loader::boot(), Name::new(name))?;
    t.initialize(class).map(|()| class)
}

fn start_library(t: &mut Thread) -> JResult<()> {
    classes::load_core_classes(t)?;
    post!(t, FirstClassesLoaded);
    set_unsafe_constants(t)?;
    for name in ["java/lang/String", "java/lang/System", "java/lang/Class"] {
        initialize(t, name)?;
    }
    lifecycle::create_main_thread(t)?;
    // The VM makes instances of `Module` and `Method`, and the library expects `Finalizer` before its first phase.
    for name in ["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"] {
        initialize(t, name)?;
    }
    throwables::prepare(t)?;
    post!(t, StartupStep("Initialize the core classes"));

    let phase = known_method!(t, "java/lang/System", "initPhase1", "()V")?;
    t.call::<()>(phase, &[])?;
    vm().set_library_ready();
    post!(t, StartupStep("Initialize properties and streams"));
    post!(t, PhaseReached(Phase::Core));

    // Reflection waits for the last of these to say that method handles work. Two threads could deadlock in the others.
    for name in ["MethodHandle", "ResolvedMethodName", "MemberName", "MethodHandleNatives"] {
        initialize(t, &format!("java/lang/invoke/{name}"))?;
    }
    post!(t, StartupStep("Initialize method handles"));

    let phase = known_method!(t, "java/lang/System", "initPhase2", "(ZZ)I")?;
    if t.call::<i32>(phase, &[false.into(), false.into()])? != 0 {
        // The library has said why.
        exit::with_code(1);
    }
    // Another thread may have been defining a class while java.base got its module.
    crate::give_early_classes_a_module(t);
    post!(t, StartupStep("Initialize the module system"));
    post!(t, PhaseReached(Phase::Modules));

    let phase = known_method!(t, "java/lang/System", "initPhase3", "()V")?;
    t.call::<()>(phase, &[])?;
    post!(t, StartupStep("Initialize the system class loader"));
    forget_own_streams(t);
    post!(t, PhaseReached(Phase::Live));
    Ok(())
}

/// The module system is set up with streams. Their classes would keep places in the profiles that all streams share, and
/// the program's pipelines would be compiled with ways that nothing takes.
fn forget_own_streams(t: &Thread) {
    /// A higher count comes from an earlier run of the program.
    const MOST_USES: u32 = 1000;
    let is_part_of_stream = |class: &Class| {
        class.name().0.starts_with(b"java/util/stream/") || class.name().0.windows(8).any(|part| part == b"$$Lambda")
    };
    let shared = code::baseline_bodies(t).filter(|body| body.class().name().0.starts_with(b"java/util/"));
    shared
        .filter_map(Profile::of)
        .for_each(|profile| profile.forget(|class, count| count < MOST_USES && is_part_of_stream(class)));
}

/// The class's initializer writes zeros, which the VM replaces before any other class reads them.
fn set_unsafe_constants(t: &mut Thread) -> JResult<()> {
    let class = initialize(t, "jdk/internal/misc/UnsafeConstants")?;
    let page_size = os::process::page_size() as i32;
    let constants = [
        ("ADDRESS_SIZE0", size_of::<usize>() as i32),
        ("PAGE_SIZE", page_size),
        ("BIG_ENDIAN", cfg!(target_endian = "big").into()),
        ("UNALIGNED_ACCESS", 1),
        ("HASH_CODE_MASK", i32::MAX),
    ];
    for (field, value) in constants.into_iter().filter_map(|(name, value)| Some((class.field_named(name)?, value))) {
        t.store_field(field, class.mirror(), value.into())?;
    }
    Ok(())
}

fn exit_for_exception(t: &mut Thread, exception: Handle) -> ! {
    println!("{}", exit::FAILED_START);
    if vm().is_library_ready() {
        throwables::print_stack_trace(t, exception);
    } else {
        let cause = |link: &Handle| {
            t.get_ref(*link, field_offset!("java/lang/Throwable", "cause")).filter(|cause| !cause.is_same(*link))
        };
        for link in std::iter::successors(Some(exception), cause).take(8) {
            println!("{}: {}", link.class(), t.detail_message(link).unwrap_or_default());
        }
    }
    exit::give_up()
}

/// Waits for the program's threads to end, runs its shutdown hooks, and stops its daemons.
pub fn shut_down(t: &mut Thread) {
    lifecycle::wait_for_non_daemon_threads(t);
    // Every hook registers with this class, so there is none if it was never loaded.
    if Loader::boot().find_loaded(Name::new("java/lang/Shutdown")).is_some() {
        t.take_exception();
        let ran =
            known_method!(t, "java/lang/Shutdown", "shutdown", "()V").and_then(|shutdown| t.call::<()>(shutdown, &[]));
        if let Err(thrown) = ran {
            t.catch(thrown);
        }
    }
    exit::end_program(t);
    lifecycle::end_java_thread(t);
    exit::end_vm(t);
}
