//! Reads the limits of the process's control groups, of version 1 or 2.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

pub(super) struct ControlGroups {
    memory: Option<Group>,
    cpu: Option<Group>,
}

/// The process's place in the hierarchy of one controller.
struct Group {
    mount: PathBuf,
    /// From `mount` on.
    path: PathBuf,
    is_version_2: bool,
    is_read_only: bool,
}

impl ControlGroups {
    /// `root` is the folder that has `proc` and `sys`.
    pub fn find(root: &Path) -> Self {
        let [memberships, mounts] = ["proc/self/cgroup", "proc/self/mountinfo"]
            .map(|file| String::from_utf8_lossy(&fs::read(root.join(file)).unwrap_or_default()).into_owned());
        // A controller that is in a hierarchy of version 1 is not in the unified one.
        let find = |controller| {
            [Some(controller), None].into_iter().find_map(|name| Group::find(root, &memberships, &mounts, name))
        };
        Self { memory: find("memory"), cpu: find("cpu") }
    }

    /// In bytes. Version 1 says that there is none with a huge number.
    pub fn memory_limit(&self) -> Option<usize> {
        let group = self.memory.as_ref()?;
        let file = if group.is_version_2 { "memory.max" } else { "memory.limit_in_bytes" };
        group.lowest(|folder| number_in(folder, file))
    }

    /// A part of a processor counts as a whole one.
    pub fn processor_limit(&self) -> Option<usize> {
        let group = self.cpu.as_ref()?;
        group.lowest(|folder| {
            let (quota, period): (usize, usize) = if group.is_version_2 {
                let text = fs::read_to_string(folder.join("cpu.max")).ok()?;
                let (quota, period) = text.trim().split_once(' ')?;
                (quota.parse().ok()?, period.parse().ok()?)
            } else {
                (number_in(folder, "cpu.cfs_quota_us")?, number_in(folder, "cpu.cfs_period_us")?)
            };
            (period > 0).then(|| quota.div_ceil(period))
        })
    }

    /// Container runtimes mount the hierarchies that way.
    pub fn is_read_only(&self) -> bool {
        [&self.memory, &self.cpu].iter().all(|group| group.as_ref().is_some_and(|group| group.is_read_only))
    }
}

/// `None` for `max` and `-1`, which stand for no limit.
fn number_in(folder: &Path, file: &str) -> Option<usize> {
    fs::read_to_string(folder.join(file)).ok()?.trim().parse().ok()
}

impl Group {
    /// With no controller, the group in the unified hierarchy. proc(5) describes both files.
    fn find(root: &Path, memberships: &str, mounts: &str, controller: Option<&str>) -> Option<Self> {
        let has = |list: &str, word: &str| list.split(',').any(|each| each == word);
        let group = memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            has(controllers, controller.unwrap_or_default()).then_some(Path::new(group))
        })?;
        let candidates = mounts.lines().filter_map(|line| {
            let (place, file_system) = line.split_once(" - cgroup")?;
            let is_wanted = match controller {
                Some(name) => file_system.starts_with(' ') && has(file_system.rsplit(' ').next()?, name),
                None => file_system.starts_with("2 "),
            };
            let mut fields = place.split(' ').skip(3).filter(|_| is_wanted);
            let (top, mount, options) = (unescape(fields.next()?), unescape(fields.next()?), fields.next()?);
            let path = group.strip_prefix(top).ok().filter(|path| !path.starts_with(".."));
            let is_usual = mount.starts_with("/sys/fs/cgroup");
            let found = Self {
                mount: root.join(mount.strip_prefix("/").ok()?),
                path: path.map(Path::to_owned).unwrap_or_default(),
                is_version_2: controller.is_none(),
                is_read_only: has(options, "ro"),
            };
            Some(((path.is_some(), is_usual), found))
        });
        // A container may also have the host's hierarchy mounted, or another container's.
        candidates.max_by_key(|candidate| candidate.0).map(|candidate| candidate.1)
    }

    /// A group is bound by the limits of all that are above it.
    fn lowest(&self, limit: impl Fn(&Path) -> Option<usize>) -> Option<usize> {
        self.path.ancestors().filter_map(|path| limit(&self.mount.join(path))).min()
    }
}

/// The list of mounts writes white space and backslashes in octal, as in `\040`.
fn unescape(field: &str) -> PathBuf {
    let mut parts = field.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.extend(u8::from_str_radix(digits, 8).into_iter().chain(rest.bytes()));
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests;
