//! The events and constants that have yet to be written.
//!
//! They belong to one *epoch*, within which each constant is defined once. A new chunk begins a new epoch.
//! Whoever holds the lock is inside the VM and reaches no safepoint, so a collection can take it too.
//! It is taken before that of a thread's buffer.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use hashbrown::{HashMap, HashSet};
use model::{Class, field_offset, loaded_class};
use parking_lot::{Mutex, MutexGuard};
use runtime::thread::World;
use runtime::{Mirrored, Thread, WeakRoot, java_thread};

use crate::clock::Span;
use crate::constants::{Constants, Pools};
use crate::encoding::Encode;
use crate::stack_trace::StackTrace;
use crate::thread_buffer::ThreadBuffer;
use crate::types::{Type, named_type};
use crate::value::{Fields, Value, fields};
use crate::{class_ids, limits};

pub const STRING_POOL: &str = "jdk/jfr/internal/StringPool";

/// The recorder's thread is woken when this part of the memory is used.
const SEGMENTS_IN_MEMORY: usize = 16;

#[derive(Default)]
pub struct Store {
    pub is_recording: bool,
    pub epoch: u64,
    pub constants: Constants,
    /// The final fields whose mutation this epoch has recorded: the id of the class, and the field's slot.
    pub mutated_fields: HashSet<(u64, i32)>,
    /// Those that instrumented code names by their ids, so that each epoch must define them: by the id of their
    /// class, its mirror and their indices.
    kept_methods: HashMap<u64, (WeakRoot, Vec<u16>)>,
    events: Vec<u8>,
    buffers: Vec<Arc<Mutex<ThreadBuffer>>>,
    /// The ids of the threads whose events are left out.
    excluded: HashSet<i64>,
    /// Bytes of events for which there was no room: since that was last recorded, and in all.
    newly_lost: usize,
    lost: usize,
}

/// What has come since the last one was taken.
pub struct Segment {
    pub constants: Pools,
    pub events: Vec<u8>,
}

impl Segment {
    pub fn bytes(&self) -> usize {
        self.constants.bytes() + self.events.len()
    }
}

static STORE: LazyLock<Mutex<Store>> = LazyLock::new(Mutex::default);

/// Set when a segment is worth taking.
pub static HAS_WORK: os::Event = os::Event::new();

pub fn lock() -> MutexGuard<'static, Store> {
    STORE.lock()
}

/// `record!(t, "jdk.ThreadPark", span, { timeout: 5 })`. The fields are worked out only if the event is wanted.
macro_rules! record {
    ($t:expr, $name:literal, $span:expr, { $($fields:tt)* }) => {{
        let (of, span) = ($crate::types::named_type!($name), $span);
        if of.accepts(span) {
            $crate::store::add_event($t, of, span, $crate::value::fields! { $($fields)* });
        }
    }};
}

pub(crate) use record;

/// Unless `fields` has them, the event gets the current thread and its stack trace.
pub fn add_event(t: &Thread, of: &Type, span: Span, fields: &Fields) {
    let is_implied = |name| of.has_field(name) && fields.iter().all(|field| field.0 != name);
    let trace = (is_implied("stackTrace") && of.wants_stack_trace.load(Relaxed)).then(|| StackTrace::of(t));
    let mut store = lock();
    if store.is_recording && !(is_implied("eventThread") && store.excludes_current(t)) {
        store.add(t, of, span, fields, trace.as_ref().into());
    }
}

impl Store {
    /// Drops the event if the disk does not keep up, since the caller may be unable to wait.
    pub fn add(&mut self, t: &Thread, of: &Type, span: Span, fields: &Fields, trace: Value) {
        let trace = if of.wants_stack_trace.load(Relaxed) { trace } else { Value::Unknown };
        let mut body = Vec::with_capacity(64);
        body.number(of.id);
        let timing = fields! { startTime: span.start, duration: span.duration };
        let thread = [("eventThread", Value::current_thread(t))];
        self.constants.encode(t, &mut body, of, &[fields, timing, &thread, &[("stackTrace", trace)]]);
        if self.events.len() > 2 * limits::MEMORY.get() {
            self.note_loss(body.len());
        } else {
            self.events.record(&body);
        }
        self.wake_recorder_if_due();
    }

    pub fn note_loss(&mut self, bytes: usize) {
        self.newly_lost += bytes;
        self.lost += bytes;
    }

    fn backlog(&self) -> usize {
        self.events.len() + self.constants.unwritten_bytes()
    }

    pub fn has_segment(&self) -> bool {
        self.backlog() >= limits::MEMORY.get() / SEGMENTS_IN_MEMORY
    }

    pub fn is_full(&self) -> bool {
        self.backlog() >= limits::MEMORY.get()
    }

    fn wake_recorder_if_due(&self) {
        if self.has_segment() {
            HAS_WORK.set();
        }
    }

    pub fn new_buffer(&mut self) -> Arc<Mutex<ThreadBuffer>> {
        let buffer = Arc::<Mutex<ThreadBuffer>>::default();
        self.buffers.push(buffer.clone());
        buffer
    }

    pub fn drain(&mut self, buffer: &mut ThreadBuffer) {
        buffer.drain_into(&mut self.events);
        if !self.is_recording {
            self.events.clear();
        }
        self.wake_recorder_if_due();
    }

    pub fn retire_buffer(&mut self, buffer: &Arc<Mutex<ThreadBuffer>>) {
        self.drain(&mut buffer.lock());
        self.buffers.retain(|other| !Arc::ptr_eq(other, buffer));
    }

    pub fn is_excluded(&self, thread_id: i64) -> bool {
        self.excluded.contains(&thread_id)
    }

    pub fn excludes_current(&self, t: &Thread) -> bool {
        self.is_excluded(java_thread::current_id(t))
    }

    pub fn set_excluded(&mut self, thread_id: i64, is_excluded: bool) {
        let has_changed = if is_excluded { self.excluded.insert(thread_id) } else { self.excluded.remove(&thread_id) };
        if has_changed {
            self.buffers.iter().for_each(|buffer| buffer.lock().is_stale = true);
        }
    }

    /// In place of those that were kept of the class before.
    pub fn keep_methods(&mut self, t: &Thread, class: &Class, indices: Vec<u16>) {
        define_methods(t, &mut self.constants, class, &indices);
        let kept = (WeakRoot::new(t, Some(class.mirror())), indices);
        if let Some((mirror, _)) = self.kept_methods.insert(class_ids::of_class(class), kept) {
            mirror.release();
        }
    }

    /// With all that threads have committed.
    pub fn take_segment(&mut self, t: &Thread) -> Segment {
        self.buffers.iter().for_each(|buffer| buffer.lock().drain_into(&mut self.events));
        self.cut_segment(t)
    }

    fn cut_segment(&mut self, t: &Thread) -> Segment {
        let mut events = std::mem::take(&mut self.events);
        let (report, amount) = (named_type!("jdk.DataLoss"), std::mem::take(&mut self.newly_lost));
        if amount > 0 && report.is_enabled() {
            self.add(t, report, Span::instant(), fields! { amount: amount, total: self.lost }, Value::Unknown);
            events.append(&mut self.events);
        }
        Segment { constants: self.constants.take_unwritten(), events }
    }

    /// Gives the last segment of the epoch, and begins the next. No thread is stopped: one that is in the middle of an
    /// event finds its buffer stale when it commits, and writes the event again.
    pub fn end_epoch(&mut self, t: &Thread, world: &World) -> Segment {
        self.epoch += 1;
        // The library defines a pooled string again once this has changed. It must not be negative.
        let generation = (self.epoch % 0x8000) as i16;
        loaded_class!(STRING_POOL).mirror().set(field_offset!(STRING_POOL, "generation"), generation);
        for buffer in &self.buffers {
            let mut buffer = buffer.lock();
            buffer.drain_into(&mut self.events);
            buffer.is_stale = true;
        }
        let segment = self.cut_segment(t);
        self.constants = Constants::default();
        self.mutated_fields.clear();
        for runner in world.threads().filter(|runner| !runner.words.carrier_thread.is_null()) {
            self.constants.id_of(t, Value::runner(t, runner));
        }
        for (_, (mirror, _)) in self.kept_methods.extract_if(|_, (mirror, _)| t.peek(mirror.cell()).is_none()) {
            mirror.release();
        }
        for (mirror, indices) in self.kept_methods.values() {
            t.peek(mirror.cell()).inspect(|it| define_methods(t, &mut self.constants, it.mirrored_class(), indices));
        }
        segment
    }
}

fn define_methods(t: &Thread, constants: &mut Constants, class: &Class, indices: &[u16]) {
    indices.iter().for_each(|&index| _ = constants.id_of(t, Value::Method(&class.methods()[usize::from(index)])));
}
