//! Finds the C function of a native method.

use std::cell::Cell;
use std::ffi::CString;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Release;

use classfile::Name;
use model::{Class, Method};
use os::library::Library;
use parking_lot::RwLock;
use runtime::{JResult, Thread, exit, known_method, post, vm};

use crate::symbols::jni_symbols;

/// What agents have added to the search.
struct Additions {
    libraries: RwLock<Vec<Library>>,
    /// An agent wraps a native method by putting a prefix before its name. These are in the order in which that
    /// happens.
    prefixes: RwLock<Vec<Vec<u8>>>,
}

static ADDITIONS: Additions = Additions { libraries: RwLock::new(Vec::new()), prefixes: RwLock::new(Vec::new()) };

pub fn add_agent_library(library: Library) {
    ADDITIONS.libraries.write().push(library);
}

pub fn set_native_prefixes(prefixes: Vec<Vec<u8>>) {
    *ADDITIONS.prefixes.write() = prefixes;
}

/// Returns the function that is bound, which a listener may have replaced.
pub(crate) fn bind(t: &mut Thread, method: &Method, function: usize) -> usize {
    let function = &Cell::new(function);
    post!(t, NativeBound { method, function });
    method.jni_function.store(function.get(), Release);
    function.get()
}

#[cold]
pub(crate) fn link(t: &mut Thread, method: &Method) -> JResult<usize> {
    let mut found = find(t, method)?;
    if let (None, Some(wrapper)) = (found, wrapper_of(method)) {
        found = find(t, wrapper)?;
    }
    let function = found.ok_or_else(|| t.throw("java/lang/UnsatisfiedLinkError", format!("'{method}'")))?;
    Ok(bind(t, method, function))
}

/// The method that has taken over the name which a native had before agents prefixed it.
fn wrapper_of(native: &Method) -> Option<&Method> {
    let strip = |name, prefix: &Vec<u8>| <[u8]>::strip_prefix(name, &**prefix).unwrap_or(name);
    let name = ADDITIONS.prefixes.read().iter().rev().fold(native.name().0, strip);
    native.class().find_method(Name(name), native.descriptor().0).filter(|wrapper| !wrapper.is_native())
}

/// The reverse of [`wrapper_of`].
pub(crate) fn wrapped_native<'a>(class: &'a Class, wrapper: &Method) -> Option<&'a Method> {
    let mut name = wrapper.name().0.to_vec();
    for prefix in ADDITIONS.prefixes.read().iter() {
        let prefixed = [&**prefix, &name].concat();
        match class.find_method(Name(&prefixed), wrapper.descriptor().0) {
            Some(method) if method.is_native() => return Some(method),
            Some(_) => name = prefixed,
            None => {}
        }
    }
    None
}

/// By the symbols that go with the name of `method`.
fn find(t: &mut Thread, method: &Method) -> JResult<Option<usize>> {
    let symbols =
        jni_symbols(&method.class().name().to_str(), &method.name().to_str(), &method.descriptor().0.to_str());
    let find_in = |library: Library| {
        symbols.iter().find_map(|symbol| Some(library.symbol(&CString::new(symbol.as_str()).ok()?)?.as_ptr() as usize))
    };
    if let Some(function) = method.class().loader().is_boot().then(|| find_in(java_library())).flatten() {
        return Ok(Some(function));
    }
    for symbol in &symbols {
        if let function @ 1.. = find_in_loader(t, method, symbol)? {
            return Ok(Some(function));
        }
    }
    Ok(ADDITIONS.libraries.read().iter().copied().find_map(find_in))
}

fn java_library() -> Library {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    *LIBRARY.get_or_init(|| vm().jdk.library("java").unwrap_or_else(|cause| exit::during_start(&cause)))
}

fn find_in_loader(t: &mut Thread, method: &Method, symbol: &str) -> JResult<usize> {
    if !vm().is_library_ready() {
        exit::during_start(&format!("java.lang.UnsatisfiedLinkError: '{method}'"));
    }
    let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
    let find_native = known_method!(t, "java/lang/ClassLoader", "findNative", descriptor)?;
    let (symbol, name) = (t.new_string(symbol)?, t.new_string_from_name(method.name())?);
    let loader = t.loader_object(method.class().loader());
    Ok(t.call::<i64>(find_native, &[loader.into(), method.class().into(), symbol.into(), name.into()])? as usize)
}
