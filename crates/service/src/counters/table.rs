//! The layout of the counters, which is version 2.0 of the JDK's `jvmstat` format: a prologue, and entries that are
//! only ever added.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use parking_lot::Mutex;

const WORD: usize = size_of::<u64>();
const PROLOGUE_WORDS: usize = 4;
const ENTRY_HEADER_BYTES: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum Unit {
    None = 1,
    Bytes,
    Ticks,
    Events,
    Text,
    Hertz,
}

#[derive(Clone, Copy)]
pub(super) enum Variability {
    Constant = 1,
    Monotonic,
    Variable,
}

/// The numbers are those of [`Unit`] and [`Variability`].
#[derive(Clone, Copy)]
pub(super) struct Description<'a> {
    pub name: &'a str,
    pub unit: u8,
    pub variability: u8,
    /// For a text: its room, with the zero byte at the end. Zero for a number.
    pub text_bytes: usize,
}

/// Where a counter's value is.
#[derive(Clone, Copy)]
pub(super) struct Counter(&'static [AtomicU64]);

pub(super) struct Table {
    words: &'static [AtomicU64],
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    used_words: usize,
    overflow_bytes: usize,
    published: usize,
}

fn pair(first: usize, second: usize) -> u64 {
    let bytes = [first as u32, second as u32].map(u32::to_ne_bytes);
    u64::from_ne_bytes(bytes.as_flattened().try_into().expect("eight bytes"))
}

fn store(words: &[AtomicU64], mut bytes: Vec<u8>) {
    bytes.resize(words.len() * WORD, 0);
    // A reader takes an entry for complete once its first word is set.
    words
        .iter()
        .zip(bytes.as_chunks().0)
        .rev()
        .for_each(|(word, &bytes)| word.store(u64::from_ne_bytes(bytes), Release));
}

fn load(words: &[AtomicU64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.load(Relaxed).to_ne_bytes()).collect()
}

impl Counter {
    pub fn set(self, value: i64) {
        self.0[0].store(value as u64, Relaxed);
    }

    /// Cuts off what does not fit.
    pub fn set_text(self, text: &[u8]) {
        store(self.0, text[..text.len().min(self.0.len() * WORD - 1)].to_vec());
    }

    pub fn address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}

impl Table {
    /// The words must be zero.
    pub fn new(words: &'static [AtomicU64]) -> Self {
        let contents = Contents { used_words: PROLOGUE_WORDS, ..Contents::default() };
        let table = Self { words, contents: Mutex::new(contents) };
        table.write_prologue(&table.contents.lock());
        table.set_readable(false);
        table
    }

    /// Tools wait for this.
    pub fn set_readable(&self, is_readable: bool) {
        let is_little_endian = cfg!(target_endian = "little").into();
        store(&self.words[..1], vec![0xca, 0xfe, 0xc0, 0xc0, is_little_endian, 2, 0, is_readable.into()]);
    }

    fn write_prologue(&self, contents: &Contents) {
        self.words[1].store(pair(contents.used_words * WORD, contents.overflow_bytes), Release);
        // Readers only ask whether this time of the last change is another than before.
        self.words[2].store(contents.published as u64, Release);
        self.words[3].store(pair(PROLOGUE_WORDS * WORD, contents.published), Release);
    }

    /// `first_value` runs before tools can see the counter. One for which there is no room works, but is not seen.
    pub fn add(&self, description: Description, first_value: impl FnOnce(Counter)) -> Counter {
        let Description { name, unit, variability, text_bytes } = description;
        let head_words = (ENTRY_HEADER_BYTES + name.len() + 1).div_ceil(WORD);
        let words = head_words + text_bytes.div_ceil(WORD).max(1);
        let mut contents = self.contents.lock();
        let entry = match self.words.get(contents.used_words..contents.used_words + words) {
            Some(entry) => {
                (contents.used_words, contents.published) = (contents.used_words + words, contents.published + 1);
                entry
            }
            None => {
                contents.overflow_bytes += words * WORD;
                Vec::leak((0..words).map(|_| AtomicU64::new(0)).collect())
            }
        };
        let counter = Counter(&entry[head_words..]);
        first_value(counter);
        let is_supported = name.starts_with("java.") || name.starts_with("com.sun.");
        let kind = [if text_bytes == 0 { b'J' } else { b'B' }, is_supported.into(), unit, variability];
        let [length, name_offset, count, value_offset] =
            [words * WORD, ENTRY_HEADER_BYTES, text_bytes, head_words * WORD].map(|it| (it as u32).to_ne_bytes());
        store(
            &entry[..head_words],
            [[length, name_offset, count, kind, value_offset].as_flattened(), name.as_bytes()].concat(),
        );
        self.write_prologue(&contents);
        counter
    }

    /// The first address, and the size.
    pub fn memory(&self) -> (usize, usize) {
        (Counter(self.words).address(), size_of_val(self.words))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        load(self.words)
    }
}
