//! What `CompiledMethodLoad` says of code: the bytecode that each stretch of it stands for, and what is inlined there.

use std::ops::Range;

use runtime::code::CodeBlob;

use crate::method_id::MethodId;

/// It names no metadata, so it may outlast the code.
pub(super) struct CodeMap {
    pub method: MethodId,
    pub addresses: Range<usize>,
    stretches: Vec<Stretch>,
}

/// Both lists begin with the innermost method.
struct Stretch {
    addresses: Range<usize>,
    methods: Vec<MethodId>,
    bcis: Vec<i32>,
}

/// `jvmtiAddrLocationMap`.
#[repr(C)]
pub(super) struct AddressLocation {
    start: usize,
    location: i64,
}

/// `PCStackInfo` of `jvmticmlr.h`.
#[repr(C)]
struct StackInfo {
    end: usize,
    depth: i32,
    methods: *const MethodId,
    bcis: *const i32,
}

/// `jvmtiCompiledMethodLoadInlineRecord`.
#[repr(C)]
pub(super) struct InlineRecord {
    kind: i32,
    version: [i32; 2],
    next: usize,
    count: i32,
    stacks: *const StackInfo,
}

const INLINE_INFO: i32 = 2;

impl CodeMap {
    pub fn of(code: &CodeBlob) -> Self {
        let (addresses, mut stretches) = (code.addresses(), Vec::<Stretch>::new());
        code.visit_stretches(|start, activations| {
            let places = activations.map(|activation| activation.location());
            let (methods, bcis) =
                places.map(|at| (MethodId::of_body(at.body), at.bci.map_or(-1, |bci| bci as i32))).unzip();
            stretches.last_mut().into_iter().for_each(|previous| previous.addresses.end = start);
            stretches.push(Stretch { addresses: start..addresses.end, methods, bcis });
        });
        Self { method: MethodId::of(code.method()), addresses, stretches }
    }

    /// Gives `send` the two tables in C's form.
    pub fn lend(&self, send: impl FnOnce(&[AddressLocation], &InlineRecord)) {
        let location = |stretch: &Stretch| AddressLocation {
            start: stretch.addresses.start,
            location: stretch.bcis.last().copied().unwrap_or(-1).into(),
        };
        let stack = |stretch: &Stretch| StackInfo {
            end: stretch.addresses.end,
            depth: stretch.methods.len() as i32,
            methods: stretch.methods.as_ptr(),
            bcis: stretch.bcis.as_ptr(),
        };
        let locations: Vec<_> = self.stretches.iter().map(location).collect();
        let stacks: Vec<_> = self.stretches.iter().map(stack).collect();
        let count = stacks.len() as i32;
        send(&locations, &InlineRecord { kind: INLINE_INFO, version: [1, 0], next: 0, count, stacks: stacks.as_ptr() });
    }
}
