//! The C face of the VM: JNI, the `JVM_*` functions that the JDK's libraries import, and the VM's own natives.

#[macro_use(print, println, eprint, eprintln)]
extern crate runtime;

mod compile_all;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x64.rs")]
mod cpu;
mod entry;
mod jni;
mod jvm;
mod management;

pub(crate) use entry::entry;
