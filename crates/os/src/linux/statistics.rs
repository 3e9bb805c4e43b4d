//! What the kernel tells of the machine and of this process. Each figure is `None` where its file is missing.

use std::collections::{BTreeMap, HashSet};
use std::fs::read_to_string;
use std::ops::Range;
use std::time::Duration;

/// The values of the lines `KEY: VALUE` that have this key.
fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = text.lines().filter_map(|line| line.split_once(':'));
    lines.filter(move |line| line.0.trim() == key).map(|line| line.1.trim())
}

fn bytes_in(file: &str, key: &str) -> Option<u64> {
    Some(values(&read_to_string(file).ok()?, key).next()?.strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub total: u64,
    pub available: u64,
}

impl Memory {
    fn read(total: &str, available: &str) -> Option<Self> {
        Some(Self { total: bytes_in("/proc/meminfo", total)?, available: bytes_in("/proc/meminfo", available)? })
    }

    /// Of the whole machine, also in a container.
    pub fn physical() -> Option<Self> {
        Self::read("MemTotal", "MemAvailable")
    }

    pub fn swap() -> Option<Self> {
        Self::read("SwapTotal", "SwapFree")
    }
}

/// Now, and at most so far.
pub fn resident_bytes() -> Option<(u64, u64)> {
    bytes_in("/proc/self/status", "VmRSS").zip(bytes_in("/proc/self/status", "VmHWM"))
}

pub fn thread_name(kernel_id: i32) -> Option<String> {
    Some(read_to_string(format!("/proc/self/task/{kernel_id}/comm")).ok()?.trim_end().to_owned())
}

/// The processor time of this process: its own, and the kernel's for it.
pub fn process_times() -> (Duration, Duration) {
    // SAFETY: the struct has only integers, and the call only writes it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    (duration(usage.ru_utime), duration(usage.ru_stime))
}

/// Counts since the machine started.
#[derive(Clone, Copy)]
pub struct Activity {
    /// In the kernel's ticks, summed over all processors.
    pub busy: u64,
    pub idle: u64,
    pub processors: usize,
    pub context_switches: u64,
}

impl Activity {
    pub fn now() -> Option<Self> {
        Self::parse(&read_to_string("/proc/stat").ok()?)
    }

    fn parse(text: &str) -> Option<Self> {
        let numbers = |key: &str| -> Option<Vec<u64>> {
            let line = text.lines().find_map(|line| line.strip_prefix(key))?;
            line.split_ascii_whitespace().map(|number| number.parse().ok()).collect()
        };
        let [user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen, ..] = numbers("cpu ")?[..] else {
            return None;
        };
        Some(Self {
            busy: user + nice + system + interrupts + soft_interrupts + stolen,
            idle: idle + waiting,
            processors: text.lines().filter(|line| line.starts_with("cpu")).count() - 1,
            context_switches: *numbers("ctxt ")?.first()?,
        })
    }
}

pub struct Processors {
    pub model: Option<String>,
    pub features: Option<String>,
    pub sockets: usize,
    pub cores: usize,
    pub hardware_threads: usize,
}

pub fn processors() -> Option<Processors> {
    let text = read_to_string("/proc/cpuinfo").ok()?;
    let first = |keys: [&str; 2]| keys.iter().find_map(|key| values(&text, key).next().map(str::to_owned));
    let hardware_threads = values(&text, "processor").count();
    let cores: HashSet<_> = values(&text, "physical id").zip(values(&text, "core id")).collect();
    Some(Processors {
        model: first(["model name", "CPU part"]),
        features: first(["flags", "Features"]),
        sockets: values(&text, "physical id").collect::<HashSet<_>>().len().max(1),
        cores: if cores.is_empty() { hardware_threads } else { cores.len() },
        hardware_threads,
    })
}

/// The distribution and the kernel, on several lines.
pub fn system_description() -> String {
    let read = |path: &str| read_to_string(path).unwrap_or_default();
    let kernel = ["ostype", "osrelease", "version"].map(|name| read(&format!("/proc/sys/kernel/{name}")));
    let kernel = kernel.each_ref().map(|part| part.trim_end()).join(" ");
    format!("{}uname: {kernel} {}\n", read("/etc/os-release"), std::env::consts::ARCH)
}

/// The bytes that each network interface has received and sent.
pub fn network_traffic() -> BTreeMap<String, [u64; 2]> {
    let text = read_to_string("/proc/net/dev").unwrap_or_default();
    let parse = |line: &str| {
        let (name, counts) = line.split_once(':')?;
        let count = |column| counts.split_ascii_whitespace().nth(column)?.parse().ok();
        Some((name.trim().to_owned(), [count(0)?, count(8)?]))
    };
    text.lines().filter_map(parse).collect()
}

/// The files that are mapped with code in them, and the addresses of all their parts.
pub fn loaded_libraries() -> Vec<(String, Range<usize>)> {
    let text = std::fs::read("/proc/self/maps").unwrap_or_default();
    let mut files = BTreeMap::<&str, (Range<usize>, bool)>::new();
    let text = String::from_utf8_lossy(&text);
    for line in text.lines() {
        let address = |text| usize::from_str_radix(text, 16).ok();
        let columns: Vec<_> = line.splitn(4, ['-', ' ']).collect();
        let (Some(path), Some(start), Some(end)) = (line.find('/'), address(columns[0]), address(columns[1])) else {
            continue;
        };
        let (addresses, has_code) = files.entry(&line[path..]).or_insert((start..end, false));
        addresses.end = end;
        *has_code |= line.split(' ').nth(1).is_some_and(|rights| rights.contains('x'));
    }
    files.into_iter().filter(|file| file.1.1).map(|(path, (addresses, _))| (path.to_owned(), addresses)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_for_a_disk_counts_as_idle() {
        let text = "cpu  1 2 3 40 50 4 5 6 0 0\ncpu0 1 1 1 1 1 1 1 1\ncpu1 1 1 1 1 1 1 1 1\nctxt 77\n";
        let Activity { busy, idle, processors, context_switches } = Activity::parse(text).unwrap();
        assert_eq!((busy, idle, processors, context_switches), (21, 90, 2, 77));
    }

    #[test]
    fn this_code_lies_in_a_loaded_file() {
        let address = loaded_libraries as *const () as usize;
        assert_eq!(loaded_libraries().iter().filter(|library| library.1.contains(&address)).count(), 1);
    }
}
