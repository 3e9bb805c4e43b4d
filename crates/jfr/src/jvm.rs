//! The natives of `jdk.jfr.internal.JVM`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Name;
use model::{Class, Loader};
use os::statistics::Memory;
use parking_lot::Mutex;
use runtime::events::{self, EventKind};
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, java_thread, known_method, vm};

use crate::method_pattern::MethodPattern;
use crate::recorder_thread::{self, JVM};
use crate::stack_trace::{self, Filter};
use crate::throttle::Rate;
use crate::types::Type;
use crate::value::Value;
use crate::{
    class_ids, clock, event_classes, event_writer, limits, log, method_tracing, periodic, recorder, sources, store,
};

pub static NATIVES: ClassNatives = class_natives!(JVM, {
    "registerNatives" => ignore,
    "isAvailable" => |_: &mut Thread| true,
    "isProduct" => |_: &mut Thread| true,
    "createJFR" => create,
    "destroyJFR" => |_: &mut Thread| IS_CREATED.load(Relaxed),
    "abort" => |t: &mut Thread, message: Handle| log::error(&t.read_string(message)),
    "uncaughtException" => report_uncaught,
    "subscribeLogLevel" => log::subscribe,
    "log" => log::write,
    "logEvent" => log::write_event,

    "counterTime" => |_: &mut Thread| clock::now(),
    "nanosNow" => |_: &mut Thread| os::clock::wall_nanos(),
    "getTicksFrequency" => |_: &mut Thread| clock::TICKS_PER_SECOND,
    "getTimeConversionFactor" => |_: &mut Thread| 1.0,
    "getPid" => process_id,
    "isContainerized" => |_: &mut Thread| vm().resources.is_containerized(),
    "hostTotalMemory" => |_: &mut Thread| Memory::physical().map_or(-1, |memory| memory.total as i64),
    "hostMemoryUsage" => |_: &mut Thread| Memory::physical().map_or(-1, |it| (it.total - it.available) as i64),
    "hostTotalSwapMemory" => |_: &mut Thread| Memory::swap().map_or(-1, |swap| swap.total as i64),

    "beginRecording" => |t: &mut Thread| recorder::lock(t).begin(t),
    "endRecording" => |t: &mut Thread| recorder::lock(t).end(t),
    "isRecording" => |_: &mut Thread| store::lock().is_recording,
    "setOutput" => set_output,
    "flush()V" => |t: &mut Thread| recorder::lock(t).flush(t),
    "markChunkFinal" => |t: &mut Thread| recorder::lock(t).mark_final(),
    "shouldRotateDisk" => |_: &mut Thread| recorder::wants_new_chunk(),
    "getChunkStartNanos" => |t: &mut Thread| recorder::lock(t).start_nanos(),
    "storeMetadataDescriptor" => |t: &mut Thread, bytes: Handle| {
        recorder::lock(t).set_metadata(t.elements(bytes).to_vec());
    },

    "setFileNotification" => |_: &mut Thread, bytes: i64| limits::CHUNK.set(bytes),
    "setMemorySize" => |_: &mut Thread, bytes: i64| limits::MEMORY.set(bytes),
    "setThreadBufferSize" => |_: &mut Thread, bytes: i64| limits::THREAD_BUFFER.set(bytes),
    "setStackDepth" => |_: &mut Thread, depth: i32| stack_trace::set_max_depth(depth.max(0) as usize),
    "setDumpPath" => |t: &mut Thread, path: Option<Handle>| *DUMP_PATH.lock() = path.map(|path| t.read_string(path)),
    "getDumpPath" => dump_path,
    // The memory is not divided into buffers, and the library names each chunk's file.
    "setGlobalBufferCount" => ignore,
    "setGlobalBufferSize" => ignore,
    "setRepositoryLocation" => ignore,

    "setEnabled" => |_: &mut Thread, id: i64, is_on: bool| {
        Type::with_id(id).inspect(|of| sources::enable(of, is_on));
    },
    "setThreshold" => |_: &mut Thread, id: i64, ticks: i64| {
        Type::with_id(id).inspect(|of| of.threshold.store(ticks, Relaxed)).is_some()
    },
    "setStackTraceEnabled" => |_: &mut Thread, id: i64, is_on: bool| {
        Type::with_id(id).inspect(|of| of.wants_stack_trace.store(is_on, Relaxed));
    },
    "setThrottle" => set_throttle,
    "setMethodSamplingPeriod" => |_: &mut Thread, id: i64, milliseconds: i64| {
        Type::with_id(id).inspect(|of| sources::set_sampling_period(of, milliseconds));
    },
    "emitEvent" => |t: &mut Thread, id: i64, time: i64| Type::with_id(id).is_some_and(|of| periodic::emit(t, of, time)),
    "emitDataLoss" => |_: &mut Thread, bytes: i64| store::lock().note_loss(bytes as usize),
    "setCPURate" => |_: &mut Thread, rate: f64| warn_of_cpu_time_samples(rate != 0.0),
    "setCPUPeriod" => |_: &mut Thread, nanoseconds: i64| warn_of_cpu_time_samples(nanoseconds != 0),
    "setMethodTraceFilters" => method_tracing::set_filters,
    "drainStaleMethodTracerIds" => method_tracing::take_unloaded,
    // These are about events that Sleipnir does not record, and that the JDK's default settings enable.
    "setMiscellaneous" => ignore,
    "emitOldObjectSamples" => ignore,

    "getAllEventClasses" => event_classes::all,
    "getUnloadedEventClassCount" => |_: &mut Thread| event_classes::unloaded_count(),
    "isExcluded(Ljava/lang/Class;)Z" => |_: &mut Thread, class: &Class| !event_classes::is_extended(class),
    "isInstrumented" => |_: &mut Thread, class: &Class| event_classes::is_instrumented(class),
    "getConfiguration" => event_classes::configuration,
    "setConfiguration" => event_classes::set_configuration,
    "retransformClasses" => event_classes::instrument,
    // A class is always instrumented after it has been loaded.
    "getAllowedToDoEventRetransforms" => |_: &mut Thread| true,
    "setForceInstrumentation" => ignore,
    "getTypeId(Ljava/lang/Class;)J" => |_: &mut Thread, class: &Class| class_ids::of_class(class) as i64,
    "getTypeId(Ljava/lang/String;)J" => |t: &mut Thread, name: Handle| {
        Type::find(&t.read_string(name)).map_or(-1, |of| of.id as i64)
    },

    "getEventWriter" => event_writer::current,
    "newEventWriter" => event_writer::create,
    "flush(Ljdk/jfr/internal/event/EventWriter;II)V" => event_writer::flush,
    "commit" => event_writer::commit,
    "getClassId" => |t: &mut Thread, class: &Class| constant(t, class.into()),
    "getThreadId" => |t: &mut Thread, thread: Handle| constant(t, Value::Thread(t.raw(thread))),
    "getStackTraceId" => |t: &mut Thread, skipped: i32, filter: i64| {
        constant(t, Value::Stack(&stack_trace::filtered(t, skipped as usize, filter.try_into().ok())))
    },
    "addStringConstant" => |t: &mut Thread, id: i64, string: Handle| {
        store::lock().constants.add_string(id as u64, &t.text(string).to_utf16());
        true
    },
    "registerStackFilter" => register_stack_filter,
    "unregisterStackFilter" => |_: &mut Thread, id: i64| Filter::unregister(id as usize),
    "tryUpdateEpoch" => is_first_in_epoch,
    "exclude" => |t: &mut Thread, thread: Handle| store::lock().set_excluded(id_of(t, thread), true),
    "include" => |t: &mut Thread, thread: Handle| store::lock().set_excluded(id_of(t, thread), false),
    "isExcluded(Ljava/lang/Thread;)Z" => |t: &mut Thread, thread: Handle| store::lock().is_excluded(id_of(t, thread)),
}, quick {
    "counterTime" => quick_counter_time,
});

static IS_CREATED: AtomicBool = AtomicBool::new(false);
/// Only for `JFR.configure` to show.
static DUMP_PATH: Mutex<Option<String>> = Mutex::new(None);

/// A virtual thread could leave its carrier, and so its buffer, if it had to wait for one of these within an event.
const USED_BY_WRITERS: [&str; 3] =
    [store::STRING_POOL, "jdk/jfr/internal/Bits", "jdk/jfr/internal/consumer/StringParser$Encoding"];

fn ignore(_: &mut Thread) {}

extern "C" fn quick_counter_time() -> i64 {
    clock::now()
}

/// The library holds a lock.
fn create(t: &mut Thread) -> JResult<bool> {
    if !IS_CREATED.load(Relaxed) {
        for name in USED_BY_WRITERS {
            let class = t.resolve_class(Loader::boot(), Name::new(name))?;
            t.initialize(class)?;
        }
        recorder_thread::start(t)?;
        events::listen(&[EventKind::ThreadEnded], &event_writer::Cleaner);
        sources::start();
        IS_CREATED.store(true, Relaxed);
    }
    Ok(true)
}

fn id_of(t: &Thread, thread: Handle) -> i64 {
    java_thread::id_of(t.raw(thread))
}

fn constant(t: &Thread, value: Value) -> i64 {
    store::lock().constants.id_of(t, value) as i64
}

fn process_id<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    t.new_string(&std::process::id().to_string())
}

fn dump_path<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let path = DUMP_PATH.lock().clone();
    t.new_string(&path.unwrap_or_default())
}

fn report_uncaught(t: &mut Thread, thread: Handle, exception: Handle) {
    let (name, thrown) = (java_thread::name_of(t.raw(thread)), t.throw_object(exception));
    log::error(&format!("The thread \"{name}\" has ended with {}", log::describe(t, thrown)));
}

fn set_output(t: &mut Thread, name: Option<Handle>) -> JResult<()> {
    let path = name.map(|name| path_of(t, name)).transpose()?;
    recorder::lock(t).set_output(t, path);
    Ok(())
}

/// In the encoding that the library uses for the names of files.
fn path_of(t: &mut Thread, name: Handle) -> JResult<PathBuf> {
    let encode = known_method!(t, "sun/nio/fs/Util", "toBytes", "(Ljava/lang/String;)[B")?;
    let bytes: Option<Handle> = t.call(encode, &[name.into()])?;
    Ok(bytes.map(|bytes| OsStr::from_bytes(t.elements(bytes)).into()).unwrap_or_default())
}

/// A negative number of samples means no limit.
fn set_throttle(_: &mut Thread, id: i64, samples: i64, milliseconds: i64) -> bool {
    let rate = (samples >= 0).then(|| Rate { samples, period: milliseconds.saturating_mul(1_000_000) });
    Type::with_id(id).inspect(|of| sources::set_rate(of, rate)).is_some()
}

fn warn_of_cpu_time_samples(are_wanted: bool) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if are_wanted && !HAS_WARNED.swap(true, Relaxed) {
        log::error("Sleipnir does not record jdk.CPUTimeSample; jdk.ExecutionSample has no safepoint bias");
    }
}

fn register_stack_filter(t: &mut Thread, classes: Handle, methods: Handle) -> i64 {
    Filter((0..classes.length()).map(|index| MethodPattern::at(t, classes, methods, index)).collect()).register() as i64
}

/// The mutation of a final field is recorded once in each chunk.
fn is_first_in_epoch(t: &mut Thread, field: Handle) -> bool {
    let offset = |name| model::known::field("java/lang/reflect/Field", name).slot.offset;
    let class = t.get_ref(field, offset("clazz")).map(|mirror| class_ids::of_class(mirror.mirrored_class()));
    store::lock().mutated_fields.insert((class.unwrap_or(0), field.get(offset("slot"))))
}
