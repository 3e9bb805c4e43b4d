//! The runtime as one compilation sees it.

mod describe;
mod objects;
pub(super) mod sites;

use std::cell::{Cell, RefCell};

use classfile::{Name, VmAnnotations};
use layout::kernel::Kernel;
use layout::{ClassId, Hub};
use objects::ObjectTable;
use optimizer::interface::*;
use optimizer::ir::Access;

use super::assumptions::{self, Assumption};
use super::counts::Counts;
use super::explain::Observer;
use super::hierarchy::{self, Claim};
use super::{lending, method_at, method_id, speculations};
use crate::gc::Root;
use crate::{Class, Handle, Loader, Method, Thread, exec, invoke, object, resolve, vm};

/// What a compilation may expect of the program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    /// That it goes on as it has. The method's code has been thrown away `discards` times.
    Profiled { discards: u32 },
    /// Nothing: all paths are to be compiled.
    Blind,
}

/// Between `begin` and `end` the thread is outside the VM, and enters it only to look at objects.
pub(super) struct Compilation<'t> {
    thread: RefCell<&'t mut Thread>,
    outlook: Outlook,
    observer: Option<&'t Observer>,
    objects: RefCell<ObjectTable>,
    assumptions: RefCell<Vec<Assumption>>,
    /// It has looked at a `@Scoped` method, and so may have inlined one.
    pub has_scoped_access: Cell<bool>,
}

fn hub(id: ClassId) -> &'static Hub {
    // SAFETY: the optimizer has class ids only from this module, from hubs and from profiles.
    unsafe { object::hub_at(id.get()) }
}

pub(super) fn class(id: ClassId) -> &'static Class {
    Class::of_hub(hub(id))
}

impl<'t> Compilation<'t> {
    pub fn begin(t: &'t mut Thread, outlook: Outlook, observer: Option<&'t Observer>) -> Self {
        t.leave_vm();
        Self {
            thread: RefCell::new(t),
            outlook,
            observer,
            objects: RefCell::default(),
            assumptions: RefCell::default(),
            has_scoped_access: Cell::default(),
        }
    }

    pub fn lacks_roots(&self) -> bool {
        self.objects.borrow().lacks_roots
    }

    /// What the code of `method` assumes, the roots that were made for it, and the unloadable classes that it needs.
    pub fn end(self, method: &Method) -> (Vec<Assumption>, Vec<Root>, Box<[&'static Class]>) {
        let (t, mut objects) = (self.thread.into_inner(), self.objects.into_inner());
        t.enter_vm();
        objects.need(t, method.class);
        (self.assumptions.into_inner(), objects.roots, objects.needs.into())
    }

    fn in_vm<R>(&self, body: impl FnOnce(&mut Thread, &mut ObjectTable) -> R) -> R {
        let mut t = self.thread.borrow_mut();
        t.enter_vm();
        let result = body(&mut t, &mut self.objects.borrow_mut());
        t.leave_vm();
        result
    }

    fn rooted(&self, root: Root) -> Option<ObjectId> {
        self.in_vm(|t, objects| objects.intern_rooted(t, root))
    }

    /// Whether `claim` holds of `root` and all below it, in which case the code will depend on that.
    fn assume(&self, root: &'static Class, claim: Claim) -> bool {
        let mut assumptions = self.assumptions.borrow_mut();
        if assumptions.iter().any(|known| matches!(*known, Assumption::Hierarchy(r, c) if (r, c) == (root, claim))) {
            return true;
        }
        let holds = self.in_vm(|_, _| claim.holds_under(root));
        if holds && (!root.is_final() || matches!(claim, Claim::HasOneWriter | Claim::HasMaskKey(_))) {
            assumptions.push(Assumption::Hierarchy(root, claim));
        }
        holds
    }

    /// The hierarchy and profiles name classes that a collection may free, so they are read inside the VM.
    fn first_instantiable(&self, root: &'static Class) -> Option<&'static Class> {
        self.in_vm(|t, objects| hierarchy::first_instantiable(root).inspect(|class| objects.need(t, class)))
    }

    fn profile(&self, method: MethodId) -> Option<exec::Profile> {
        exec::profile(method_at(method)).filter(|_| self.invocations(method) > 0)
    }
}

fn runnable(method: &'static Method) -> Option<&'static Method> {
    (!method.is_abstract() && method.failure.is_none()).then_some(method)
}

impl Environment for Compilation<'_> {
    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let method = method_at(method);
        self.has_scoped_access.update(|has| has || method.annotations.contains(VmAnnotations::SCOPED));
        describe::method(method)
    }

    fn signature_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        let Method { class, descriptor, .. } = method_at(method);
        let declared = parameter.map_or_else(|| descriptor.result(), |index| descriptor.parameters().nth(index))?;
        class.loader.peek(declared.class_name()?).map(Class::id)
    }

    fn linker(&self, method: MethodId) -> Option<Linker> {
        describe::linker(method_at(method))
    }

    fn linker_offsets(&self) -> LinkerOffsets {
        let invoke::Offsets { form, vmentry, vmtarget, vmindex, clazz } = *invoke::offsets();
        LinkerOffsets { form, entry: vmentry, target: vmtarget, index: vmindex, class: clazz }
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        describe::class(hub(class))
    }

    fn boot_class(&self, name: &str) -> Option<ClassId> {
        Loader::boot().peek(Name::new(name)).map(Class::id)
    }

    fn is_subtype(&self, sub: ClassId, of: ClassId) -> bool {
        class(sub).is_subtype_of(class(of))
    }

    fn array_of(&self, element: ClassId) -> Option<ClassId> {
        let hub = class(element).known_array_class()?.instance_hub();
        ClassId::from_address(std::ptr::from_ref(hub).addr())
    }

    fn mirror(&self, id: ClassId) -> ObjectId {
        self.in_vm(|t, objects| objects.intern(t, class(id).mirror()))
    }

    fn field_at(&self, id: ClassId, offset: u32) -> Option<FieldInfo> {
        class(id).instance_fields().find(|field| field.slot.offset == offset).map(describe::field)
    }

    fn field_named(&self, id: ClassId, name: &str) -> Option<FieldInfo> {
        class(id).ancestry().find_map(|class| class.field_named(name)).map(describe::field)
    }

    fn instance_fields(&self, id: ClassId) -> Vec<FieldInfo> {
        class(id).instance_fields().map(describe::field).collect()
    }

    fn value_leaves(&self, id: ClassId) -> &[layout::FieldSlot] {
        class(id).leaves()
    }

    fn call_descriptor(&self, method: MethodId, bci: u32) -> classfile::MethodDescriptor<'_> {
        sites::descriptor(method_at(method), bci)
    }

    fn constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        self.pool_constant(method_at(method).class, index)
    }

    fn class_at(&self, method: MethodId, index: u16) -> Option<ClassId> {
        resolve::peek_class(method_at(method).class, index).map(Class::id)
    }

    fn field_site(&self, method: MethodId, bci: u32) -> Option<FieldInfo> {
        sites::field(method_at(method), bci).map(describe::field)
    }

    fn call_site(&self, method: MethodId, bci: u32) -> Option<CallSite> {
        self.call(method_at(method), bci)
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        class(receiver).select(method_at(method)).and_then(runnable).map(method_id)
    }

    fn assume_unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let declared = method_at(method);
        // A stamp may say less than the call does.
        let root = Some(class(receiver)).filter(|root| root.is_subtype_of(declared.class)).unwrap_or(declared.class);
        let target = runnable(self.first_instantiable(root)?.select(declared)?)?;
        self.assume(root, Claim::Selects { declared, target }).then(|| method_id(target))
    }

    fn assume_unique_class(&self, id: ClassId) -> Option<ClassId> {
        let only = self.first_instantiable(class(id))?;
        self.assume(class(id), Claim::Is(only)).then(|| only.id())
    }

    fn assume_no_finalizer(&self, id: ClassId) -> bool {
        self.assume(class(id), Claim::HasNoFinalizer)
    }

    fn assume_writers(&self, id: ClassId) -> Writers {
        match class(id).sole_writer() {
            Some(mark) if self.assume(class(id), Claim::HasOneWriter) => Writers::One(mark as u64),
            _ if class(id).has_many_writers() => Writers::Many,
            _ => Writers::Unknown,
        }
    }

    fn assume_mask_key(&self, id: ClassId) -> u128 {
        let key = class(id).mask_key();
        if !self.assume(class(id), Claim::HasMaskKey(key)) {
            // The key is being changed, and this keeps the code from being installed with the wrong one.
            self.assumptions.borrow_mut().push(Assumption::Hierarchy(class(id), Claim::HasMaskKey(key)));
        }
        key
    }

    fn assume_call_site_target(&self, object: ObjectId, offset: u32) -> Option<ObjectId> {
        let known = self.objects.borrow().get(object);
        let class = class(known.hub);
        if !class.extends_boot_class("java/lang/invoke/CallSite") || offset != assumptions::call_site_target_offset() {
            return None;
        }
        self.in_vm(|t, objects| {
            let (site, target) = (known.handle, t.get_ref(known.handle, offset)?);
            if !class.extends_boot_class("java/lang/invoke/ConstantCallSite") {
                if assumptions::call_site_is_restless(t, site) {
                    return None;
                }
                self.assumptions.borrow_mut().push(Assumption::CallSiteTarget { site, target });
            }
            Some(objects.intern(t, target))
        })
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.objects.borrow().get(object).hub
    }

    fn read(&self, object: ObjectId, offset: u32, access: Access) -> Constant {
        self.in_vm(|t, objects| {
            let holder = objects.get(object).handle;
            read(t, objects, holder, offset, access)
        })
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        self.objects.borrow().get(object).mirrored.map(Class::id)
    }

    fn linker_target(&self, linker: MethodId, object: ObjectId) -> Option<(MethodId, Dispatch)> {
        self.linked_method(invoke::Linker::of(method_at(linker))?, object)
    }

    fn locate(&self, object: ObjectId) -> ObjectLocation {
        self.in_vm(|t, objects| objects.locate(t, object))
    }

    fn invocations(&self, method: MethodId) -> u64 {
        let calls = Counts::of(method_at(method)).calls;
        // Under `-Xcomp` a method's first call is waiting for this compilation, and has counted nothing yet.
        if self.outlook == Outlook::Blind || vm().options.optimize_first_call && calls <= 1 { 0 } else { calls }
    }

    fn branch_profile(&self, method: MethodId, bci: u32) -> Option<(u32, u32)> {
        self.profile(method)?.branch(bci)
    }

    fn switch_profile(&self, method: MethodId, bci: u32) -> Option<Vec<u32>> {
        self.profile(method)?.switch(bci)
    }

    fn type_profile(&self, method: MethodId, bci: u32) -> Option<TypeProfile> {
        let profile = self.profile(method)?;
        self.in_vm(|t, objects| {
            let exec::ClassProfile { classes, others, nulls } = profile.arrays(bci).or_else(|| profile.classes(bci))?;
            classes.iter().for_each(|&(id, _)| objects.need(t, class(id)));
            let stored_nulls = profile.classes(bci).map_or(0, |stored| stored.nulls);
            Some(TypeProfile { classes, others, null_seen: nulls > 0 || stored_nulls > 0 })
        })
    }

    fn species_profiles(&self, method: MethodId, bci: u32) -> Vec<(usize, TypeProfile)> {
        let profile = self.profile(method);
        let observed = profile.as_ref().and_then(|profile| profile.species(method_at(method).class, bci));
        let convert = |exec::ClassProfile { classes, others, .. }| TypeProfile { classes, others, null_seen: false };
        observed.into_iter().flatten().map(|(number, seen)| (number, convert(seen))).collect()
    }

    fn exception_seen(&self, method: MethodId, bci: u32) -> bool {
        self.outlook == Outlook::Blind || exec::exception_seen(method_at(method), bci)
    }

    fn has_failed(&self, speculation: Speculation) -> bool {
        match self.outlook {
            Outlook::Profiled { discards } => speculations::has_failed(speculation, discards),
            Outlook::Blind => matches!(speculation.reason, Reason::Unresolved | Reason::Unreached),
        }
    }

    fn request_lending(&self, method: MethodId, signature: &Lending, is_virtual: bool) -> u32 {
        self.in_vm(|t, _| lending::request(t, method_at(method), signature, is_virtual))
    }

    fn lending(&self, key: u32) -> Lending {
        lending::signature(key)
    }

    fn observer(&self) -> Option<&dyn optimizer::remarks::Observer> {
        self.observer.map(|observer| observer as _)
    }

    fn allows_intrinsic(&self, method: MethodId) -> bool {
        let method = method_at(method);
        let is_vector_operation = method.class.name == "jdk/internal/vm/vector/VectorSupport";
        method.class.loader.is_boot()
            && (vm().options.enable_vector_support || !is_vector_operation)
            && !vm().options.intrinsic_disabled(&method.name.to_str())
    }

    fn new_counter(&self) -> u64 {
        Box::leak(Box::<std::sync::atomic::AtomicU64>::default()).as_ptr().expose_provenance() as u64
    }

    fn leaf(&self, name: &str) -> Option<u64> {
        let leaf = match name {
            "load flat element" => return Some(crate::values::quick::load as *const () as u64),
            "store flat element" => return Some(crate::values::quick::store as *const () as u64),
            "copy flat range" => return Some(crate::values::quick::copy_range as *const () as u64),
            "substitutable" => return Some(crate::values::are_substitutable_at as *const () as u64),
            "fmodf" => codegen::abi::Leaf::FloatRemainder,
            "fmod" => codegen::abi::Leaf::DoubleRemainder,
            _ => return None,
        };
        Some(exec::stubs().leaf(leaf).into())
    }

    fn kernel(&self, kernel: Kernel) -> Option<u64> {
        kernels::address(kernel, &exec::cpu_features(), vm().heap.for_kernels())
    }
}

fn read(t: &Thread, objects: &mut ObjectTable, holder: Handle, offset: u32, access: Access) -> Constant {
    match access {
        Access::I8 => Constant::Int(holder.get::<i8>(offset).into()),
        Access::U8 => Constant::Int(holder.get::<u8>(offset).into()),
        Access::I16 => Constant::Int(holder.get::<i16>(offset).into()),
        Access::U16 => Constant::Int(holder.get::<u16>(offset).into()),
        Access::I32 => Constant::Int(holder.get(offset)),
        Access::U32 => Constant::Long(holder.get::<u32>(offset).into()),
        Access::I64 => Constant::Long(holder.get(offset)),
        Access::F32 => Constant::Float(holder.get(offset)),
        Access::F64 => Constant::Double(holder.get(offset)),
        Access::Reference => {
            t.get_ref(holder, offset).map_or(Constant::Null, |it| Constant::Object(objects.intern(t, it)))
        }
        Access::Narrow | Access::Address | Access::Vector(_) | Access::Mask => {
            unreachable!("{access:?} has no constant")
        }
    }
}
