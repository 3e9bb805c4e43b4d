//! The VM's side of the class library: one file for each Java class, under that class's name.
//!
//! A file's `NATIVES` are run by the VM directly. Its public functions are for the `JVM_*` exports, which the JDK's own
//! C code calls.

use runtime::native::ClassNatives;

#[macro_use(eprintln)]
extern crate os;

pub mod java {
    pub mod lang {
        pub mod class;
        pub mod class_loader;
        pub mod double;
        pub mod float;
        pub mod invoke {
            pub mod method_handle;
            pub mod method_handle_natives;
            pub mod var_handles;
        }
        mod live_stack_frame_info;
        pub mod module;
        pub mod object;
        pub mod r#ref {
            pub mod phantom_reference;
            pub mod reference;
        }
        pub mod reflect {
            pub mod array;
            pub mod executable;
            pub mod field;
            pub mod record_component;
        }
        pub mod runtime;
        pub mod stack_frame_info;
        pub mod stack_stream_factory;
        pub mod stack_trace_element;
        pub mod string;
        pub mod system;
        pub mod thread;
        pub mod throwable;
        pub mod virtual_thread;
    }
    pub mod nio {
        pub mod direct_byte_buffer;
    }
    pub mod util {
        pub mod zip {
            pub mod inflater;
            mod inflation;
        }
    }
}
pub mod jdk {
    pub mod internal {
        pub mod foreign {
            pub mod abi {
                pub mod native_entry_point;
                pub mod upcall_linker;
                pub mod upcall_stubs;
            }
        }
        pub mod loader {
            pub mod boot_loader;
        }
        pub mod misc {
            pub mod scoped_memory_access;
            pub mod signal;
            pub mod unsafe_;
            pub mod vm;
        }
        pub mod reflect {
            pub mod constant_pool;
            pub mod native_accessor;
            pub mod reflection;
        }
        pub mod util {
            pub mod system_props;
        }
        pub mod value {
            pub mod value_class;
        }
        pub mod vm {
            pub mod continuation;
            pub mod thread_snapshot;
            pub mod vector {
                pub mod vector_support;
            }
            pub mod vm_support;
        }
    }
}

mod support;

pub static ALL: &[&ClassNatives] = &[
    &java::lang::class::NATIVES,
    &java::lang::double::NATIVES,
    &java::lang::float::NATIVES,
    &java::lang::invoke::method_handle::NATIVES,
    &java::lang::invoke::method_handle_natives::NATIVES,
    &java::lang::invoke::var_handles::NATIVES,
    &java::lang::object::NATIVES,
    &java::lang::r#ref::phantom_reference::NATIVES,
    &java::lang::r#ref::reference::NATIVES,
    &java::lang::reflect::array::NATIVES,
    &java::lang::string::NATIVES,
    &java::lang::system::NATIVES,
    &java::lang::thread::NATIVES,
    &java::lang::throwable::NATIVES,
    &java::lang::virtual_thread::NATIVES,
    &java::util::zip::inflater::NATIVES,
    &jdk::internal::foreign::abi::native_entry_point::NATIVES,
    &jdk::internal::foreign::abi::upcall_linker::NATIVES,
    &jdk::internal::foreign::abi::upcall_stubs::NATIVES,
    &jdk::internal::misc::scoped_memory_access::NATIVES,
    &jdk::internal::misc::unsafe_::NATIVES,
    &jdk::internal::reflect::reflection::NATIVES,
    &jdk::internal::vm::continuation::NATIVES,
    &jdk::internal::vm::vector::vector_support::NATIVES,
    &jdk::internal::vm::vector::vector_support::PAYLOAD_NATIVES,
];
