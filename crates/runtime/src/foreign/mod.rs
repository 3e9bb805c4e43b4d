//! The VM's half of `java.lang.foreign`: calls to and from C, and closing arenas that several threads use.

mod downcall;
mod sessions;
mod upcall;

use std::sync::LazyLock;

use codegen::abi::foreign::Place;
pub use downcall::{downcall_target, downcall_target_offset, free_downcall};
use hashbrown::HashMap;
use layout::LowId;
use model::{Class, field_offset};
use once_cell::race::OnceNonZeroUsize;
use parking_lot::Mutex;
pub use sessions::await_scoped_accesses;
pub(crate) use sessions::is_in_scoped_access;
pub use upcall::{free_upcall, new_upcall};

use crate::code::CodeSpaceFull;
use crate::foreign::upcall::Entries;
use crate::{Handle, JResult, Root, Thread, Thrown, gc};

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";
const METHOD_TYPE: &str = "java/lang/invoke/MethodType";

/// The stubs that calls to and from C go through.
struct Foreign {
    /// The roots that keep the classes of entry points, by the method's id.
    downcalls: LazyLock<Mutex<HashMap<LowId, Root>>>,
    /// Those whose entry points are gone, though a thread may still be in the call.
    freed_downcalls: Mutex<Vec<(LowId, Root)>>,
    upcalls: LazyLock<Mutex<Entries>>,
    upcall_stub: OnceNonZeroUsize,
}

static FOREIGN: Foreign = Foreign {
    downcalls: LazyLock::new(Mutex::default),
    freed_downcalls: Mutex::new(Vec::new()),
    upcalls: LazyLock::new(Mutex::default),
    upcall_stub: OnceNonZeroUsize::new(),
};

/// Decodes a `VMStorage[]`.
fn places(t: &mut Thread, storages: Handle) -> JResult<Vec<Option<Place>>> {
    let mut decode = |index| {
        let Some(storage) = t.get_element(storages, index) else { return Ok(None) };
        let kind = storage.get(field_offset!(STORAGE, "type"));
        let size = storage.get(field_offset!(STORAGE, "segmentMaskOrSize"));
        let place = codegen::target::foreign::place(kind, size, storage.get(field_offset!(STORAGE, "indexOrOffset")));
        place.map(Some).ok_or_else(|| {
            t.throw(
                "java/lang/UnsupportedOperationException",
                format!("Sleipnir cannot pass a value in storage of type {kind}"),
            )
        })
    };
    (0..storages.length()).map(&mut decode).collect()
}

/// The classes of a `MethodType`'s parameters and result.
fn signature<'s>(t: &Thread<'s>, method_type: Handle) -> (Vec<&'s Class>, &'s Class) {
    let field = |offset| t.get_ref(method_type, offset).expect("a complete method type");
    let parameters = field(field_offset!(METHOD_TYPE, "ptypes"));
    let parameters = (0..parameters.length()).filter_map(|index| t.get_element(parameters, index));
    (
        parameters.map(Handle::mirrored_class).collect(),
        Handle::mirrored_class(field(field_offset!(METHOD_TYPE, "rtype"))),
    )
}

/// The descriptor of the class, as method handles erase it.
fn basic_type(class: &Class) -> &'static str {
    match class.name().0 {
        _ if !class.is_primitive() => "Ljava/lang/Object;",
        b"long" => "J",
        b"float" => "F",
        b"double" => "D",
        b"void" => "V",
        _ => "I",
    }
}

fn is_float(class: &Class) -> bool {
    matches!(basic_type(class), "F" | "D")
}

fn throw_full(t: &mut Thread, full: CodeSpaceFull) -> Thrown {
    t.throw("java/lang/OutOfMemoryError", full.to_string())
}

pub(crate) fn initialize() {
    gc::add_participant(&FOREIGN);
}
