//! `-XX:Profile`: samples the threads that are using a processor, and writes the profile at exit.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use model::Method;
use parking_lot::Mutex;
use report::{Format, FrameName, Profile, Tier};
use runtime::events::{self, Event, EventKind, Listener};
use runtime::sampler::{self, Activity, FrameKind, Sample, WalkEnd};
use runtime::{Thread, thread, vm};

use crate::explain::{self, places};

const DEEPEST_STACK: usize = 2048;

struct Profiler {
    file_name: String,
    file: File,
    profile: Profile,
    /// By the method's address, so it is emptied when a class is unloaded.
    names: HashMap<usize, FrameName>,
    /// Of young collections, and of full ones.
    pauses: [Duration; 2],
    /// How often the threads were looked at.
    rounds: u32,
}

static PROFILER: OnceLock<Mutex<Profiler>> = OnceLock::new();

/// Creates the profile's file, so that a bad name is refused before the program runs.
pub(crate) fn start() -> Result<(), String> {
    let Some(pattern) = &vm().options.profile else { return Ok(()) };
    let interval = Duration::try_from_secs_f64(vm().options.profile_interval_millis / 1e3).ok();
    let interval = interval.filter(|interval| interval.as_micros() >= 100);
    let interval = interval.ok_or("-XX:ProfileInterval must be at least 0.1 (milliseconds)")?;
    let file_name = options::with_process_id(pattern);
    let file =
        File::create(&file_name).map_err(|error| format!("cannot write the profile to '{file_name}': {error}"))?;
    if Format::of(Path::new(&file_name)) != Format::Text {
        explain::observe(true);
    }
    let (profile, names) = (Profile::new(interval), HashMap::new());
    PROFILER.get_or_init(|| {
        Mutex::new(Profiler { file_name, file, profile, names, pauses: Default::default(), rounds: 0 })
    });
    events::listen(&[EventKind::CollectionDone, EventKind::ClassUnloaded, EventKind::VmEnding], &Events);
    let sampler = std::thread::Builder::new().name("profiler".to_owned());
    let started = sampler.spawn(move || os::abort_on_panic(|| keep_sampling(thread::attach(), interval)));
    started.map(drop).map_err(|error| format!("cannot start a thread for the profile: {error}"))
}

fn with_profiler(action: impl FnOnce(&mut Profiler)) {
    if let Some(profiler) = PROFILER.get() {
        action(&mut profiler.lock());
    }
}

fn keep_sampling(t: &mut Thread, interval: Duration) {
    // Each thread's processor time at the last round, by its kernel id.
    let mut times = HashMap::new();
    loop {
        t.blocking(|| std::thread::sleep(interval));
        let earlier = std::mem::take(&mut times);
        let is_running = |thread: &Thread| {
            let id = thread.account.kernel_id.load(Relaxed);
            let time = os::clock::thread_time(id, false);
            times.insert(id, time);
            // Asking the kernel is slow, so the clock first sorts out the threads that sleep on.
            thread.is_in_vm() || earlier.get(&id) != Some(&time) && os::thread::is_runnable(id)
        };
        sampler::sample_threads(t, DEEPEST_STACK, is_running, |_, sample| with_profiler(|it| it.add(&sample)));
        with_profiler(|it| it.rounds = it.rounds.saturating_add((!times.is_empty()).into()));
    }
}

impl Profiler {
    fn add(&mut self, sample: &Sample) {
        let mut stack = Vec::with_capacity(sample.frames.len() + 2);
        match sample.end {
            WalkEnd::Truncated => stack.push(self.vm_frame("[older frames]")),
            WalkEnd::Lost => stack.push(self.vm_frame("[between frames]")),
            WalkEnd::Complete if sample.java_thread.is_none() => {
                stack.push(self.vm_frame("[optimizer and other VM threads]"))
            }
            WalkEnd::Complete if sample.frames.is_empty() => stack.push(self.vm_frame("[no Java frame]")),
            WalkEnd::Complete => {}
        }
        let shown = sample.frames.iter().filter(|it| vm().options.show_hidden_frames || !it.frame.method().is_hidden());
        stack.extend(shown.rev().map(|it| (self.name_of(it.frame.method()), tier_of(it.kind))));
        let is_in_native_method = sample.frames.first().is_none_or(|newest| newest.kind == FrameKind::Native);
        match sample.activity {
            _ if is_in_native_method && !stack.is_empty() => {}
            Activity::Java if !stack.is_empty() => {}
            Activity::Native => stack.push(self.vm_frame("[native code]")),
            _ => stack.push(self.vm_frame("[runtime]")),
        }
        let frames: Vec<_> = sample.frames.iter().map(|it| it.frame).collect();
        self.profile.add(&stack, places::innermost_own(&frames).map(|(line, _)| line), 1);
    }

    fn vm_frame(&mut self, name: &str) -> (FrameName, Tier) {
        (self.profile.name(name), Tier::Vm)
    }

    fn name_of(&mut self, method: &Method) -> FrameName {
        *self.names.entry(std::ptr::from_ref(method).addr()).or_insert_with(|| self.profile.name(&places::name(method)))
    }

    /// No sample is taken during a pause, so it counts as one thread that ran that long. On a busy machine rounds come
    /// less often than was asked, and the pauses must be counted at the same rate.
    fn count_pauses(&mut self) {
        let sampled_time = vm().uptime().saturating_sub(self.pauses.iter().sum());
        self.profile.interval = self.profile.interval.max(sampled_time / self.rounds.max(1));
        for (pause, kind) in self.pauses.into_iter().zip(["[young]", "[full]"]) {
            let stack = ["[collector]", kind].map(|name| self.vm_frame(name));
            self.profile.add(&stack, None, pause.div_duration_f64(self.profile.interval).round() as u64);
        }
    }

    fn write(&mut self) {
        self.count_pauses();
        let text = match Format::of(Path::new(&self.file_name)) {
            Format::Text => self.profile.collapsed(),
            format => explain::report(Some(self.profile.clone())).unwrap_or_default().render(format),
        };
        match self.file.write_all(text.as_bytes()) {
            Ok(()) => eprintln!("sleipnir: the profile is in {}", self.file_name),
            Err(error) => eprintln!("sleipnir: cannot write the profile to '{}': {error}", self.file_name),
        }
    }
}

fn tier_of(kind: FrameKind) -> Tier {
    match kind {
        FrameKind::Baseline => Tier::Baseline,
        FrameKind::Optimized => Tier::Optimized,
        FrameKind::Inlined => Tier::Inlined,
        FrameKind::Native => Tier::Native,
    }
}

struct Events;

impl Listener for Events {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        with_profiler(|profiler| match event {
            Event::CollectionDone(collection) => {
                profiler.pauses[usize::from(collection.report.was_full)] += collection.pause
            }
            Event::ClassUnloaded(_) => profiler.names.clear(),
            Event::VmEnding => profiler.write(),
            _ => {}
        });
    }
}
