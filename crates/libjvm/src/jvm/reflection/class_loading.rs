//! Finds and defines classes for `Class`, `ClassLoader` and `MethodHandles.Lookup`.

use std::ffi::CStr;

use classfile::Name;
use runtime::loader::{Definition, Hidden};
use runtime::{Class, Handle, JResult, Loader, Thread};

const NESTMATE: i32 = 0x1;
const HIDDEN: i32 = 0x2;
const STRONG: i32 = 0x4;
const ACCESS_VM_ANNOTATIONS: i32 = 0x8;

fn name_of(text: &CStr) -> Name<'_> {
    Name(text.to_bytes())
}

/// A binary name with slashes for its dots.
pub(super) fn internal_name(t: &Thread, name: Handle) -> Vec<u8> {
    t.read_name(name).into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
}

fn for_name(t: &mut Thread, name: &CStr, initialize: bool, loader: Option<Handle>) -> JResult<&'static Class> {
    let Some(class) = Loader::of(t, loader).load(t, name_of(name))? else {
        return Err(t.throw("java/lang/ClassNotFoundException", name_of(name).to_str()));
    };
    if initialize {
        class.initialize(t)?;
    }
    Ok(class)
}

/// # Safety
/// `start` must point to `length` bytes that outlive the result.
unsafe fn class_bytes<'a>(start: *const u8, length: i32) -> &'a [u8] {
    // SAFETY: the caller vouches for the bytes.
    if length > 0 { unsafe { std::slice::from_raw_parts(start, length as usize) } } else { &[] }
}

crate::entry! {
    fn JVM_FindPrimitiveClass(t, name: &CStr) -> JResult<&'static Class> {
        let class = Class::primitives().iter().copied().find(|class| class.name.0 == name.to_bytes());
        class.ok_or_else(|| t.throw("java/lang/ClassNotFoundException", name_of(name).to_str()))
    }

    fn JVM_FindClassFromBootLoader(t, name: &CStr) -> JResult<Option<&'static Class>> {
        Loader::boot().load(t, name_of(name))
    }

    fn JVM_FindClassFromCaller(t, name: &CStr, initialize: bool, loader: Option<Handle>, _caller: usize) -> JResult<&'static Class> {
        for_name(t, name, initialize, loader)
    }

    fn JVM_FindClassFromLoader(t, name: &CStr, initialize: bool, loader: Option<Handle>) -> JResult<&'static Class> {
        for_name(t, name, initialize, loader)
    }

    fn JVM_FindLoadedClass(t, loader: Option<Handle>, name: Option<Handle>) -> JResult<Option<&'static Class>> {
        let loader = Loader::of(t, loader);
        Ok(name.and_then(|name| loader.find_loaded(Name(&internal_name(t, name)))))
    }

    fn JVM_DefineClassWithSource(
        t,
        name: Option<&CStr>,
        loader: Option<Handle>,
        start: *const u8,
        length: i32,
        protection_domain: Option<Handle>,
        source: Option<&CStr>,
    ) -> JResult<&'static Class> {
        let source = source.map(|source| name_of(source).to_str());
        let definition = Definition { name: name.map(name_of), protection_domain, source: source.as_deref(), hidden: None };
        // SAFETY: the caller passes a buffer and its length.
        Loader::of(t, loader).define(t, unsafe { class_bytes(start, length) }, definition)
    }

    fn JVM_LookupDefineClass(
        t,
        lookup: &'static Class,
        name: Option<&CStr>,
        start: *const u8,
        length: i32,
        protection_domain: Option<Handle>,
        initialize: bool,
        flags: i32,
        class_data: Option<Handle>,
    ) -> JResult<&'static Class> {
        let nest_host = (flags & NESTMATE != 0).then(|| lookup.nest_host(t)).transpose()?;
        let privileged = flags & ACCESS_VM_ANNOTATIONS != 0;
        let hidden = (flags & HIDDEN != 0).then_some(Hidden { nest_host, class_data, privileged, stands_alone: flags & STRONG == 0 && runtime::vm().options.class_unloading });
        let source = lookup.name.to_str();
        let definition = Definition { name: name.map(name_of), protection_domain, source: Some(&source), hidden };
        // SAFETY: the caller passes a buffer and its length.
        let class = lookup.loader.define(t, unsafe { class_bytes(start, length) }, definition)?;
        if initialize { class.initialize(t) } else { class.link(t) }?;
        Ok(class)
    }
}
