//! The runtime as one compilation sees it.

use runtime::debugging::{self, points};

use crate::assumptions::link;

mod describe;
mod objects;
mod remarks;
pub(crate) mod sites;

use std::cell::{Cell, RefCell};

use classfile::{Name, VmAnnotations};
use hashbrown::{HashMap, HashSet};
use layout::ClassId;
use layout::kernel::Kernel;
use model::profile::ClassProfile;
use model::{Class, Loader, Method, MethodBody, RootCell};
use objects::ObjectTable;
use optimizer::interface::*;
use optimizer::ir::Access;
use runtime::{Handle, Mirrored, Root, Thread, invoke, values, vm};

use crate::assumptions::Assumption;
use crate::counts::Counts;
use crate::hierarchy::Claim;
use crate::history::{History, MOST_REFINEMENTS};
use crate::observation::{Names, Observer};
use crate::past::{Needs, PastClass};
use crate::recollection::{self, WholeProfile};
use crate::task::method_id;
use crate::{assumptions, caller_profiles, hierarchy, lending, speculations};

/// What a compilation may expect of the program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outlook {
    /// That it goes on as it has. The method's code has been thrown away `discards` times.
    Profiled { discards: u32 },
    /// Nothing: all paths are to be compiled.
    Blind,
}

/// Between `begin` and `end` the thread is outside the VM, and enters it only to look at objects.
pub(crate) struct Compilation<'t, 's> {
    thread: RefCell<&'t mut Thread<'s>>,
    outlook: Outlook,
    observer: Option<&'t dyn Observer>,
    /// It keeps the class of each id that it gives out.
    names: Names<'s>,
    /// The one body that it knows of each method, whatever is redefined meanwhile.
    bodies: RefCell<HashMap<MethodId, &'s MethodBody>>,
    objects: RefCell<ObjectTable<'s>>,
    assumptions: RefCell<Vec<Assumption<'s>>>,
    /// The hubs that it has asked about.
    hubs: RefCell<HashSet<ClassId>>,
    /// It has looked at a `@Scoped` method, and so may have inlined one.
    has_scoped_access: Cell<bool>,
    reports_exceptions: bool,
    /// As in the method's history.
    refinements: u32,
    pub example: Option<std::sync::Arc<optimizer::example::Example>>,
}

/// What a compilation's code depends on.
pub(crate) struct Findings<'s> {
    pub assumptions: Vec<Assumption<'s>>,
    /// Those that were made for it.
    pub roots: Vec<Root>,
    pub bodies: Vec<&'s MethodBody>,
    /// The unloadable classes.
    pub needs: Vec<&'s Class>,
    pub has_scoped_access: bool,
    pub reports_exceptions: bool,
}

impl<'t, 's> Compilation<'t, 's> {
    pub fn begin(
        t: &'t mut Thread<'s>,
        body: &'s MethodBody,
        outlook: Outlook,
        observer: Option<&'t dyn Observer>,
    ) -> Self {
        let mut objects = ObjectTable::default();
        objects.need(t, body.class());
        recollection::recall(body);
        // SAFETY: handles are used only through `in_vm`, and all metadata is kept by the table of objects.
        unsafe { t.leave_vm() };
        Self {
            thread: RefCell::new(t),
            outlook,
            observer,
            // SAFETY: every id comes from what that table needs, or from what those classes keep.
            names: unsafe { Names::new() },
            bodies: RefCell::new([(method_id(body.method()), body)].into()),
            objects: RefCell::new(objects),
            assumptions: RefCell::default(),
            hubs: RefCell::default(),
            has_scoped_access: Cell::default(),
            reports_exceptions: debugging::reports_exceptions(),
            refinements: History::of(body).tiering.lock().refinements,
            example: None,
        }
    }

    pub fn lacks_roots(&self) -> bool {
        self.objects.borrow().lacks_roots
    }

    /// What a later run must wait for before it makes this compilation.
    pub fn needs_of_later_runs(&self) -> Option<Needs> {
        crate::past::archive()?;
        Needs::of(self.hubs.borrow().iter().map(|&hub| (self.names.class(hub), hub)))
    }

    pub fn end(self) -> Findings<'s> {
        self.thread.into_inner().enter_vm();
        let ObjectTable { roots, needs, .. } = self.objects.into_inner();
        let bodies = self.bodies.into_inner().into_values().filter(|body| body.has_code()).collect();
        let (assumptions, has_scoped_access) = (self.assumptions.into_inner(), self.has_scoped_access.get());
        Findings { assumptions, roots, bodies, needs, has_scoped_access, reports_exceptions: self.reports_exceptions }
    }

    pub fn names(&self) -> Names<'s> {
        self.names
    }

    pub fn find_past_class(&self, class: PastClass) -> Option<ClassId> {
        self.in_vm(|t, objects| class.find(t.no_unloading()).inspect(|&hub| _ = objects.need(t, self.names.class(hub))))
    }

    pub fn body(&self, method: MethodId) -> &'s MethodBody {
        self.bodies.borrow_mut().entry(method).or_insert_with(|| {
            let body = self.names.method(method).body();
            if self.outlook != Outlook::Blind {
                recollection::recall(body);
            }
            body
        })
    }

    fn in_vm<R>(&self, body: impl FnOnce(&mut Thread<'s>, &mut ObjectTable<'s>) -> R) -> R {
        let mut t = self.thread.borrow_mut();
        t.enter_vm();
        let result = body(&mut t, &mut self.objects.borrow_mut());
        // SAFETY: as in `begin`.
        unsafe { t.leave_vm() };
        result
    }

    fn rooted(&self, root: RootCell) -> Option<ObjectId> {
        self.in_vm(|t, objects| objects.intern_rooted(t, root))
    }

    /// Whether `claim` holds of `root` and all below it, in which case the code will depend on that.
    fn assume(&self, root: &'s Class, claim: Claim) -> bool {
        let mut assumptions = self.assumptions.borrow_mut();
        if assumptions.iter().any(|known| matches!(*known, Assumption::Hierarchy(r, c) if (r, c) == (root, claim))) {
            return true;
        }
        let holds = self.in_vm(|t, _| claim.holds_under(root, t.no_unloading()));
        if holds && (!root.is_final() || matches!(claim, Claim::HasOneWriter(_) | Claim::HasMaskKey(_))) {
            assumptions.push(Assumption::Hierarchy(root, claim));
        }
        holds
    }

    /// The hierarchy and profiles name classes that a collection may free, so they are read inside the VM.
    fn first_instantiable(&self, root: &Class) -> Option<&'s Class> {
        self.in_vm(|t, objects| Some(objects.need(t, hierarchy::first_instantiable(root, t.no_unloading())?)))
    }

    fn profile(&self, method: MethodId) -> Option<WholeProfile<'s>> {
        (self.invocations(method) > 0).then(|| WholeProfile::of(self.body(method)))
    }
}

fn runnable(method: &Method) -> Option<&Method> {
    (!method.is_abstract() && method.failure.is_none()).then_some(method)
}

impl Environment for Compilation<'_, '_> {
    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let body = self.body(method);
        self.has_scoped_access.update(|has| has || body.method().annotations.contains(VmAnnotations::SCOPED));
        describe::method(body)
    }

    fn signature_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        let method = self.names.method(method);
        let (class, descriptor) = (method.class(), method.descriptor());
        let declared = parameter.map_or_else(|| descriptor.result(), |index| descriptor.parameters().nth(index))?;
        class.loader().peek(declared.class_name()?).map(Class::id)
    }

    fn linker(&self, method: MethodId) -> Option<Linker> {
        describe::linker(self.names.method(method))
    }

    fn linker_offsets(&self) -> LinkerOffsets {
        let invoke::Offsets { form, vmentry, vmtarget, vmindex, clazz } = *invoke::offsets();
        LinkerOffsets { form, entry: vmentry, target: vmtarget, index: vmindex, class: clazz }
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        self.hubs.borrow_mut().insert(class);
        describe::class(self.names.hub(class))
    }

    fn boot_class(&self, name: &str) -> Option<ClassId> {
        Loader::boot().peek(Name::new(name)).map(Class::id)
    }

    fn is_subtype(&self, sub: ClassId, of: ClassId) -> bool {
        self.names.class(sub).is_subtype_of(self.names.class(of))
    }

    fn array_of(&self, element: ClassId) -> Option<ClassId> {
        let hub = self.names.class(element).known_array_class()?.instance_hub();
        Some(hub.id())
    }

    fn least_adaptive_length(&self, array: ClassId) -> Option<u32> {
        values::adaptive::least_length(self.names.class(array))
    }

    fn packed_storage(&self, element: ClassId) -> Option<ClassId> {
        use model::build::adaptive::{Part, known_hub};
        known_hub(self.names.class(element).known_array_class()?, Part::Packed).map(layout::Hub::id)
    }

    fn mirror(&self, id: ClassId) -> ObjectId {
        self.in_vm(|t, objects| objects.intern(t, self.names.class(id).mirror()))
    }

    fn field_at(&self, id: ClassId, offset: u32) -> Option<FieldInfo> {
        self.names.class(id).instance_fields().find(|field| field.slot.offset == offset).map(describe::field)
    }

    fn field_named(&self, id: ClassId, name: &str) -> Option<FieldInfo> {
        self.names.class(id).ancestry().find_map(|class| class.field_named(name)).map(describe::field)
    }

    fn instance_fields(&self, id: ClassId) -> Vec<FieldInfo> {
        self.names.class(id).instance_fields().map(describe::field).collect()
    }

    fn value_leaves(&self, id: ClassId) -> &[layout::FieldSlot] {
        self.names.class(id).leaves()
    }

    fn call_descriptor(&self, method: MethodId, bci: u32) -> classfile::MethodDescriptor<'_> {
        sites::descriptor(self.body(method), bci)
    }

    fn constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        self.pool_constant(self.body(method).version(), index)
    }

    fn class_at(&self, method: MethodId, index: u16) -> Option<ClassId> {
        model::resolve::peek_class(self.body(method).version(), index).map(Class::id)
    }

    fn field_site(&self, method: MethodId, bci: u32) -> Option<FieldInfo> {
        sites::field(self.body(method), bci).map(describe::field)
    }

    fn call_site(&self, method: MethodId, bci: u32) -> Option<CallSite> {
        self.call_at(self.body(method), bci)
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        self.names.class(receiver).select(self.names.method(method)).and_then(runnable).map(method_id)
    }

    fn assume_unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let declared = self.names.method(method);
        // A stamp may say less than the call does.
        let root = Some(self.names.class(receiver))
            .filter(|root| root.is_subtype_of(declared.class()))
            .unwrap_or(declared.class());
        let target = runnable(self.first_instantiable(root)?.select(declared)?)?;
        self.assume(root, Claim::Selects { declared: link(declared), target: link(target) }).then(|| method_id(target))
    }

    fn assume_unique_class(&self, id: ClassId) -> Option<ClassId> {
        let only = self.first_instantiable(self.names.class(id))?;
        self.assume(self.names.class(id), Claim::Is(link(only))).then(|| only.id())
    }

    fn few_subclasses(&self, id: ClassId, most: usize) -> Vec<ClassId> {
        self.in_vm(|t, _| {
            let found = crate::hierarchy::few_instantiable(self.names.class(id), most, t.no_unloading());
            found.into_iter().flatten().map(|class| class.id()).collect()
        })
    }

    fn assume_no_finalizer(&self, id: ClassId) -> bool {
        self.assume(self.names.class(id), Claim::HasNoFinalizer)
    }

    fn assume_writers(&self, id: ClassId) -> Writers {
        match self.names.class(id).sole_writer() {
            Some(mark) if self.assume(self.names.class(id), Claim::HasOneWriter(mark)) => Writers::One(mark as u64),
            _ if self.names.class(id).has_many_writers() => Writers::Many { regions: values::regions::table_address() },
            _ => Writers::Unknown,
        }
    }

    fn assume_mask_key(&self, id: ClassId) -> u128 {
        let key = self.names.class(id).mask_key();
        if !self.assume(self.names.class(id), Claim::HasMaskKey(key)) {
            // The key is being changed, and this keeps the code from being installed with the wrong one.
            self.assumptions.borrow_mut().push(Assumption::Hierarchy(self.names.class(id), Claim::HasMaskKey(key)));
        }
        key
    }

    fn assume_call_site_target(&self, object: ObjectId, offset: u32) -> Option<ObjectId> {
        let known = self.objects.borrow().get(object);
        let class = self.names.class(known.hub);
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
        self.linked_method(invoke::Linker::of(self.names.method(linker))?, object)
    }

    fn locate(&self, object: ObjectId) -> ObjectLocation {
        self.in_vm(|t, objects| objects.locate(t, object))
    }

    fn invocations(&self, method: MethodId) -> u64 {
        let body = self.body(method);
        let calls = Counts::of(body).calls + WholeProfile::of(body).past_calls();
        // Under `-Xcomp` a method's first call is waiting for this compilation, and has counted nothing yet.
        if self.outlook == Outlook::Blind || vm().options.optimize_first_call && calls <= 1 { 0 } else { calls }
    }

    fn branch_profile(&self, method: MethodId, bci: u32) -> Option<(u32, u32)> {
        self.profile(method)?.branch(bci)
    }

    fn switch_profile(&self, method: MethodId, bci: u32) -> Option<Vec<u32>> {
        self.profile(method)?.switch(bci)
    }

    fn caller_profile(&self, place: u64) -> CallerProfile {
        match self.refinements {
            _ if self.outlook == Outlook::Blind => return CallerProfile::None,
            // Until some call has proved busy, a wrong guess would cost more than a right one gains.
            0 => return CallerProfile::Wanted(Sampling::Light),
            _ => {}
        }
        self.in_vm(|t, objects| match caller_profiles::at(place, t.no_unloading()) {
            Some(profile) => {
                profile.classes.iter().for_each(|&(id, _)| _ = objects.need(t, self.names.class(id)));
                CallerProfile::Sampled(profile)
            }
            None if self.refinements < MOST_REFINEMENTS => CallerProfile::Wanted(Sampling::Thorough),
            None => CallerProfile::None,
        })
    }

    fn type_profile(&self, method: MethodId, bci: u32) -> Option<TypeProfile> {
        let profile = self.profile(method)?;
        self.in_vm(|t, objects| {
            let ClassProfile { mut classes, mut others, nulls } =
                profile.arrays(bci, t.no_unloading()).or_else(|| profile.classes(bci, t.no_unloading()))?;
            // No code may count on a hub that changes.
            let undecided =
                classes.iter().position(|&(id, _)| self.names.hub(id).flags & layout::hub::flags::UNDECIDED != 0);
            let undecided_seen = undecided.map(|index| classes.remove(index)).is_some();
            others += u32::from(undecided_seen && profile.arrays(bci, t.no_unloading()).is_none());
            classes.iter().for_each(|&(id, _)| _ = objects.need(t, self.names.class(id)));
            let stored_nulls = profile.classes(bci, t.no_unloading()).map_or(0, |stored| stored.nulls);
            Some(TypeProfile { classes, others, null_seen: nulls > 0 || stored_nulls > 0, undecided_seen })
        })
    }

    fn species_profiles(&self, method: MethodId, bci: u32) -> Vec<(usize, TypeProfile)> {
        let observed = self.profile(method).map(|profile| self.in_vm(|t, _| profile.species(bci, t.no_unloading())));
        let convert = |ClassProfile { classes, others, .. }| TypeProfile { classes, others, ..TypeProfile::default() };
        observed.into_iter().flatten().map(|(number, seen)| (number, convert(seen))).collect()
    }

    fn exception_seen(&self, method: MethodId, bci: u32) -> bool {
        self.outlook == Outlook::Blind || self.body(method).exception_seen(bci)
    }

    fn has_failed(&self, speculation: Speculation) -> bool {
        match self.outlook {
            Outlook::Profiled { discards } => {
                speculations::has_failed(self.body(speculation.method), speculation, discards)
            }
            Outlook::Blind => matches!(speculation.reason, Reason::Unresolved | Reason::Unreached),
        }
    }

    fn request_lending(&self, method: MethodId, signature: &Lending, is_virtual: bool) -> u32 {
        self.in_vm(|t, _| lending::request(t, self.names.method(method), signature, is_virtual))
    }

    fn lending(&self, key: u32) -> Lending {
        lending::signature(key)
    }

    fn example(&self) -> Option<&optimizer::example::Example> {
        self.example.as_deref()
    }

    fn observer(&self) -> Option<&dyn optimizer::remarks::Observer> {
        self.observer.map(|_| self as _)
    }

    fn reports_exceptions(&self) -> bool {
        self.reports_exceptions
    }

    fn allows_intrinsic(&self, method: MethodId) -> bool {
        let body = self.body(method);
        // An intrinsic stands for the code that the library came with.
        if body.code_number != 0 || points::has_points(body) {
            return false;
        }
        let method = body.method();
        let is_vector_operation = method.class().name() == "jdk/internal/vm/vector/VectorSupport";
        method.class().loader().is_boot()
            && (vm().options.enable_vector_support || !is_vector_operation)
            && !vm().options.intrinsic_disabled(&method.name().to_str())
    }

    fn new_counter(&self) -> u64 {
        Box::leak(Box::<std::sync::atomic::AtomicU64>::default()).as_ptr().expose_provenance() as u64
    }

    fn leaf(&self, leaf: Leaf) -> u64 {
        match leaf {
            Leaf::LoadFlatElement => values::quick::load as *const () as u64,
            Leaf::StoreFlatElement => values::quick::store as *const () as u64,
            Leaf::CopyFlatRange => values::quick::copy_range as *const () as u64,
            Leaf::CompareAndSetWide => values::quick::compare_and_set_wide as *const () as u64,
            Leaf::ClaimRegion => values::regions::claim_for_code as *const () as u64,
            Leaf::Substitutable => values::substitutable_leaf as *const () as u64,
            Leaf::SampleRareCall => crate::busy_calls::sample as *const () as u64,
            Leaf::SampleReceiver(Sampling::Light) => caller_profiles::sample::<false> as *const () as u64,
            Leaf::SampleReceiver(Sampling::Thorough) => caller_profiles::sample::<true> as *const () as u64,
            Leaf::FloatRemainder => runtime::code::stubs().leaf(codegen::abi::Leaf::FloatRemainder).into(),
            Leaf::DoubleRemainder => runtime::code::stubs().leaf(codegen::abi::Leaf::DoubleRemainder).into(),
        }
    }

    fn kernel(&self, kernel: Kernel) -> Option<u64> {
        kernels::address(kernel, &vm().cpu, vm().heap.for_kernels())
    }
}

fn read<'s>(t: &Thread<'s>, objects: &mut ObjectTable<'s>, holder: Handle, offset: u32, access: Access) -> Constant {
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
