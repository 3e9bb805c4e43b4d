//! The beans of the memory, of its pools, and of their managers, of which two are the kinds of collection.

use std::sync::OnceLock;

use heap::SpaceUsage;
use model::{field_offset, modules};
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Root, Thread, class_natives, gc, known_class, known_method, post, vm};

use super::notifications::{self, EXTENDED_COLLECTOR, Watch};
use super::pools::{self, Collected, POOL, Pool, UNDEFINED};

const MEMORY: &str = "sun/management/MemoryImpl";
const MANAGER: &str = "sun/management/MemoryManagerImpl";
const COLLECTOR: &str = "sun/management/GarbageCollectorImpl";
const GC_INFO_BUILDER: &str = "com/sun/management/internal/GcInfoBuilder";

const FULL_COLLECTOR: &str = "Sleipnir Old Generation";
const HEAP: &[Pool] = &[Pool::Eden, Pool::Survivor, Pool::Old];
/// Each with its pools.
const MANAGERS: [(&str, &[Pool]); 4] = [
    ("Sleipnir Young Generation", HEAP),
    (FULL_COLLECTOR, HEAP),
    ("Metaspace Manager", &[Pool::Metadata]),
    ("CodeCacheManager", &[Pool::Code]),
];

static POOL_BEANS: OnceLock<Vec<Root>> = OnceLock::new();
static MANAGER_BEANS: OnceLock<Vec<Root>> = OnceLock::new();

pub(super) static MEMORY_NATIVES: ClassNatives = class_natives!(MEMORY, {
    "getMemoryPools0" => all_pools,
    "getMemoryManagers0" => all_managers,
    "setVerboseGC" => |t: &mut Thread, _bean: Handle, is_on: bool| post!(t, VerbositySet { topic: "gc", is_on }),
    "getMemoryUsage0" => total_usage,
});

pub(super) static MANAGER_NATIVES: ClassNatives = class_natives!(MANAGER, {
    "getMemoryPools0" => pools_of,
});

pub(super) static POOL_NATIVES: ClassNatives = class_natives!(POOL, {
    "getMemoryManagers0" => managers_of,
    "getUsage0" => usage_now,
    "getPeakUsage0" => peak_usage,
    "resetPeakUsage0" => |t: &mut Thread, pool: Handle| Pool::of_bean(t, pool).reset_peak(),
    "getCollectionUsage0" => usage_after_collection,
    "setPoolUsageSensor" => |t: &mut Thread, pool: Handle, sensor: Handle| {
        notifications::set_sensor(t, pool, Watch::Always, sensor)
    },
    "setPoolCollectionSensor" => |t: &mut Thread, pool: Handle, sensor: Handle| {
        notifications::set_sensor(t, pool, Watch::AfterCollection, sensor)
    },
    "setUsageThreshold0" => |t: &mut Thread, pool: Handle, _old: i64, new: i64| {
        notifications::set_threshold(t, pool, Watch::Always, new)
    },
    "setCollectionThreshold0" => |t: &mut Thread, pool: Handle, _old: i64, new: i64| {
        notifications::set_threshold(t, pool, Watch::AfterCollection, new)
    },
});

pub(super) static COLLECTOR_NATIVES: ClassNatives = class_natives!(COLLECTOR, {
    "getCollectionCount" => |t: &mut Thread, bean: Handle| gc::statistics(is_full(t, bean)).collections as i64,
    "getCollectionTime" => |t: &mut Thread, bean: Handle| gc::statistics(is_full(t, bean)).time.as_millis() as i64,
});

pub(super) static EXTENDED_COLLECTOR_NATIVES: ClassNatives = class_natives!(EXTENDED_COLLECTOR, {
    "setNotificationEnabled" => |t: &mut Thread, bean: Handle, _same: Handle, on: bool| {
        notifications::set_listened_to(t, bean, is_full(t, bean), on)
    },
});

pub(super) static GC_INFO_NATIVES: ClassNatives = class_natives!(GC_INFO_BUILDER, {
    "getNumGcExtAttributes" => |_: &mut Thread| 0,
    "fillGcAttributeInfo" => |_: &mut Thread| (),
    "getLastGcInfo0" => last_collection,
});

fn name_of(t: &Thread, manager: Handle) -> String {
    t.get_ref(manager, field_offset!(MANAGER, "name")).map(|name| t.read_string(name)).unwrap_or_default()
}

fn is_full(t: &Thread, collector: Handle) -> bool {
    name_of(t, collector) == FULL_COLLECTOR
}

fn usage_now<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Handle<'s>> {
    Pool::of_bean(t, pool).new_usage(t, &pools::current_spaces())
}

fn peak_usage<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Handle<'s>> {
    Pool::of_bean(t, pool).new_usage(t, &pools::peaks())
}

fn usage_after_collection<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Option<Handle<'s>>> {
    let pool = Pool::of_bean(t, pool);
    let latest = [false, true].into_iter().filter_map(Collected::latest).max_by_key(|latest| latest.ended);
    let after = match pool {
        Pool::Old => runtime::gc::usage_when_last_cleaned().map(pools::spaces),
        _ => latest.map(|latest| latest.after),
    };
    let after = after.unwrap_or_default();
    pool.is_in_heap().then(|| pool.new_usage(t, &after)).transpose()
}

fn last_collection<'s>(t: &mut Thread<'s>, builder: Handle, collector: Handle) -> JResult<Option<Handle<'s>>> {
    Collected::latest(is_full(t, collector)).map(|latest| latest.new_info(t, builder)).transpose()
}

fn total_usage<'s>(t: &mut Thread<'s>, _bean: Handle, of_heap: bool) -> JResult<Handle<'s>> {
    if !of_heap {
        let used = pools::current_spaces()[HEAP.len()..].iter().map(|space| space.used).sum();
        return pools::new_usage(t, UNDEFINED, SpaceUsage { used, capacity: used }, None);
    }
    let (usage, config) = (vm().heap.usage(), vm().heap.config());
    let space =
        SpaceUsage { used: usage.used() - t.unused_buffer_bytes().min(usage.used()), capacity: usage.capacity() };
    pools::new_usage(t, config.initial_bytes as i64, space, Some(config.max_bytes))
}

/// The beans of the `items` that are wanted. Each is made once.
fn beans<'s, T: Copy>(
    t: &mut Thread<'s>,
    cache: &OnceLock<Vec<Root>>,
    items: &[T],
    make: fn(&mut Thread<'s>, T) -> JResult<Handle<'s>>,
    is_wanted: impl Fn(T) -> bool,
) -> JResult<Vec<Option<Handle<'s>>>> {
    if cache.get().is_none() {
        let made = items.iter().map(|&item| make(t, item)).collect::<JResult<Vec<_>>>()?;
        cache.get_or_init(|| made.into_iter().map(|bean| Root::new(t, Some(bean))).collect());
        notifications::follow_collections();
    }
    let wanted = cache.get().into_iter().flatten().zip(items).filter(|(_, item)| is_wanted(**item));
    Ok(wanted.map(|(root, _)| root.get(t)).collect())
}

fn new_pool<'s>(t: &mut Thread<'s>, pool: Pool) -> JResult<Handle<'s>> {
    let (constructor, name) =
        (known_method!(t, POOL, "<init>", "(Ljava/lang/String;ZJJ)V")?, t.new_string(pool.name())?);
    let [usage, collection] =
        [pool.has_usage_threshold(), pool.is_in_heap()].map(|has| if has { 0 } else { UNDEFINED });
    t.construct(constructor, &[name.into(), pool.is_in_heap().into(), usage.into(), collection.into()])
}

fn pool_beans<'s>(t: &mut Thread<'s>, wanted: &[Pool]) -> JResult<Handle<'s>> {
    let beans = beans(t, &POOL_BEANS, &Pool::ALL, new_pool, |pool| wanted.contains(&pool))?;
    let class = known_class!(t, "java/lang/management/MemoryPoolMXBean")?;
    t.new_object_array(class, &beans)
}

fn all_pools<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    pool_beans(t, &Pool::ALL)
}

fn pools_of<'s>(t: &mut Thread<'s>, manager: Handle) -> JResult<Handle<'s>> {
    let name = name_of(t, manager);
    pool_beans(t, MANAGERS.iter().find(|known| known.0 == name).map_or(&[], |known| known.1))
}

fn new_manager<'s>(t: &mut Thread<'s>, (name, pools): (&str, &[Pool])) -> JResult<Handle<'s>> {
    // A runtime image may have been linked without jdk.management.
    let constructor = match (pools == HEAP, modules::boot_module_name(b"com/sun/management/internal")) {
        (true, Some(_)) => known_method!(t, EXTENDED_COLLECTOR, "<init>", "(Ljava/lang/String;)V")?,
        (true, None) => known_method!(t, COLLECTOR, "<init>", "(Ljava/lang/String;)V")?,
        (false, _) => known_method!(t, MANAGER, "<init>", "(Ljava/lang/String;)V")?,
    };
    let name = t.new_string(name)?;
    t.construct(constructor, &[name.into()])
}

fn manager_beans<'s>(t: &mut Thread<'s>, of: Option<Pool>) -> JResult<Handle<'s>> {
    let manages = |(_, pools): (&str, &[Pool])| of.is_none_or(|pool| pools.contains(&pool));
    let beans = beans(t, &MANAGER_BEANS, &MANAGERS, new_manager, manages)?;
    let class = known_class!(t, "java/lang/management/MemoryManagerMXBean")?;
    t.new_object_array(class, &beans)
}

fn all_managers<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    manager_beans(t, None)
}

fn managers_of<'s>(t: &mut Thread<'s>, pool: Handle) -> JResult<Handle<'s>> {
    manager_beans(t, Some(Pool::of_bean(t, pool)))
}
