//! How much of the machine the process may use.

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::cgroup::ControlGroups;
use crate::options::Options;

/// Libraries ask for the number of processors in hot code, so a quota is read again only after this long.
const QUOTA_LIFE: Duration = Duration::from_millis(20);

fn groups(options: &Options) -> Option<&'static ControlGroups> {
    static GROUPS: LazyLock<ControlGroups> = LazyLock::new(|| ControlGroups::find(Path::new("/")));
    options.use_container_support.then(|| &*GROUPS)
}

fn configured(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) }.max(1) as usize
}

fn physical_memory() -> usize {
    configured(libc::_SC_PHYS_PAGES) * configured(libc::_SC_PAGESIZE)
}

/// In bytes.
pub fn memory(options: &Options) -> usize {
    groups(options).and_then(ControlGroups::memory_limit).unwrap_or(usize::MAX).min(physical_memory())
}

fn processor_quota(options: &Options) -> Option<usize> {
    static LATEST: Mutex<Option<(Instant, Option<usize>)>> = Mutex::new(None);
    let (groups, mut latest) = (groups(options)?, LATEST.lock());
    latest.take_if(|(read, _)| read.elapsed() > QUOTA_LIFE);
    latest.get_or_insert_with(|| (Instant::now(), groups.processor_limit())).1
}

fn schedulable_processors() -> usize {
    // Room for the most processors that Linux can be built for.
    let mut set = [0u64; 128];
    // SAFETY: the call writes at most the size given.
    let is_known = unsafe { libc::sched_getaffinity(0, size_of_val(&set), set.as_mut_ptr().cast()) } == 0;
    if is_known {
        set.iter().map(|word| word.count_ones() as usize).sum()
    } else {
        configured(libc::_SC_NPROCESSORS_ONLN)
    }
}

/// As things stand now: both the affinity and the container's quota can change.
pub fn processors(options: &Options) -> usize {
    let measured = || schedulable_processors().min(processor_quota(options).unwrap_or(usize::MAX)).max(1);
    usize::try_from(options.active_processor_count).ok().filter(|&count| count > 0).unwrap_or_else(measured)
}

/// Whether a container surrounds the process, or a control group limits its memory or processors.
pub fn is_containerized(options: &Options) -> bool {
    groups(options).is_some_and(|groups| {
        groups.is_read_only() || memory(options) < physical_memory() || groups.processor_limit().is_some()
    })
}
