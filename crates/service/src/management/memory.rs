//! The beans of the heap, its three pools and its two kinds of collection, and of the two pools outside it.

use std::sync::OnceLock;

use heap::{SpaceUsage, Usage};
use model::{field_offset, loaded_class, modules};
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Root, Thread, Value, class_natives, code, gc, known_class, known_method, vm};

use crate::management::BEANS;

const MEMORY: &str = "sun/management/MemoryImpl";
const POOL: &str = "sun/management/MemoryPoolImpl";
const MANAGER: &str = "sun/management/MemoryManagerImpl";
const COLLECTOR: &str = "sun/management/GarbageCollectorImpl";
const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
const GC_INFO_BUILDER: &str = "com/sun/management/internal/GcInfoBuilder";
const USAGE: &str = "java/lang/management/MemoryUsage";

/// Monitoring tools tell pools apart by these endings.
const POOLS: [&str; 5] =
    ["Sleipnir Eden Space", "Sleipnir Survivor Space", "Sleipnir Old Gen", "Metaspace", "CodeCache"];
const HEAP_POOLS: usize = 3;
const OLD: usize = 2;
const COLLECTORS: [&str; 2] = ["Sleipnir Young Generation", "Sleipnir Old Generation"];
const UNDEFINED: i64 = -1;

pub(super) type Spaces = [SpaceUsage; POOLS.len()];

pub(super) static MEMORY_NATIVES: ClassNatives = class_natives!(MEMORY, {
    "getMemoryPools0" => pools::<{ POOLS.len() }>,
    "getMemoryManagers0" => all_collectors,
    "getMemoryUsage0" => total_usage,
});

pub(super) static MANAGER_NATIVES: ClassNatives = class_natives!(MANAGER, {
    "getMemoryPools0" => pools::<HEAP_POOLS>,
});

pub(super) static POOL_NATIVES: ClassNatives = class_natives!(POOL, {
    "getMemoryManagers0" => collectors_of,
    "getUsage0" => usage_now,
    "getPeakUsage0" => peak_usage,
    "resetPeakUsage0" => reset_peak,
    "getCollectionUsage0" => usage_after_collection,
});

pub(super) static COLLECTOR_NATIVES: ClassNatives = class_natives!(COLLECTOR, {
    "getCollectionCount" => |t: &mut Thread, bean: Handle| statistics(t, bean).collections as i64,
    "getCollectionTime" => |t: &mut Thread, bean: Handle| statistics(t, bean).time.as_millis() as i64,
});

pub(super) static EXTENDED_COLLECTOR_NATIVES: ClassNatives = class_natives!(EXTENDED_COLLECTOR, {
    // Listeners may register, but no notification is sent.
    "setNotificationEnabled" => |_: &mut Thread| (),
});

pub(super) static GC_INFO_NATIVES: ClassNatives = class_natives!(GC_INFO_BUILDER, {
    "getNumGcExtAttributes" => |_: &mut Thread| 0,
    "fillGcAttributeInfo" => |_: &mut Thread| (),
    "getLastGcInfo0" => last_collection,
});

fn all_collectors<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    collectors(t, COLLECTORS.len())
}

fn collectors_of<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Handle<'s>> {
    collectors(t, if pool_index(t, pool) < HEAP_POOLS { COLLECTORS.len() } else { 0 })
}

fn usage_now<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Handle<'s>> {
    pool_usage(t, pool_index(t, pool), current_spaces())
}

fn peak_usage<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Handle<'s>> {
    current_spaces();
    let peaks = *BEANS.peaks.lock();
    pool_usage(t, pool_index(t, pool), peaks)
}

fn reset_peak(t: &mut Thread, pool: Handle) {
    let (index, now) = (pool_index(t, pool), current_spaces());
    BEANS.peaks.lock()[index] = now[index];
}

fn usage_after_collection<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Option<Handle<'s>>> {
    let index = pool_index(t, pool);
    if index >= HEAP_POOLS {
        return Ok(None);
    }
    let of_each_kind = [false, true].into_iter().filter_map(|full| gc::statistics(full).latest);
    let latest = of_each_kind.max_by_key(|&(ended, _)| ended);
    pool_usage(t, index, spaces(latest.map(|(_, report)| report.after).unwrap_or_default())).map(Some)
}

#[allow(clippy::too_many_arguments)]
fn last_collection<'s>(
    t: &mut Thread<'s>,
    builder: Handle,
    collector: Handle,
    _extension_count: i32,
    extensions: Handle,
    _extension_types: Option<Handle>,
    before: Handle,
    after: Handle,
) -> JResult<Option<Handle<'s>>> {
    let statistics = statistics(t, collector);
    let Some((ended, report)) = statistics.latest else { return Ok(None) };
    for (array, usage) in [(before, report.before), (after, report.after)] {
        for index in 0..array.length() {
            let usage = pool_usage(t, index as usize, spaces(usage))?;
            t.set_element(array, index, usage);
        }
    }
    let descriptor = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
        [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    let constructor = known_method!(t, "com/sun/management/GcInfo", "<init>", descriptor)?;
    let [start, end] = [ended - statistics.latest_pause, ended].map(|time| Value::Long(time.as_millis() as i64));
    let number = Value::Long(statistics.collections as i64);
    t.construct(constructor, &[builder.into(), number, start, end, before.into(), after.into(), extensions.into()])
        .map(Some)
}

fn spaces(usage: Usage) -> Spaces {
    let full = |used| SpaceUsage { used, capacity: used };
    [usage.eden, usage.survivor, usage.old, full(model::space::used_bytes()), full(code::used_bytes())]
}

/// Also raises the peaks, to what the pools hold now and held before the latest collections.
fn current_spaces() -> Spaces {
    let now = vm().heap.usage();
    let earlier = [false, true].into_iter().filter_map(|full| Some(gc::statistics(full).latest?.1.before));
    for usage in earlier.chain([now]) {
        for (peak, space) in BEANS.peaks.lock().iter_mut().zip(spaces(usage)) {
            *peak = SpaceUsage { used: peak.used.max(space.used), capacity: peak.capacity.max(space.capacity) };
        }
    }
    spaces(now)
}

fn pool_index(t: &Thread, pool: Handle) -> usize {
    let name = t.get_ref(pool, field_offset!(POOL, "name")).map(|name| t.read_string(name));
    POOLS.iter().position(|&known| name.as_deref() == Some(known)).unwrap_or(OLD)
}

fn statistics(t: &Thread, collector: Handle) -> gc::Statistics {
    gc::statistics(
        t.get_ref(collector, field_offset!(MANAGER, "name")).is_some_and(|name| t.read_string(name) == COLLECTORS[1]),
    )
}

/// The library insists that used, committed and most are in that order, which figures read at different moments need
/// not be.
fn new_usage<'s>(t: &mut Thread<'s>, initial: i64, space: SpaceUsage, most: Option<usize>) -> JResult<Handle<'s>> {
    let committed = space.capacity.max(space.used).min(most.unwrap_or(usize::MAX));
    let figures =
        [initial, space.used.min(committed) as i64, committed as i64, most.map_or(UNDEFINED, |most| most as i64)];
    let constructor = known_method!(t, USAGE, "<init>", "(JJJJ)V")?;
    t.construct(constructor, &figures.map(Value::Long))
}

fn pool_usage<'s>(t: &mut Thread<'s>, index: usize, spaces: Spaces) -> JResult<Handle<'s>> {
    new_usage(t, UNDEFINED, spaces[index], (index == OLD).then(|| vm().heap.config().max_bytes))
}

fn total_usage<'s>(t: &mut Thread<'s>, _bean: Handle, of_heap: bool) -> JResult<Handle<'s>> {
    if !of_heap {
        let used = current_spaces()[HEAP_POOLS..].iter().map(|space| space.used).sum();
        return new_usage(t, UNDEFINED, SpaceUsage { used, capacity: used }, None);
    }
    let (usage, config) = (vm().heap.usage(), vm().heap.config());
    let space =
        SpaceUsage { used: usage.used() - t.unused_buffer_bytes().min(usage.used()), capacity: usage.capacity() };
    new_usage(t, config.initial_bytes as i64, space, Some(config.max_bytes))
}

/// An array of the beans with these names, each made once.
fn beans<'s>(
    t: &mut Thread<'s>,
    cache: &OnceLock<Vec<Root>>,
    names: &[&str],
    make: impl Fn(&mut Thread<'s>, Handle<'s>) -> JResult<Handle<'s>>,
) -> JResult<Vec<Option<Handle<'s>>>> {
    if cache.get().is_none() {
        let made =
            names.iter().map(|name| t.new_string(name).and_then(|name| make(t, name))).collect::<JResult<Vec<_>>>()?;
        cache.get_or_init(|| made.into_iter().map(|bean| Root::new(t, Some(bean))).collect());
    }
    Ok(cache.get().into_iter().flatten().map(|root| root.get(t)).collect())
}

/// The first `COUNT` pools.
fn pools<'s, const COUNT: usize>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let constructor = known_method!(t, POOL, "<init>", "(Ljava/lang/String;ZJJ)V")?;
    let make = |t: &mut Thread<'s>, name: Handle<'s>| {
        let is_heap = POOLS[..HEAP_POOLS].contains(&&*t.read_string(name));
        t.construct(constructor, &[name.into(), is_heap.into(), UNDEFINED.into(), UNDEFINED.into()])
    };
    let (class, beans) =
        (known_class!(t, "java/lang/management/MemoryPoolMXBean")?, beans(t, &BEANS.pools, &POOLS, make)?);
    t.new_object_array(class, &beans[..COUNT])
}

fn collectors<'s>(t: &mut Thread<'s>, count: usize) -> JResult<Handle<'s>> {
    // A runtime image may have been linked without jdk.management.
    let constructor = match modules::boot_module_name(b"com/sun/management/internal") {
        Some(_) => known_method!(t, EXTENDED_COLLECTOR, "<init>", "(Ljava/lang/String;)V")?,
        None => known_method!(t, COLLECTOR, "<init>", "(Ljava/lang/String;)V")?,
    };
    let beans = beans(t, &BEANS.collectors, &COLLECTORS, |t, name| t.construct(constructor, &[name.into()]))?;
    t.new_object_array(loaded_class!("java/lang/management/MemoryManagerMXBean"), &beans[..count])
}
