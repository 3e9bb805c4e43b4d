//! The classes that the graphs of the tests name, and a runtime that knows nothing else.

use classfile::{Access as Flags, MethodDescriptor, Name};
use layout::hub::flags;
use layout::{ClassId, FieldSlot, HeapGeometry, Primitive, RefEncoding, Storage};
use optimizer::context::Context;
use optimizer::interface::*;
use optimizer::ir::{Access, Graph};
use optimizer::remarks::{Inlining, Observer, Place, Remark};
use optimizer::text::{self, Names, Printer};

struct Class {
    name: &'static str,
    flags: u32,
    element: Option<Primitive>,
}

const fn instance(name: &'static str, flags: u32) -> Class {
    Class { name, flags, element: None }
}

const fn array(name: &'static str, element: Primitive) -> Class {
    Class { name, flags: flags::ARRAY, element: Some(element) }
}

/// All extend `Object`, and only that is not final. An instance has 8 bytes of fields, from offset 8 on.
const CLASSES: [Class; 13] = [
    instance("java/lang/Object", 0),
    instance("Point", 0),
    instance("Link", 0),
    instance("Success", 0),
    instance("Failure", 0),
    instance("Pair", flags::VALUE),
    instance("java/lang/ref/WeakReference", 0),
    array("[B", Primitive::Byte),
    array("[I", Primitive::Int),
    array("[F", Primitive::Float),
    array("[J", Primitive::Long),
    instance("Move", flags::VALUE | flags::TAGGABLE),
    instance("Turn", flags::VALUE | flags::TAGGABLE),
];

const FIRST_HUB: usize = 0x7100_0000;
const HUB_SIZE: usize = 0x1000;
const COUNTER_ADDRESS: u64 = 0xc0000;
const LEAF_ADDRESS: u64 = 0x1eaf0;

fn class_id(index: usize) -> ClassId {
    ClassId::new((FIRST_HUB + index * HUB_SIZE) as u32).unwrap()
}

pub struct World {
    pub target: Target,
    /// The speculations with these reasons have failed, wherever they are.
    pub failed: Vec<Reason>,
    pair_fields: [FieldSlot; 2],
}

impl Default for World {
    /// Narrow references, and vectors of 16 bytes without mask registers.
    fn default() -> Self {
        let target = Target {
            heap: HeapGeometry { references: RefEncoding::Narrow { shift: 0 }, card_base: 0 },
            has_value_classes: true,
            lends_values: true,
            reorders_stores: false,
            whole_16_bytes: None,
            has_fma: true,
            has_rounding: true,
            has_bit_counts: true,
            vector_bytes: 16,
            vector_registers: 16,
            has_mask_registers: false,
            least_compressed_lane: 4,
            has_pair_products: true,
        };
        let pair_fields = [8, 12].map(|offset| FieldSlot::new(offset, Storage::Primitive(Primitive::Int)));
        Self { target, failed: Vec::new(), pair_fields }
    }
}

impl World {
    /// With the verifier on.
    pub fn context(&self) -> Context<'_> {
        let request = Request {
            method: MethodId(0),
            osr: None,
            lending: None,
            fails_guards: false,
            takes_each_exit: false,
            verify: true,
            trace_inlining: false,
            trace: false,
        };
        Context::new(self, &self.target, request)
    }

    pub fn print(&self, graph: &Graph, names: &mut Names) -> String {
        Printer::new(graph, self, names).whole_graph()
    }
}

pub fn parse(text: &str) -> Result<(Graph, Names), String> {
    let mut names = Names::default();
    for (index, class) in CLASSES.iter().enumerate() {
        names.add_class(class_id(index), class.name);
    }
    let graph = text::parse(text, &mut names).map_err(|error| error.to_string())?;
    Ok((graph, names))
}

impl Observer for World {
    fn call(&self, _: &Place, _: MethodId, _: f32, _: Inlining) {}

    fn wants_graphs(&self) -> bool {
        false
    }

    fn graph(&self, _: &str, _: String) {}

    fn counter(&self, _: &Place, _: Remark) -> Option<u64> {
        Some(COUNTER_ADDRESS)
    }
}

/// Declares methods that need bytecode, profiles or a heap.
macro_rules! unanswered {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $(_: $parameter),*) -> $result {
            panic!("the tests' runtime cannot answer `{}`", stringify!($name))
        })*
    };
}

impl Environment for World {
    fn class(&self, id: ClassId) -> ClassInfo<'_> {
        let index = (id.get() as usize - FIRST_HUB) / HUB_SIZE;
        let class = &CLASSES[index];
        let is_object = index == 0;
        let element_info =
            |it: Primitive| ElementInfo { storage: Storage::Primitive(it), class: None, shift: it.size_shift() };
        ClassInfo {
            name: Name::new(class.name),
            type_id: id,
            superclass: (!is_object).then(|| class_id(0)),
            access: if is_object { Flags::empty() } else { Flags::FINAL },
            flags: class.flags,
            check_offset: 64,
            instance_size: 16,
            element: class.element.map(element_info),
            is_reference: class.name.starts_with("java/lang/ref/"),
            initialization: Initialization::Done,
            is_sealed: false,
            flat: None,
            align_16: false,
            vector: None,
        }
    }

    /// All have one name, which a text must then tell apart.
    fn method(&self, _: MethodId) -> MethodInfo<'_> {
        MethodInfo {
            holder: class_id(0),
            name: Name::new("method"),
            descriptor: MethodDescriptor(Name::new("()V")),
            access: Flags::STATIC,
            annotations: Default::default(),
            code: None,
            never_inline: false,
            optimized_size: None,
        }
    }

    fn boot_class(&self, name: &str) -> Option<ClassId> {
        CLASSES.iter().position(|class| class.name == name).map(class_id)
    }

    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        class == of || of == class_id(0)
    }

    /// No field is known to be final, or to have a class.
    fn field_at(&self, _: ClassId, _: u32) -> Option<FieldInfo> {
        None
    }

    fn value_leaves(&self, _: ClassId) -> &[FieldSlot] {
        &self.pair_fields
    }

    fn has_failed(&self, speculation: Speculation) -> bool {
        self.failed.contains(&speculation.reason)
    }

    fn observer(&self) -> Option<&dyn Observer> {
        Some(self)
    }

    fn new_counter(&self) -> u64 {
        COUNTER_ADDRESS
    }

    fn leaf(&self, _: Leaf) -> u64 {
        LEAF_ADDRESS
    }

    unanswered! {
        signature_class(MethodId, Option<usize>) -> Option<ClassId>;
        linker(MethodId) -> Option<Linker>;
        linker_offsets() -> LinkerOffsets;
        array_of(ClassId) -> Option<ClassId>;
        mirror(ClassId) -> ObjectId;
        field_named(ClassId, &str) -> Option<FieldInfo>;
        instance_fields(ClassId) -> Vec<FieldInfo>;
        constant(MethodId, u16) -> Option<Constant>;
        class_at(MethodId, u16) -> Option<ClassId>;
        field_site(MethodId, u32) -> Option<FieldInfo>;
        call_descriptor(MethodId, u32) -> MethodDescriptor<'_>;
        call_site(MethodId, u32) -> Option<CallSite>;
        select(ClassId, MethodId) -> Option<MethodId>;
        assume_unique_target(ClassId, MethodId) -> Option<MethodId>;
        assume_unique_class(ClassId) -> Option<ClassId>;
        few_subclasses(ClassId, usize) -> Vec<ClassId>;
        assume_no_finalizer(ClassId) -> bool;
        assume_writers(ClassId) -> Writers;
        assume_mask_key(ClassId) -> u128;
        assume_call_site_target(ObjectId, u32) -> Option<ObjectId>;
        class_of(ObjectId) -> ClassId;
        read(ObjectId, u32, Access) -> Constant;
        mirrored_class(ObjectId) -> Option<ClassId>;
        linker_target(MethodId, ObjectId) -> Option<(MethodId, Dispatch)>;
        locate(ObjectId) -> ObjectLocation;
        invocations(MethodId) -> u64;
        branch_profile(MethodId, u32) -> Option<(u32, u32)>;
        switch_profile(MethodId, u32) -> Option<Vec<u32>>;
        type_profile(MethodId, u32) -> Option<TypeProfile>;
        exception_seen(MethodId, u32) -> bool;
        request_lending(MethodId, &Lending, bool) -> u32;
        lending(u32) -> Lending;
        allows_intrinsic(MethodId) -> bool;
    }
}
