//! Memory, timers, properties, search paths and other matters of the whole VM.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Name;
use natives::jdk::internal::util::system_props;
use runtime::classes::{self, boot_path};
use runtime::{Thread, post, thread, vm};

use crate::entry::{Text, c_structures, functions};
use crate::error::{self, Error, Result};
use crate::memory;
use crate::phase::Phase;

/// `jvmtiTimerKind`.
const CPU_TIME: i32 = 31;
const ELAPSED_TIME: i32 = 32;
/// `jvmtiJlocationFormat`.
const BYTECODE_INDEX: i32 = 1;

const CLASS_PATH: &[u8] = b"java.class.path";

c_structures! {
    struct TimerInfo { max_value: i64, may_skip_forward: u8, may_skip_backward: u8, kind: i32, reserved: [i64; 2] }
}

fn timer(kind: i32) -> Result<TimerInfo> {
    Ok(TimerInfo { max_value: -1, may_skip_forward: 0, may_skip_backward: 0, kind, reserved: [0; 2] })
}

fn properties() -> BTreeMap<Vec<u8>, Vec<u8>> {
    system_props::system_properties().into_iter().collect()
}

fn path_of(text: &CStr) -> PathBuf {
    OsStr::from_bytes(text.to_bytes()).into()
}

fn jni_table_length() -> usize {
    jni::TABLE_LENGTH - usize::from(vm().jdk.version < 28)
}

fn append_to_system_loader(t: &mut Thread, jar: &CStr) -> Result {
    Error::IllegalArgument.unless(boot_path::is_jar(path_of(jar)))?;
    let loader = classes::system_loader(t)?;
    let loader = t.loader_object(loader).ok_or(Error::ClassLoaderUnsupported)?;
    let append = loader
        .class()
        .find_method(Name::new("appendToClassPathForInstrumentation"), Name::new("(Ljava/lang/String;)V"));
    let jar = jni::platform_string(t, jar.to_bytes())?;
    Ok(t.call(append.ok_or(Error::ClassLoaderUnsupported)?, &[loader.into(), jar.into()])?)
}

functions! {
    #[anywhere(ANY)]
    fn Allocate(_, _, bytes: i64) -> usize {
        Ok(memory::allocate(usize::try_from(bytes).map_err(|_| Error::IllegalArgument)?)?.expose_provenance())
    }

    #[anywhere(ANY)]
    fn Deallocate(_, _, block: *const u8) {
        // SAFETY: the agent gives back what it has got from the VM.
        unsafe { memory::free(block.cast_mut()) };
        Ok(())
    }

    #[anywhere(ANY)]
    fn GetPhase(_, call) -> i32 {
        Ok(call.phase().number())
    }

    #[anywhere(ANY)]
    fn GetVersionNumber(_, _) -> i32 {
        Ok(0x3000_0000 | i32::from(vm().jdk.version) << 16)
    }

    #[anywhere(ANY)]
    fn GetErrorName(_, _, code: i32) -> Text {
        error::name_of(code).map(|name| Text(name.into())).ok_or(Error::IllegalArgument)
    }

    #[anywhere(ANY)]
    fn GetJLocationFormat(_, _) -> i32 {
        Ok(BYTECODE_INDEX)
    }

    #[anywhere(ANY)]
    fn SetVerboseFlag(_, _, flag: i32, is_on: bool) {
        match flag {
            1 => post!(VerbositySet { topic: "gc", is_on }),
            2 => post!(VerbositySet { topic: "class", is_on }),
            // The VM has nothing to say about JNI, or about other matters.
            _ => return Error::IllegalArgument.unless(matches!(flag, 0 | 4)),
        }
        Ok(())
    }

    #[anywhere(ANY)]
    fn GetAvailableProcessors(_, _) -> i32 {
        Ok(vm().resources.processors() as i32)
    }

    #[anywhere(ANY)]
    fn GetTime(_, _) -> i64 {
        Ok(os::clock::monotonic_nanos())
    }

    #[anywhere(ANY)]
    fn GetTimerInfo(_, _) -> TimerInfo {
        timer(ELAPSED_TIME)
    }

    #[anywhere(STARTED, GetCurrentThreadCpuTime)]
    fn GetCurrentThreadCpuTimerInfo(_, _) -> TimerInfo {
        timer(CPU_TIME)
    }

    #[anywhere(LIVE, GetThreadCpuTime)]
    fn GetThreadCpuTimerInfo(_, _) -> TimerInfo {
        timer(CPU_TIME)
    }

    #[anywhere(ON_LOAD_OR_LIVE)]
    fn GetSystemProperties(_, _) => [Text] {
        Ok(properties().into_keys().map(Text).collect())
    }

    #[anywhere(ON_LOAD_OR_LIVE)]
    fn GetSystemProperty(_, _, name: &CStr) -> Text {
        properties().remove(name.to_bytes()).map(Text).ok_or(Error::NotAvailable)
    }

    // With no value, it only asks whether the property can be set.
    #[anywhere(ON_LOAD)]
    fn SetSystemProperty(_, _, name: &CStr, value: Option<&CStr>) {
        let name = name.to_bytes();
        let is_fixed = name.starts_with(b"java.vm.") && name != b"java.vm.info" || name == b"jdk.debug";
        Error::NotAvailable.unless(!is_fixed && properties().contains_key(name))?;
        value.map(|value| system_props::set(name, value.to_bytes())).ok_or(Error::NullPointer)
    }

    #[anywhere(ON_LOAD_OR_LIVE)]
    fn AddToBootstrapClassLoaderSearch(_, _, entry: &CStr) {
        Error::IllegalArgument.unless(Phase::current() == Phase::OnLoad || boot_path::is_jar(path_of(entry)))?;
        boot_path::append(path_of(entry));
        Ok(())
    }

    #[in_vm_if_attached(ON_LOAD_OR_LIVE)]
    fn AddToSystemClassLoaderSearch(t, _, entry: &CStr) {
        if Phase::current() == Phase::Live {
            return append_to_system_loader(t.ok_or(Error::UnattachedThread)?, entry);
        }
        let old = properties().remove(CLASS_PATH).filter(|old| !old.is_empty()).map(|old| [&old, &b":"[..]].concat());
        system_props::set(CLASS_PATH, &[&old.unwrap_or_default(), entry.to_bytes()].concat());
        Ok(())
    }

    #[in_vm(STARTED)]
    fn GetJNIFunctionTable(t, _) -> Vec<usize> {
        let table = t.words.jni_functions.load(Relaxed) as *const usize;
        // SAFETY: every thread has a whole table, and none is freed.
        Ok(unsafe { std::slice::from_raw_parts(table, jni::TABLE_LENGTH) }.to_vec())
    }

    #[in_vm(STARTED)]
    fn SetJNIFunctionTable(t, _, table: NonNull<usize>) {
        // SAFETY: the agent has a table as long as its JDK's.
        let mut copy = unsafe { std::slice::from_raw_parts(table.as_ptr(), jni_table_length()) }.to_vec();
        copy.resize(jni::TABLE_LENGTH, 0);
        thread::replace_jni_functions(t, copy.leak().as_ptr().expose_provenance());
        Ok(())
    }
}
