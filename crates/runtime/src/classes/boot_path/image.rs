//! Reads resources straight from a mapping of the JDK's `lib/modules` (jimage formats 1.0 and 1.1).
//!
//! After the header come a perfect hash table (redirects, then offsets), attribute lists, strings, and the resources.

use std::ffi::{CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use os::process::map_file;

use crate::{exit, vm};

const MAGIC: u32 = 0xcafe_dada;
const HEADER_SIZE: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

// Kinds of attribute.
const MODULE: usize = 1;
const PARENT: usize = 2;
const BASE: usize = 3;
const EXTENSION: usize = 4;
const OFFSET: usize = 5;
const COMPRESSED_SIZE: usize = 6;
const SIZE: usize = 7;

pub(super) struct Image {
    path: PathBuf,
    redirects: &'static [[u8; 4]],
    offsets: &'static [[u8; 4]],
    attributes: &'static [u8],
    strings: &'static [u8],
    resources: &'static [u8],
    decompressor: OnceLock<Result<Decompressor, String>>,
}

impl Image {
    pub(super) fn open(path: PathBuf) -> Result<Self, String> {
        let bytes = map_file(&path).map_err(|error| format!("Cannot open {}: {error}", path.display()))?;
        Self::parse(path.clone(), bytes).ok_or_else(|| format!("{} is not a module image of format 1", path.display()))
    }

    fn parse(path: PathBuf, bytes: &'static [u8]) -> Option<Self> {
        let (header, rest) = bytes.split_at_checked(HEADER_SIZE)?;
        let word = |index: usize| u32::from_ne_bytes(header.as_chunks().0[index]) as usize;
        if word(0) != MAGIC as usize || word(1) >> 16 != 1 || word(4) == 0 {
            return None;
        }
        let (redirects, rest) = rest.split_at_checked(4 * word(4))?;
        let (offsets, rest) = rest.split_at_checked(4 * word(4))?;
        let (attributes, rest) = rest.split_at_checked(word(5))?;
        let (strings, resources) = rest.split_at_checked(word(6))?;
        let (redirects, offsets) = (redirects.as_chunks().0, offsets.as_chunks().0);
        Some(Self { path, redirects, offsets, attributes, strings, resources, decompressor: OnceLock::new() })
    }

    /// `name` is `/MODULE/PATH`.
    pub(super) fn find(&self, name: &[u8]) -> Option<&'static [u8]> {
        let bucket = |seed: u32| {
            let hash = name.iter().fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            (hash & 0x7fff_ffff) as usize % self.redirects.len()
        };
        let index = match i32::from_ne_bytes(self.redirects[bucket(HASH_MULTIPLIER)]) {
            0 => return None,
            seed @ 1.. => bucket(seed as u32),
            inverted => !inverted as usize,
        };
        let location = u32::from_ne_bytes(*self.offsets.get(index)?) as usize;
        let attributes = self.attributes_at(location)?;
        if !self.strip_name(name, &attributes)?.is_empty() {
            return None;
        }
        if attributes[COMPRESSED_SIZE] != 0 {
            return Some(self.decompress(location, attributes[SIZE]));
        }
        self.resources.get(attributes[OFFSET]..)?.get(..attributes[SIZE])
    }

    /// Each attribute is a byte with its kind and length, then a big-endian number. Kind zero ends the list.
    fn attributes_at(&self, location: usize) -> Option<[usize; 8]> {
        let mut values = [0; 8];
        let mut bytes = self.attributes.get(location..)?;
        while let [tag @ 8..=255, rest @ ..] = bytes {
            let number;
            (number, bytes) = rest.split_at_checked(usize::from(tag & 7) + 1)?;
            if let Some(value) = values.get_mut(usize::from(tag >> 3)) {
                *value = number.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
            }
        }
        Some(values)
    }

    /// Removes the entry's name from the front of `name`. A perfect hash leads unknown names to some other entry.
    fn strip_name<'n>(&self, mut name: &'n [u8], attributes: &[usize; 8]) -> Option<&'n [u8]> {
        for (kind, separator) in [(MODULE, b"/"), (PARENT, b"/"), (BASE, b"/"), (EXTENSION, b".")] {
            let part = self.strings.get(attributes[kind]..)?.split(|&byte| byte == 0).next()?;
            if !part.is_empty() {
                name = name.strip_prefix(separator)?.strip_prefix(part)?;
            }
        }
        Some(name)
    }

    fn decompress(&self, location: usize, size: usize) -> &'static [u8] {
        match self.decompressor.get_or_init(|| Decompressor::open(&self.path)) {
            Ok(decompressor) => decompressor.read(location, size).leak(),
            Err(cause) => exit::during_start(&format!("Cannot read the compressed module image: {cause}")),
        }
    }
}

/// The JDK's own reader, for images that `jlink --compress` made.
struct Decompressor {
    image: usize,
    get_resource: unsafe extern "C" fn(usize, i64, *mut u8, i64) -> i64,
}

impl Decompressor {
    fn open(path: &std::path::Path) -> Result<Self, String> {
        let library = vm().jdk.library("jimage")?;
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: these are the functions' signatures in both JDKs, and the arguments outlive the call.
        unsafe {
            let open: unsafe extern "C" fn(*const c_char, *mut i32) -> *mut c_void =
                library.function(c"JIMAGE_Open")?;
            match open(name.as_ptr(), &mut 0) as usize {
                0 => Err(format!("libjimage refuses {}", path.display())),
                image => Ok(Self { image, get_resource: library.function(c"JIMAGE_GetResource")? }),
            }
        }
    }

    fn read(&self, location: usize, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        // SAFETY: `location` is an entry of this image, and `bytes` has that entry's uncompressed size.
        unsafe { (self.get_resource)(self.image, location as i64, bytes.as_mut_ptr(), size as i64) };
        bytes
    }
}
