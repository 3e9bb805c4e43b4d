//! What is mapped into the process, and how much memory each mapping takes.

use std::io;
use std::ops::Range;

#[derive(Debug, PartialEq, Eq)]
pub struct Mapped {
    pub addresses: Range<usize>,
    /// In memory or swapped out.
    pub resident_bytes: usize,
    pub is_file: bool,
}

/// The kernel walks the page tables for this, which takes about 10 ms for each resident gigabyte.
pub fn all() -> io::Result<Vec<Mapped>> {
    std::fs::read("/proc/self/smaps").map(|bytes| parse(&String::from_utf8_lossy(&bytes)))
}

fn parse(text: &str) -> Vec<Mapped> {
    let mut all: Vec<Mapped> = Vec::new();
    for line in text.lines() {
        let mut words = line.split_ascii_whitespace();
        match (words.next().unwrap_or_default(), all.last_mut()) {
            ("Rss:" | "Swap:", Some(latest)) => {
                latest.resident_bytes += words.next().and_then(|size| size.parse::<usize>().ok()).unwrap_or(0) << 10;
            }
            (first, _) => {
                let is_file = words.nth(4).is_some_and(|path| path.starts_with('/'));
                all.extend(addresses(first).map(|addresses| Mapped { addresses, resident_bytes: 0, is_file }));
            }
        }
    }
    all
}

fn addresses(word: &str) -> Option<Range<usize>> {
    let (start, end) = word.split_once('-')?;
    Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_go_to_the_mapping_above_them() {
        let text =
            "1000-5000 r-xp 0 08:01 7  /a b\nRss: 8 kB\nPss: 4 kB\nSwap: 4 kB\n6000-7000 ---p 0 00:00 0\nRss: 0 kB\n";
        let file = Mapped { addresses: 0x1000..0x5000, resident_bytes: 12 << 10, is_file: true };
        assert_eq!(parse(text), [file, Mapped { addresses: 0x6000..0x7000, resident_bytes: 0, is_file: false }]);
    }
}
