//! The VM: how it was started, and what it holds.

use std::collections::BTreeMap;

use layout::RefEncoding;
use model::{Loader, field_offset};
use natives::jdk::internal::util::system_props::system_properties;
use runtime::thread::World;
use runtime::{Thread, classes, code, java_thread, lifecycle, vm};
use service::diagnostic::{self, Source};

use crate::clock::{self, Span};
use crate::sources::COLLECTORS;
use crate::store::record;
use crate::value::Value;

fn initial_properties() -> BTreeMap<String, String> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    system_properties().iter().map(|(name, value)| (text(name), text(value))).collect()
}

pub fn identity(t: &mut Thread, span: Span) {
    let (properties, arguments) = (initial_properties(), vm().options.arguments.join(&b' '));
    let [name, version] = ["java.vm.name", "java.vm.version"].map(|key| properties.get(key).map_or("", String::as_str));
    record!(t, "jdk.JVMInformation", span, {
        jvmName: name,
        // Mission Control reads the release of Java from the part after "JRE".
        jvmVersion: &format!("{name} ({version}) for linux-{} JRE ({version})", std::env::consts::ARCH),
        jvmArguments: &*String::from_utf8_lossy(&arguments),
        javaArguments: properties.get("sun.java.command"),
        jvmStartTime: (os::clock::wall_nanos() - clock::now()) / 1_000_000,
        pid: std::process::id(),
    });
}

pub fn properties(t: &mut Thread, span: Span) {
    for (key, value) in &initial_properties() {
        record!(t, "jdk.InitialSystemProperty", span, { key: key, value: value });
    }
}

pub fn collector(t: &mut Thread, span: Span) {
    record!(t, "jdk.GCConfiguration", span, {
        youngCollector: COLLECTORS[0],
        oldCollector: COLLECTORS[1],
        parallelGCThreads: vm().heap.config().threads,
        concurrentGCThreads: 0,
        isExplicitGCDisabled: vm().options.disable_explicit_gc,
    });
}

pub fn heap_configuration(t: &mut Thread, span: Span) {
    let mode = match vm().geometry.references {
        RefEncoding::Narrow { shift: 0 } => Some("32-bit"),
        RefEncoding::Narrow { .. } => Some("Zero based"),
        _ => None,
    };
    record!(t, "jdk.GCHeapConfiguration", span, {
        minSize: vm().options.min_heap_size,
        maxSize: vm().heap.config().max_bytes,
        initialSize: vm().heap.config().initial_bytes,
        usesCompressedOops: mode.is_some(),
        compressedOopsMode: mode,
        objectAlignment: layout::OBJECT_ALIGNMENT,
        heapAddressBits: if mode.is_some() { 32 } else { 64 },
    });
}

pub fn heap_usage(t: &mut Thread, span: Span) {
    let (usage, max) = (vm().heap.usage(), vm().heap.config().max_bytes);
    record!(t, "jdk.GCHeapMemoryUsage", span, { used: usage.used(), committed: usage.capacity(), max: max });
}

pub fn classes(t: &mut Thread, span: Span) {
    let live: usize = Loader::all(t.no_unloading()).into_iter().map(Loader::defined_count).sum();
    let unloaded = classes::unloaded_count();
    record!(t, "jdk.ClassLoadingStatistics", span, {
        loadedClassCount: live as u64 + unloaded,
        unloadedClassCount: unloaded,
    });
}

pub fn loaders(t: &mut Thread, span: Span) {
    for loader in Loader::all(t.no_unloading()) {
        let defined = loader.defined_classes(t.no_unloading());
        let hidden = defined.iter().filter(|class| class.is_hidden).count();
        let parent =
            t.loader_object(loader).and_then(|it| t.get_ref(it, field_offset!("java/lang/ClassLoader", "parent")));
        record!(t, "jdk.ClassLoaderStatistics", span, {
            classLoader: loader,
            parentClassLoader: parent.map(|parent| t.loader_of(Some(parent))),
            classLoaderData: std::ptr::from_ref(loader).addr(),
            classCount: defined.len() - hidden,
            hiddenClassCount: hidden,
        });
    }
}

pub fn code(t: &mut Thread, span: Span) {
    let (space, methods) = (code::reserved(), code::all(t.no_unloading()).count());
    record!(t, "jdk.CodeCacheStatistics", span, {
        codeBlobType: "CodeCache",
        startAddress: space.start,
        reservedTopAddress: space.end,
        entryCount: methods,
        methodCount: methods,
        unallocatedCapacity: space.len() - code::used_bytes(),
    });
}

pub fn thread_dump(t: &mut Thread, span: Span) {
    match diagnostic::execute(t, "Thread.print", Source::Tool) {
        Ok(text) => record!(t, "jdk.ThreadDump", span, { result: &text }),
        Err(thrown) => _ = t.catch(thrown),
    }
}

pub fn threads(t: &mut Thread, span: Span) {
    let daemons = lifecycle::all_java_threads(t).into_iter().filter(|&it| java_thread::is_daemon(t.raw(it))).count();
    let totals = lifecycle::totals();
    record!(t, "jdk.JavaThreadStatistics", span, {
        activeCount: totals.live,
        daemonCount: daemons,
        accumulatedCount: totals.started,
        peakCount: totals.peak,
    });
}

pub fn allocation(t: &mut Thread, span: Span) {
    let world = World::lock(t);
    for thread in world.threads().filter(|thread| !thread.words.carrier_thread.is_null()) {
        record!(t, "jdk.ThreadAllocationStatistics", span, {
            allocated: thread.allocated_bytes(),
            thread: Value::runner(t, thread),
        });
    }
}
