//! The figures of the heap's three pools and of the two outside it, and the library's objects for them.

use std::time::Duration;

use heap::{SpaceUsage, Usage};
use model::field_offset;
use parking_lot::Mutex;
use runtime::{Handle, JResult, Thread, Value, code, gc, known_class, known_method, vm};

pub(super) const POOL: &str = "sun/management/MemoryPoolImpl";
pub(super) const UNDEFINED: i64 = -1;
const USAGE: &str = "java/lang/management/MemoryUsage";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Eden,
    Survivor,
    Old,
    Metadata,
    Code,
}

/// One for each [`Pool`].
pub(super) type Spaces = [SpaceUsage; Pool::ALL.len()];

static PEAKS: Mutex<Spaces> = Mutex::new([SpaceUsage { used: 0, capacity: 0 }; _]);

impl Pool {
    pub const ALL: [Self; 5] = [Self::Eden, Self::Survivor, Self::Old, Self::Metadata, Self::Code];

    /// Monitoring tools tell pools apart by these endings.
    pub fn name(self) -> &'static str {
        ["Sleipnir Eden Space", "Sleipnir Survivor Space", "Sleipnir Old Gen", "Metaspace", "CodeCache"][self as usize]
    }

    pub fn of_bean(t: &Thread, bean: Handle) -> Self {
        let name = t.get_ref(bean, field_offset!(POOL, "name")).map(|name| t.read_string(name));
        Self::ALL.into_iter().find(|pool| name.as_deref() == Some(pool.name())).unwrap_or(Self::Old)
    }

    pub fn is_in_heap(self) -> bool {
        self.is_collected_by(true)
    }

    /// Whether such a collection leaves no garbage in it.
    pub fn is_collected_by(self, full: bool) -> bool {
        matches!(self, Self::Eden | Self::Survivor) || (self == Self::Old && full)
    }

    /// The nursery fills all the time, so a threshold would say nothing. Programs find the old space by this.
    pub fn has_usage_threshold(self) -> bool {
        !self.is_collected_by(false)
    }

    fn limit(self) -> Option<usize> {
        match self {
            Self::Eden | Self::Survivor => None,
            Self::Old => Some(vm().heap.config().max_bytes),
            Self::Metadata => vm().options.max_metaspace_size,
            Self::Code => Some(code::reserved().len()),
        }
    }

    pub fn new_usage<'s>(self, t: &mut Thread<'s>, spaces: &Spaces) -> JResult<Handle<'s>> {
        new_usage(t, UNDEFINED, spaces[self as usize], self.limit())
    }

    pub fn reset_peak(self) {
        let now = current_spaces();
        PEAKS.lock()[self as usize] = now[self as usize];
    }
}

/// With what the pools outside the heap hold now.
pub(super) fn spaces(usage: Usage) -> Spaces {
    let full = |used| SpaceUsage { used, capacity: used };
    [usage.eden, usage.survivor, usage.old, full(model::space::used_bytes()), full(code::used_bytes())]
}

pub(super) fn current_spaces() -> Spaces {
    let now = spaces(vm().heap.usage());
    raise_peaks(&now);
    now
}

pub(super) fn raise_peaks(spaces: &Spaces) {
    for (peak, space) in PEAKS.lock().iter_mut().zip(spaces) {
        *peak = SpaceUsage { used: peak.used.max(space.used), capacity: peak.capacity.max(space.capacity) };
    }
}

pub(super) fn peaks() -> Spaces {
    current_spaces();
    *PEAKS.lock()
}

/// The library insists that used, committed and most are in that order, which figures read at different moments need
/// not be.
pub(super) fn new_usage<'s>(
    t: &mut Thread<'s>,
    initial: i64,
    space: SpaceUsage,
    most: Option<usize>,
) -> JResult<Handle<'s>> {
    let committed = space.capacity.max(space.used).min(most.unwrap_or(usize::MAX));
    let figures =
        [initial, space.used.min(committed) as i64, committed as i64, most.map_or(UNDEFINED, |most| most as i64)];
    let constructor = known_method!(t, USAGE, "<init>", "(JJJJ)V")?;
    t.construct(constructor, &figures.map(Value::Long))
}

/// What a `GcInfo` tells of a collection.
pub(super) struct Collected {
    /// Counts those of its kind, from one.
    number: u64,
    pause: Duration,
    pub ended: Duration,
    pub before: Spaces,
    pub after: Spaces,
}

impl Collected {
    pub fn latest(full: bool) -> Option<Self> {
        let statistics = gc::statistics(full);
        let (ended, report) = statistics.latest?;
        let (number, pause) = (statistics.collections, statistics.latest_pause);
        Some(Self { number, pause, ended, before: spaces(report.before), after: spaces(report.after) })
    }

    pub fn new_info<'s>(&self, t: &mut Thread<'s>, builder: Handle) -> JResult<Handle<'s>> {
        let class = known_class!(t, USAGE)?;
        let mut usages = |spaces| t.map_to_array(class, &Pool::ALL, |t, pool| pool.new_usage(t, spaces).map(Some));
        let (before, after) = (usages(&self.before)?, usages(&self.after)?);
        let no_extensions = t.new_object_array(model::loaded_class!("java/lang/Object"), &[None; 0])?;
        let descriptor = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
            [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
        let constructor = known_method!(t, "com/sun/management/GcInfo", "<init>", descriptor)?;
        let [start, end] = [self.ended - self.pause, self.ended].map(|time| Value::Long(time.as_millis() as i64));
        let number = Value::Long(self.number as i64);
        t.construct(
            constructor,
            &[builder.into(), number, start, end, before.into(), after.into(), no_extensions.into()],
        )
    }
}
