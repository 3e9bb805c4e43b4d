//! Shared libraries.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use crate::float_mode;

/// An open shared library. It stays loaded until [`Library::close`].
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

// SAFETY: the dynamic loader's handles are valid on all threads.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// The error is the dynamic loader's message.
    pub fn open(path: &Path) -> Result<Self, String> {
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // A library that was built with `-ffast-math` switches subnormal numbers off as it loads.
        // SAFETY: `name` is a C string. Running the library's initializers is what the caller asks for.
        match NonNull::new(float_mode::preserving(|| unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) })) {
            Some(handle) => Ok(Self(handle)),
            // SAFETY: after a failed `dlopen`, `dlerror` gives a C string that belongs to this thread.
            None => Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned()),
        }
    }

    pub fn symbol(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open and `name` is a C string.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }

    /// # Safety
    /// `F` must be the function pointer type that matches the symbol's definition.
    pub unsafe fn function<F: Copy>(self, name: &CStr) -> Result<F, String> {
        const { assert!(size_of::<F>() == size_of::<usize>()) };
        let address = self.symbol(name).ok_or_else(|| format!("the JDK's native library lacks {name:?}"))?;
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }

    /// # Safety
    /// Nothing may use the library, or a copy of this handle, afterwards.
    pub unsafe fn close(self) {
        // SAFETY: the handle is open.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

/// The path by which the library that holds `address` was loaded. Symbolic links are not resolved.
pub fn library_containing(address: usize) -> Option<PathBuf> {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` accepts any address, and on success fills `info`, whose file name is a C string.
    unsafe {
        (libc::dladdr(address as *const c_void, info.as_mut_ptr()) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(info.assume_init().dli_fname).to_bytes()).into())
    }
}

/// The address of a symbol of the program, or of a library that was loaded for all to see.
pub fn global_symbol(name: &CStr) -> Option<usize> {
    // SAFETY: the name is a C string.
    NonNull::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).map(|address| address.addr().get())
}

/// What the linker has derived from the contents of the library that holds `address`.
pub fn build_id(address: usize) -> Option<Vec<u8>> {
    struct Search {
        address: usize,
        id: Option<Vec<u8>>,
    }

    unsafe extern "C" fn visit(library: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> i32 {
        // SAFETY: the system describes a loaded library, whose notes are mapped, and `search` is the one below.
        unsafe {
            let (library, search) = (&*library, &mut *search.cast::<Search>());
            let segments = |kind| {
                let headers = std::slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()).iter();
                let of_kind = headers.filter(move |header| header.p_type == kind);
                of_kind.map(|header| ((library.dlpi_addr + header.p_vaddr) as usize, header.p_memsz as usize))
            };
            if !segments(libc::PT_LOAD).any(|(start, bytes)| (start..start + bytes).contains(&search.address)) {
                return 0;
            }
            let notes = |(start, bytes)| std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), bytes);
            search.id = segments(libc::PT_NOTE).map(notes).find_map(build_id_among).map(<[u8]>::to_vec);
            1
        }
    }

    let mut search = Search { address, id: None };
    // SAFETY: `visit` takes this pointer as what it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.id
}

fn build_id_among(mut notes: &[u8]) -> Option<&[u8]> {
    const GNU_BUILD_ID: usize = 3;
    loop {
        let (header, rest) = notes.split_first_chunk::<12>()?;
        let [name_bytes, bytes, kind] = [0, 1, 2].map(|index| u32::from_ne_bytes(header.as_chunks().0[index]) as usize);
        let (name, rest) = rest.split_at_checked(name_bytes.next_multiple_of(4))?;
        if kind == GNU_BUILD_ID && name == b"GNU\0" {
            return rest.get(..bytes);
        }
        notes = rest.get(bytes.next_multiple_of(4)..)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_is_reported_by_path() {
        assert!(Library::open(Path::new("/no such/libé.so")).err().unwrap().contains("/no such/libé.so"));
    }
}
