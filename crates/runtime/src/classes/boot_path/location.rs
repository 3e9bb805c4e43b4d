//! A folder or jar of class files that the boot loader reads. Jars go through the JDK's libzip.

use std::ffi::{CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::vm;

pub(super) struct Location {
    path: PathBuf,
    /// Opened on first use. As on HotSpot, an entry that is missing or is no jar holds no classes.
    jar: OnceLock<Option<Jar>>,
}

impl Location {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, jar: OnceLock::new() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn is_jar(&self) -> bool {
        self.jar.get_or_init(|| Jar::open(&self.path)).is_some()
    }

    pub(super) fn contains(&self, file: &[u8]) -> bool {
        self.bytes(file).is_some()
    }

    /// The bytes live for ever, as the boot loader's classes do.
    pub(super) fn read(&self, file: &[u8]) -> Option<&'static [u8]> {
        Some(self.bytes(file)?.leak())
    }

    fn bytes(&self, file: &[u8]) -> Option<Vec<u8>> {
        match self.jar.get_or_init(|| Jar::open(&self.path)) {
            Some(jar) => jar.read(file),
            None => std::fs::read(self.path.join(OsStr::from_bytes(file))).ok(),
        }
    }
}

struct Jar {
    handle: usize,
    find_entry: unsafe extern "C" fn(usize, *const c_char, *mut i32, *mut i32) -> usize,
    read_entry: unsafe extern "C" fn(usize, usize, *mut u8, *mut u8) -> u8,
}

impl Jar {
    fn open(path: &Path) -> Option<Self> {
        let name = CString::new(path.as_os_str().as_bytes()).ok().filter(|_| path.is_file())?;
        let zip = vm().jdk.library("zip").ok()?;
        // SAFETY: these are the functions' signatures in both JDKs, and the arguments outlive the call.
        unsafe {
            let open: unsafe extern "C" fn(*const c_char, *mut *const c_char) -> usize =
                zip.function(c"ZIP_Open").ok()?;
            Some(Self {
                handle: Some(open(name.as_ptr(), &mut std::ptr::null())).filter(|&handle| handle != 0)?,
                find_entry: zip.function(c"ZIP_FindEntry").ok()?,
                read_entry: zip.function(c"ZIP_ReadEntry").ok()?,
            })
        }
    }

    fn read(&self, file: &[u8]) -> Option<Vec<u8>> {
        let name = CString::new(file).ok()?;
        let (mut size, mut name_length) = (0, 0);
        // SAFETY: the jar is open, and the buffers have the sizes that libzip reports. Reading frees the entry.
        unsafe {
            let entry = (self.find_entry)(self.handle, name.as_ptr(), &mut size, &mut name_length);
            if entry == 0 {
                return None;
            }
            let mut bytes = vec![0; usize::try_from(size).ok()?];
            let mut entry_name = vec![0; name_length as usize + 1];
            ((self.read_entry)(self.handle, entry, bytes.as_mut_ptr(), entry_name.as_mut_ptr()) != 0).then_some(bytes)
        }
    }
}
