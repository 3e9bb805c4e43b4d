//! All that the optimizer knows of the runtime and the CPU.
//!
//! No query loads, links or initializes a class, or runs Java code; what has not happened yet is `None`.

use classfile::{Access, Code, MethodDescriptor, Name, VmAnnotations};
use layout::reference::HeapGeometry;
use layout::{ClassId, FieldSlot, Storage};
use smallvec::SmallVec;

use crate::ir::{self, Kind};
pub use crate::ir::{MethodId, ObjectId, ObjectLocation, Reason, RuntimeCall, Speculation};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Null,
    Object(ObjectId),
}

#[derive(Clone, Copy)]
pub struct MethodInfo<'a> {
    pub holder: ClassId,
    pub name: Name<'a>,
    pub descriptor: MethodDescriptor<'a>,
    pub access: Access,
    pub annotations: VmAnnotations,
    /// `None` if it is abstract or native, or if the VM replaces its bytecode.
    pub code: Option<&'a Code<'a>>,
    /// The user, or an earlier bail-out, forbids inlining it.
    pub never_inline: bool,
    /// The size in bytes of its optimized code, if it has some.
    pub optimized_size: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct ClassInfo<'a> {
    /// In internal form.
    pub name: Name<'a>,
    /// The class's first hub, which stands for it in type checks.
    pub type_id: ClassId,
    /// `Object` for interfaces and arrays.
    pub superclass: Option<ClassId>,
    pub access: Access,
    /// From `layout::hub::flags`.
    pub flags: u32,
    /// As in the hub.
    pub check_offset: u32,
    pub instance_size: u32,
    /// For an array.
    pub element: Option<ElementInfo>,
    /// It is a `java.lang.ref.Reference`, which the collector must see, so its allocation is never removed.
    pub is_reference: bool,
    pub is_sealed: bool,
    pub initialization: Initialization,
    /// For a flat array.
    pub flat: Option<layout::Flat>,
    /// Its objects must start at a multiple of 16.
    pub align_16: bool,
    /// For a concrete class of the Vector API. Its instances never change, and their identity does not matter.
    pub vector: Option<layout::vector::VectorLayout>,
}

impl ClassInfo<'_> {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ElementInfo {
    pub storage: Storage,
    /// For references.
    pub class: Option<ClassId>,
    pub shift: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initialization {
    /// Also a class whose initialization failed.
    NotStarted,
    Running,
    Done,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    /// What [`RuntimeCall::LoadField`] calls it.
    pub id: u64,
    /// The class that declares it.
    pub holder: ClassId,
    pub slot: FieldSlot,
    /// The declared class of a reference, if the holder's loader knows it.
    pub class: Option<ClassId>,
    pub is_final: bool,
    /// It is final, and nothing changes it once its object is constructed or its class initialized: a static final but
    /// for `System.in`, `out` and `err`, or a field of a record, a hidden class, a value class or a trusted class.
    /// The target of a `CallSite` is not.
    pub is_trusted: bool,
    /// For a `@Stable` field, one more than the number of dimensions of its type; else zero.
    pub stable_depth: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// Static, special, private or final.
    Direct,
    /// An index into the vtable.
    Virtual(u32),
    /// An index into the methods of the interface that declares the method.
    Interface(u32),
}

/// A resolved `invoke` instruction of any kind.
#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    /// For `invokedynamic` and for signature-polymorphic calls, the adapter that baseline code calls too.
    pub method: MethodId,
    pub dispatch: Dispatch,
    /// One more argument, after those on the operand stack.
    pub appendix: Option<ObjectId>,
    /// An interface that the receiver must implement, as the verifier does not check that.
    pub receiver_check: Option<ClassId>,
}

/// The method handle primitives, which the optimizer sees through when their target is a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linker {
    /// `invokeBasic`: the first argument is the method handle.
    InvokeBasic,
    /// `linkToStatic` and so on: the last argument is the member name.
    Static,
    Special,
    Virtual,
    Interface,
    /// `linkToNative`: like `Static`, but the last argument is another object, with the address of a cell at `target`.
    Native {
        target: u32,
    },
}

/// Where the fields are that lead from a method handle to its code.
#[derive(Clone, Copy, Debug)]
pub struct LinkerOffsets {
    /// In `MethodHandle`.
    pub form: u32,
    /// In `LambdaForm`.
    pub entry: u32,
    /// In `MemberName`: the address of a cell, an index into a table or else a negative number, and the holder.
    pub target: u32,
    pub index: u32,
    pub class: u32,
}

/// The classes seen at a call's receiver, a cast, an `instanceof`, or the array of an `aaload` or `aastore`.
#[derive(Clone, Debug, Default)]
pub struct TypeProfile {
    /// Hubs with their counts, the most frequent first.
    pub classes: SmallVec<[(ClassId, u32); 4]>,
    /// How many objects had some other class.
    pub others: u32,
    /// For an `aastore`, as the value.
    pub null_seen: bool,
    /// An adaptive array that had no layout yet. It is not among `classes`, where a facade appears as its storage.
    pub undecided_seen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// Seldom, and only the most frequent calls: enough to find out that the method is busy.
    Light,
    Thorough,
}

/// What is known of the receivers of a call under one chain of inlined callers.
pub enum CallerProfile {
    None,
    /// The code is to sample them.
    Wanted(Sampling),
    Sampled(TypeProfile),
}

impl TypeProfile {
    /// Whether it has seen objects, and no null.
    pub fn is_never_null(&self) -> bool {
        !self.null_seen && !self.classes.is_empty()
    }

    /// The class of all the objects that it has seen, if they had one.
    pub fn only_class(&self) -> Option<ClassId> {
        match self.classes[..] {
            [(class, _)] if self.others == 0 => Some(class),
            _ => None,
        }
    }

    /// How many objects it has seen.
    pub fn total(&self) -> f32 {
        self.classes.iter().map(|&(_, count)| count as f32).sum::<f32>() + self.others as f32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writers {
    /// Only the runtime may store, which settles it.
    Unknown,
    /// The thread whose first `lent` word is this.
    One(u64),
    /// With the address of the table of [regions](layout::flat::regions).
    Many { regions: u64 },
}

/// Whether a parameter or a result may be an image of a value and not an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lent {
    No,
    /// Of its declared class.
    Declared,
    /// Of this class, which is never unloaded. A parameter is then never of another.
    Exactly(ClassId),
    /// A parameter of a sealed type that is a taggable case of it, or null.
    Union,
}

/// The signature of a lending variant. Its receiver may be an image whenever the method's class allows that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lending {
    pub parameters: Vec<Lent>,
    pub result: Lent,
}

/// The runtime, for one compilation. The `assume_` methods record what they answer, so that a change invalidates the
/// code.
pub trait Environment {
    fn method(&self, method: MethodId) -> MethodInfo<'_>;
    /// The declared class of a parameter (not counting the receiver), or of the result for `None`.
    fn signature_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId>;
    fn linker(&self, method: MethodId) -> Option<Linker>;
    fn linker_offsets(&self) -> LinkerOffsets;

    fn class(&self, class: ClassId) -> ClassInfo<'_>;
    /// A class of the boot loader by its internal name, such as `java/lang/String` or `[I`.
    fn boot_class(&self, name: &str) -> Option<ClassId>;
    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool;
    /// The hub that `anewarray` gives an array of `element`. It may make the array class.
    fn array_of(&self, element: ClassId) -> Option<ClassId>;
    /// From which length on a new array of this class is adaptive.
    fn least_adaptive_length(&self, _array: ClassId) -> Option<u32> {
        None
    }
    /// The hub of the flat or tagged storage for elements of this class, once an adaptive array has had such.
    fn packed_storage(&self, _element: ClassId) -> Option<ClassId> {
        None
    }
    fn mirror(&self, class: ClassId) -> ObjectId;
    /// The instance field, maybe inherited, that starts at `offset`.
    fn field_at(&self, class: ClassId, offset: u32) -> Option<FieldInfo>;
    /// A field that `class` declares or inherits.
    fn field_named(&self, class: ClassId, name: &str) -> Option<FieldInfo>;
    /// All instance fields, inherited ones included.
    fn instance_fields(&self, class: ClassId) -> Vec<FieldInfo>;

    /// The primitives and references in a value object of this class, with those of its flat fields, by rising offset.
    fn value_leaves(&self, class: ClassId) -> &[FieldSlot];

    // Entries of the constant pool of `method`'s class.
    fn constant(&self, method: MethodId, index: u16) -> Option<Constant>;
    fn class_at(&self, method: MethodId, index: u16) -> Option<ClassId>;
    /// The field of the `getfield`, `putfield`, `getstatic` or `putstatic` at `bci`, if that links without an error.
    fn field_site(&self, method: MethodId, bci: u32) -> Option<FieldInfo>;
    /// The descriptor that the `invoke` instruction at `bci` names.
    fn call_descriptor(&self, method: MethodId, bci: u32) -> MethodDescriptor<'_>;
    /// The target of the `invoke` instruction at `bci`, if that links without an error.
    fn call_site(&self, method: MethodId, bci: u32) -> Option<CallSite>;

    /// What a virtual or interface call of `method` runs on an instance of `receiver`; `None` if it would throw.
    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The one method that such a call runs on instances of `receiver` and of all its subtypes so far.
    fn assume_unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The only class so far that can have instances and is a subtype of the class or interface `class`, which is no
    /// array. It may be `class` itself.
    fn assume_unique_class(&self, class: ClassId) -> Option<ClassId>;
    /// The classes that instances of this type can have so far, if there are at most `most`. Others may follow.
    fn few_subclasses(&self, class: ClassId, most: usize) -> Vec<ClassId>;
    /// Whether no subclass of `class` so far has a finalizer.
    fn assume_no_finalizer(&self, class: ClassId) -> bool;
    /// Which threads store values of this class behind version words.
    fn assume_writers(&self, class: ClassId) -> Writers;
    /// What [`layout::flat::Encoding::Masked`] storage XORs the values of this class with.
    fn assume_mask_key(&self, class: ClassId) -> u128;
    /// The target of a `CallSite`, if the field at `offset` of `object` is one.
    fn assume_call_site_target(&self, object: ObjectId, offset: u32) -> Option<ObjectId>;

    /// The object's hub.
    fn class_of(&self, object: ObjectId) -> ClassId;
    /// What a field or element holds now. Static fields are in the class's mirror.
    fn read(&self, object: ObjectId, offset: u32, access: ir::Access) -> Constant;
    /// The class that a `java.lang.Class` stands for; `None` for other objects.
    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId>;
    /// What a linker calls: for `InvokeBasic`, the entry of this method handle's form; for the others, the method of
    /// this member name.
    fn linker_target(&self, linker: MethodId, object: ObjectId) -> Option<(MethodId, Dispatch)>;
    /// Keeps the object alive for as long as the code.
    fn locate(&self, object: ObjectId) -> ObjectLocation;

    /// How often baseline code has entered the method; zero if it has no profile.
    fn invocations(&self, method: MethodId) -> u64;
    /// How often the branch at `bci` was taken, and how often not.
    fn branch_profile(&self, method: MethodId, bci: u32) -> Option<(u32, u32)>;
    /// A count for each case in order, then for the default.
    fn switch_profile(&self, method: MethodId, bci: u32) -> Option<Vec<u32>>;
    fn type_profile(&self, method: MethodId, bci: u32) -> Option<TypeProfile>;
    /// `place` is as for [`Leaf::SampleReceiver`].
    fn caller_profile(&self, _place: u64) -> CallerProfile {
        CallerProfile::None
    }
    /// For a call into the Vector API from outside: the numbers of some arguments, each with the classes of the vectors
    /// that it was, or was the species of.
    fn species_profiles(&self, _: MethodId, _bci: u32) -> Vec<(usize, TypeProfile)> {
        Vec::new()
    }
    /// Whether an exception has ever arrived at, or been thrown by, the instruction at `bci`, in either tier.
    fn exception_seen(&self, method: MethodId, bci: u32) -> bool;
    fn has_failed(&self, speculation: Speculation) -> bool;

    /// Asks for a lending variant of the method, or of all that a virtual call of it may run. Gives the signature's
    /// key.
    fn request_lending(&self, method: MethodId, lending: &Lending, is_virtual: bool) -> u32;
    fn lending(&self, key: u32) -> Lending;

    /// For a loop's entry that is to be tailored.
    fn example(&self) -> Option<&crate::example::Example> {
        None
    }
    /// Who is to hear of the compilation's decisions.
    fn observer(&self) -> Option<&dyn crate::remarks::Observer> {
        None
    }

    /// Whether the user allows the intrinsic for this method.
    fn allows_intrinsic(&self, method: MethodId) -> bool;
    /// Whether an agent wants to hear of every exception. Only baseline code may throw then.
    fn reports_exceptions(&self) -> bool {
        false
    }
    /// The address of a new 64-bit zero that is never freed. Only checks of the VM itself ask for one.
    fn new_counter(&self) -> u64;
    /// The address of a function of the runtime that reaches no safepoint.
    fn leaf(&self, leaf: Leaf) -> u64;
    /// The address of a kernel, if this CPU has it.
    fn kernel(&self, _: layout::kernel::Kernel) -> Option<u64> {
        None
    }
}

/// The heap, and what the CPU can do.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub heap: HeapGeometry,
    /// Whether any value class can exist. If not, `==`, locking and array accesses need no test for them.
    pub has_value_classes: bool,
    /// Whether calls may lend values instead of boxing them.
    pub lends_values: bool,
    /// Whether other CPUs may see stores out of order, so that publishing an object needs a fence.
    pub reorders_stores: bool,
    /// The weakest order at which an aligned access of 16 bytes is indivisible, if there is one.
    pub whole_16_bytes: Option<ir::Order>,
    pub has_fma: bool,
    /// `Floor`, `Ceil` and `Rint`.
    pub has_rounding: bool,
    /// `LeadingZeros`, `TrailingZeros` and `BitCount`.
    pub has_bit_counts: bool,
    /// The widest vector in bytes; zero for none.
    pub vector_bytes: u32,
    /// How many registers hold vectors and floating-point numbers.
    pub vector_registers: u32,
    /// Masks are of the kind `Mask`. Then no vector of the Vector API is wider than a register.
    pub has_mask_registers: bool,
    /// The size of the smallest lanes that `Compress` and `Expand` take.
    pub least_compressed_lane: u32,
    /// `PairProducts`.
    pub has_pair_products: bool,
}

impl Target {
    /// The kind of a mask for vectors of the kind `vector`.
    pub const fn mask_kind(&self, vector: Kind) -> Kind {
        if self.has_mask_registers { Kind::Mask } else { vector }
    }

    /// How a reference in a field or element is accessed after lowering.
    pub fn stored_reference(&self) -> (ir::Access, Kind) {
        match self.heap.references {
            layout::RefEncoding::Narrow { .. } => (ir::Access::Narrow, Kind::Narrow),
            layout::RefEncoding::Wide => (ir::Access::Address, Kind::Ref),
        }
    }
}

/// One thing to compile.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub method: MethodId,
    /// For on-stack replacement: the loop header to enter at, and how many locks the frame holds there.
    pub osr: Option<(u32, usize)>,
    /// For a lending variant, the key of its signature.
    pub lending: Option<u32>,
    /// `-XX:+DeoptimizeALot`
    pub fails_guards: bool,
    /// `-XX:+DeoptimizeEach`
    pub takes_each_exit: bool,
    /// `-XX:+VerifyIR`
    pub verify: bool,
    /// Print the inlining decisions on standard error.
    pub trace_inlining: bool,
    /// Print the graph after each phase there.
    pub trace: bool,
}

/// The functions of the runtime that optimized code calls with no frame state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    /// Takes an array and an index, and gives a box of the element, or null to decline.
    LoadFlatElement,
    /// Takes an array, an index and a value, and gives zero to decline.
    StoreFlatElement,
    /// `Arrays.copyOfRange`, which gives null to decline.
    CopyFlatRange,
    /// Takes an object, the offset of 16 aligned bytes, and the low and high halves of the expected and the new bits. Gives 1 if it stored.
    CompareAndSetWide,
    /// Takes the thread and the number of a region that was free. Gives `SHARED` unless another thread now owns it.
    ClaimRegion,
    /// `==` on two references.
    Substitutable,
    /// Takes the thread and a number that stands for a call. Gives zero unless that call has proved busy.
    SampleRareCall,
    /// Takes the thread, a number that stands for a call and its callers, and the receiver's hub. Gives zero unless the
    /// code should be compiled again.
    SampleReceiver(Sampling),
    FloatRemainder,
    DoubleRemainder,
}
