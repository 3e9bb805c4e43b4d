//! How much of the machine the process may use.

use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::cgroup::ControlGroups;

/// Libraries ask for the number of processors in hot code, so a quota is read again only after this long.
const QUOTA_LIFE: Duration = Duration::from_millis(20);

pub struct Resources {
    groups: Option<ControlGroups>,
    /// What the user has said in place of the real number.
    stated_processors: Option<usize>,
    /// When the quota of processors was last read, and what it was.
    latest_quota: Mutex<Option<(Instant, Option<usize>)>>,
}

impl Resources {
    pub fn new(obeys_container: bool, stated_processors: Option<usize>) -> Self {
        let groups = obeys_container.then(|| ControlGroups::find(Path::new("/")));
        Self { groups, stated_processors, latest_quota: Mutex::new(None) }
    }

    /// In bytes.
    pub fn memory(&self) -> usize {
        let limit = self.groups.as_ref().and_then(ControlGroups::memory_limit);
        limit.unwrap_or(usize::MAX).min(physical_memory())
    }

    /// As things stand now: both the affinity and the container's quota can change.
    pub fn processors(&self) -> usize {
        let measured = || schedulable_processors().min(self.processor_quota().unwrap_or(usize::MAX)).max(1);
        self.stated_processors.unwrap_or_else(measured)
    }

    fn processor_quota(&self) -> Option<usize> {
        let (groups, mut latest) = (self.groups.as_ref()?, self.latest_quota.lock());
        latest.take_if(|(read, _)| read.elapsed() > QUOTA_LIFE);
        latest.get_or_insert_with(|| (Instant::now(), groups.processor_limit())).1
    }

    /// Whether a container surrounds the process, or a control group limits its memory or processors.
    pub fn is_containerized(&self) -> bool {
        self.groups.as_ref().is_some_and(|groups| {
            groups.is_read_only() || self.memory() < physical_memory() || groups.processor_limit().is_some()
        })
    }
}

fn configured(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) }.max(1) as usize
}

fn physical_memory() -> usize {
    configured(libc::_SC_PHYS_PAGES) * configured(libc::_SC_PAGESIZE)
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
