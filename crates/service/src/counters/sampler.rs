//! The VM's own counters, under the names that `jstat` asks for. What the VM does not measure is left out.
//!
//! A thread of their own writes them, because a store into a mapped file can wait for the disk, and a pause must not.

use std::sync::{LazyLock, Once};
use std::time::Duration;

use heap::SpaceUsage;
use model::Loader;
use parking_lot::Mutex;
use runtime::events::{self, CollectionCause, CompileTask, Event, EventKind, Listener};
use runtime::{Thread, classes, gc, lifecycle, vm};

use super::table::Variability::{Constant, Monotonic, Variable};
use super::table::{Counter, Description, Unit, Variability};
use super::{COUNTERS, files, table};
use crate::identity::{self, property};

pub(super) const TICKS_PER_SECOND: i64 = 1_000_000_000;
const INTERVAL: Duration = Duration::from_millis(100);
const NAME_BYTES: usize = 160;
const LONGEST_CONSTANT: usize = 4096;
const PROPERTIES: [&str; 9] = [
    "java.vm.specification.version",
    "java.vm.version",
    "java.vm.name",
    "java.vm.vendor",
    "java.vm.info",
    "java.home",
    "java.class.path",
    "java.library.path",
    "jdk.debug",
];

/// What only events tell.
#[derive(Clone, Default)]
struct Heard {
    has_vm_ended: bool,
    last_cause: Option<CollectionCause>,
    compilations: u64,
    compile_time: Duration,
    bailouts: u64,
    invalidations: u64,
    last_compiled: Compilation,
    last_failed: Compilation,
}

#[derive(Clone, Default)]
struct Compilation {
    method: String,
    /// 1 for a method, and 2 for a loop.
    kind: u64,
    bytecodes: u64,
}

#[derive(Default)]
struct Sampler {
    heard: Mutex<Heard>,
    /// In the order in which [`sample`] names them.
    counters: Mutex<Vec<Counter>>,
}

static SAMPLER: LazyLock<Sampler> = LazyLock::new(Sampler::default);

pub(super) fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        use EventKind::{CodeInstalled, CodeRetired, CollectionDone, CompilationSkipped, VmEnding};
        events::listen(&[CodeInstalled, CodeRetired, CollectionDone, CompilationSkipped, VmEnding], &*SAMPLER);
        let run = || {
            update();
            COUNTERS.get().and_then(|counters| counters.file.as_deref()).inspect(|own| files::remove_stale_ones(own));
            while !SAMPLER.heard.lock().has_vm_ended {
                std::thread::sleep(INTERVAL);
                update();
            }
        };
        if std::thread::Builder::new().name("Counter Sampler".into()).spawn(move || os::abort_on_panic(run)).is_err() {
            update();
        }
    });
}

/// The first call adds the counters.
pub(super) fn update() {
    // Reading them may wait for a collection, so no lock is held meanwhile.
    let figures = Figures { usage: vm().heap.usage(), nursery: vm().heap.nursery_bounds() };
    let mut writer = Writer { counters: &mut SAMPLER.counters.lock(), next: 0 };
    let is_first = writer.counters.is_empty();
    sample(&mut writer, &figures);
    if is_first {
        add_constants();
        table().set_readable(true);
    }
}

fn add_constants() {
    let text = |name: &str, value: &str| {
        let value = &value[..value.floor_char_boundary(LONGEST_CONSTANT)];
        let description =
            Description { name, unit: Unit::Text as u8, variability: Constant as u8, text_bytes: value.len() + 1 };
        table().add(description, |counter| counter.set_text(value.as_bytes()));
    };
    let number = |name: &str, unit: Unit, value: i64| {
        let description = Description { name, unit: unit as u8, variability: Constant as u8, text_bytes: 0 };
        table().add(description, |counter| counter.set(value));
    };
    text("sun.rt.javaCommand", &property("sun.java.command"));
    text("java.rt.vmArgs", &identity::arguments());
    text("java.rt.vmFlags", "");
    // The first digit says whether tools can attach.
    text("sun.rt.jvmCapabilities", &format!("{:0<64}", u8::from(!vm().options.disable_attach_mechanism)));
    text("sun.gc.cause", "No GC");
    number("sun.os.hrt.frequency", Unit::Hertz, TICKS_PER_SECOND);
    number("sun.rt.createVmBeginTime", Unit::None, identity::start_millis());
    // No class comes from an archive, and classes have no space of their own.
    let unused = ["java.cls.sharedLoadedClasses", "java.cls.sharedUnloadedClasses", "sun.cls.sharedLoadedBytes"];
    unused.into_iter().for_each(|name| number(name, Unit::None, 0));
    for figure in ["minCapacity", "maxCapacity", "capacity", "used"] {
        number(&format!("sun.gc.compressedclassspace.{figure}"), Unit::Bytes, 0);
    }
    PROPERTIES.into_iter().for_each(|name| text(&format!("java.property.{name}"), &property(name)));
}

struct Figures {
    usage: heap::Usage,
    nursery: heap::NurseryBounds,
}

struct Writer<'a> {
    counters: &'a mut Vec<Counter>,
    next: usize,
}

impl Writer<'_> {
    /// The name is joined only the first time.
    fn write(&mut self, name: &[&str], unit: Unit, variability: Variability, text_bytes: usize, set: impl Fn(Counter)) {
        match self.counters.get(self.next) {
            Some(&counter) => set(counter),
            None => {
                let description =
                    Description { name: &name.concat(), unit: unit as u8, variability: variability as u8, text_bytes };
                self.counters.push(table().add(description, set));
            }
        }
        self.next += 1;
    }

    fn count(&mut self, name: &[&str], value: u64) {
        self.write(name, Unit::Events, Monotonic, 0, |counter| counter.set(value as i64));
    }

    fn level(&mut self, name: &[&str], value: u64) {
        self.write(name, Unit::None, Variable, 0, |counter| counter.set(value as i64));
    }

    fn time(&mut self, name: &[&str], value: Duration) {
        self.write(name, Unit::Ticks, Monotonic, 0, |counter| counter.set(value.as_nanos() as i64));
    }

    fn bytes(&mut self, name: &[&str], value: usize) {
        self.write(name, Unit::Bytes, Variable, 0, |counter| counter.set(value as i64));
    }

    fn text(&mut self, name: &str, value: &str) {
        self.write(&[name], Unit::Text, Variable, NAME_BYTES, |counter| counter.set_text(value.as_bytes()));
    }

    fn space(&mut self, name: &str, SpaceUsage { used, capacity }: SpaceUsage, most: usize) {
        for (figure, bytes) in [(".used", used), (".capacity", capacity), (".minCapacity", 0), (".maxCapacity", most)] {
            self.bytes(&["sun.gc.", name, figure], bytes);
        }
    }
}

fn sample(out: &mut Writer, &Figures { usage, nursery }: &Figures) {
    let (heap_limit, metadata) = (vm().heap.config().max_bytes, model::space::used_bytes());
    let young = SpaceUsage { used: usage.used() - usage.old.used, capacity: usage.capacity() - usage.old.capacity };
    out.space("generation.0", young, nursery.eden_bytes + nursery.survivor_bytes);
    out.space("generation.0.space.0", usage.eden, nursery.eden_bytes);
    out.space("generation.0.space.1", usage.survivor, nursery.survivor_bytes);
    out.space("generation.0.space.2", SpaceUsage::default(), 0);
    out.space("generation.1", usage.old, heap_limit);
    out.space("generation.1.space.0", usage.old, heap_limit);
    let metadata_limit = vm().options.max_metaspace_size.unwrap_or(model::space::reserved().len());
    out.space("metaspace", SpaceUsage { used: metadata, capacity: metadata }, metadata_limit);
    out.level(&["sun.gc.policy.tenuringThreshold"], nursery.tenuring_age as u64);
    out.level(&["sun.gc.policy.maxTenuringThreshold"], nursery.max_tenuring_age as u64);
    for (collector, full) in [("sun.gc.collector.0", false), ("sun.gc.collector.1", true)] {
        let statistics = gc::statistics(full);
        out.count(&[collector, ".invocations"], statistics.collections);
        out.time(&[collector, ".time"], statistics.time);
    }
    let (threads, heard) = (lifecycle::totals(), SAMPLER.heard.lock().clone());
    out.text("sun.gc.lastCause", heard.last_cause.map_or("No GC", CollectionCause::name));
    out.time(&["sun.os.hrt.ticks"], vm().uptime());
    out.count(&["java.cls.loadedClasses"], Loader::definitions_so_far());
    out.count(&["java.cls.unloadedClasses"], classes::unloaded_count() as u64);
    out.bytes(&["sun.cls.loadedBytes"], metadata);
    out.count(&["java.threads.started"], threads.started);
    out.level(&["java.threads.live"], threads.live.into());
    out.level(&["java.threads.livePeak"], threads.peak.into());
    out.count(&["sun.ci.totalCompiles"], heard.compilations);
    out.count(&["sun.ci.totalBailouts"], heard.bailouts);
    out.count(&["sun.ci.totalInvalidates"], heard.invalidations);
    out.time(&["java.ci.totalTime"], heard.compile_time);
    out.text("sun.ci.lastMethod", &heard.last_compiled.method);
    out.level(&["sun.ci.lastType"], heard.last_compiled.kind);
    out.level(&["sun.ci.lastSize"], heard.last_compiled.bytecodes);
    out.text("sun.ci.lastFailedMethod", &heard.last_failed.method);
    out.level(&["sun.ci.lastFailedType"], heard.last_failed.kind);
}

impl Compilation {
    fn of(CompileTask { body, loop_bci, .. }: CompileTask) -> Self {
        Self {
            method: format!("{} {}", body.class().name(), body.method().name()),
            kind: 1 + u64::from(loop_bci.is_some()),
            bytecodes: body.code().map_or(0, |code| code.bytecode.len() as u64),
        }
    }
}

impl Listener for Sampler {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        let heard = &mut *self.heard.lock();
        match *event {
            Event::CollectionDone(collection) => heard.last_cause = Some(collection.cause),
            Event::CodeInstalled { task, time, .. } => {
                heard.compilations += 1;
                heard.compile_time += time;
                heard.last_compiled = Compilation::of(task);
            }
            Event::VmEnding => heard.has_vm_ended = true,
            Event::CodeRetired { .. } => heard.invalidations += 1,
            Event::CompilationSkipped { task, is_fault: true, .. } => {
                heard.bailouts += 1;
                heard.last_failed = Compilation::of(task);
            }
            _ => {}
        }
    }
}
