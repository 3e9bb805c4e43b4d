//! The one VM of this process: what is fixed once it has started.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use codegen::target::CpuFeatures;
use heap::{Config, Heap};
use layout::reference::HeapGeometry;
use options::Options;
use os::Resources;

use crate::jdk::Jdk;

pub struct Vm {
    pub options: Options,
    pub jdk: Jdk,
    pub resources: Resources,
    /// Those that the process could use when it started.
    pub processors: usize,
    /// What generated code may use of this CPU, within the user's limits.
    pub cpu: CpuFeatures,
    pub heap: Heap,
    pub geometry: HeapGeometry,
    started: Instant,
    is_library_ready: AtomicBool,
}

static VM: OnceLock<Vm> = OnceLock::new();

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

pub fn try_vm() -> Option<&'static Vm> {
    VM.get()
}

impl Vm {
    /// Reserves the heap.
    pub(crate) fn create(options: Options, jdk: Jdk, started: Instant) -> Result<&'static Self, String> {
        let stated_processors = usize::try_from(options.active_processor_count).ok().filter(|&count| count > 0);
        let resources = Resources::new(options.use_container_support, stated_processors);
        let processors = resources.processors();
        let heap = create_heap(&options, resources.memory(), processors)?;
        let (cpu, geometry, is_library_ready) = (detect_cpu(&options)?, heap.geometry(), false.into());
        let created = Self { options, jdk, resources, processors, cpu, heap, geometry, started, is_library_ready };
        VM.set(created).map_err(|_| "a VM already exists in this process")?;
        Ok(vm())
    }

    /// Whether value classes can exist in this run.
    #[inline]
    pub fn has_value_classes(&self) -> bool {
        self.options.has_value_classes(self.jdk.version)
    }

    /// The time since the VM began to start.
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    /// Whether the first phase of start-up is over, so that most of java.base works.
    pub fn is_library_ready(&self) -> bool {
        self.is_library_ready.load(Relaxed)
    }

    pub(crate) fn set_library_ready(&self) {
        self.is_library_ready.store(true, Relaxed);
    }
}

fn detect_cpu(options: &Options) -> Result<CpuFeatures, String> {
    let features = CpuFeatures::detect().limit_avx(options.use_avx.unwrap_or(u32::MAX));
    if let Some(feature) = features.missing() {
        return Err(format!("this CPU lacks {feature}"));
    }
    Ok(options.max_vector_size.map_or(features, |bytes| features.limit_vector_bytes(bytes)))
}

const MIN_HEAP: usize = 2 << 20;

/// More tracing threads than this mostly wait for memory.
const MAX_DEFAULT_THREADS: usize = 8;

fn create_heap(options: &Options, memory: usize, processors: usize) -> Result<Heap, String> {
    let (max_bytes, initial_bytes) = (options.heap_limit(memory), options.initial_heap(memory));
    if max_bytes < MIN_HEAP {
        return Err("Too small maximum heap".to_owned());
    }
    if initial_bytes > max_bytes {
        return Err("Initial heap size set to a larger value than the maximum heap size".to_owned());
    }

    let threads = options.parallel_gc_threads.map_or(processors.min(MAX_DEFAULT_THREADS), |count| count as usize);

    let (compressed_references, stress) = (options.use_compressed_oops, options.stress_gc);
    let (min_nursery_bytes, max_nursery_bytes) = (options.new_size, options.max_new_size);
    Heap::new(Config {
        max_bytes,
        initial_bytes,
        min_nursery_bytes,
        max_nursery_bytes,
        compressed_references,
        stress,
        verifies: options.verifies_heap(),
        threads,
        concurrent_threads: if options.concurrent_gc_threads == 0 {
            threads.div_ceil(4)
        } else {
            options.concurrent_gc_threads as usize
        },
        pause_goal: options.pause_goal().map(|(time, is_strict)| heap::PauseGoal { time, is_strict }),
        marks_always: options.stress_marking,
    })
}
