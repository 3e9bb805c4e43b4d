//! The one VM of this process.

use std::sync::OnceLock;

use heap::Heap;
use layout::reference::HeapGeometry;

use crate::options::Options;
use crate::{exec, gc};

pub struct Vm {
    pub options: Options,
    /// The feature release of the JDK above the VM: 25 or 28.
    pub jdk: u16,
    pub heap: Heap,
    pub geometry: HeapGeometry,
}

static VM: OnceLock<Vm> = OnceLock::new();

/// Reserves the VM's memory and generates its stubs. No class is loaded yet: see [`crate::loader::load_core_classes`].
pub fn create_vm(options: Options, jdk: u16) -> Result<&'static Vm, String> {
    let heap = gc::create_heap(&options)?;
    crate::metadata::reserve()?;
    let geometry = heap.geometry();
    VM.set(Vm { options, jdk, heap, geometry }).map_err(|_| "a VM already exists in this process")?;
    exec::initialize()?;
    Ok(vm())
}

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

pub fn try_vm() -> Option<&'static Vm> {
    VM.get()
}

impl Vm {
    /// Whether value classes can exist in this run.
    pub fn has_value_classes(&self) -> bool {
        self.jdk >= 28 && self.options.enable_preview
    }
}
