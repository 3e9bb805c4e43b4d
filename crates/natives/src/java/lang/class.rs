//! The VM's side of `java.lang.Class`.

use crate::support;

use classfile::AnnotationForm;

use classfile::{Access, InnerClass, Name, Version};
use model::{Class, Failure, Field, Method, field_offset, loaded_class};
use runtime::classes::resolve;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Mirrored, Ref, Text, Thread, class_natives, known_class, vm};

use crate::java::lang::reflect::{executable, field};
use crate::support::{QuickInt, optional_string};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/Class", {
    "isInstance" => |_: &mut Thread, class: &Class, object: Option<Handle>| object.is_some_and(|it| it.is_instance_of(class)),
    "isAssignableFrom" => |_: &mut Thread, class: &Class, other: &Class| other.is_subtype_of(class),
    "getSuperclass" => superclass,
    "isHidden" => |_: &mut Thread, class: &Class| class.is_hidden,
    "isRecord0" => |_: &mut Thread, class: &Class| class.is_record(),
    "desiredAssertionStatus0" => |_: &mut Thread, class: &Class| wants_assertions(class),
}, quick {
    "getSuperclass" => quick_superclass,
    "isHidden" => quick_is_hidden,
    "isRecord0" => quick_is_record,
    "forName0" => quick_for_name,
});

fn superclass<'a>(_: &mut Thread, class: &'a Class) -> Option<&'a Class> {
    class.visible_superclass()
}

extern "C" fn quick_superclass(mirror: Ref<'_>) -> Option<Ref<'_>> {
    Some(mirror.thread().raw(mirror.mirrored_class().visible_superclass()?.mirror()))
}

extern "C" fn quick_is_hidden(mirror: Ref) -> QuickInt {
    Some(i32::from(mirror.mirrored_class().is_hidden)).into()
}

extern "C" fn quick_is_record(mirror: Ref) -> QuickInt {
    Some(i32::from(mirror.mirrored_class().is_record())).into()
}

/// For a class that the loader is known to give.
extern "C" fn quick_for_name<'t>(name: Option<Ref<'t>>, initialize: i32, loader: Option<Ref<'t>>) -> Option<Ref<'t>> {
    let (t, mut buffer) = (name?.thread(), [0; 256]);
    let Text::Latin1(dotted) = Text::of(name?) else { return None };
    let slashed = buffer.get_mut(..dotted.len())?;
    for (to, &byte) in slashed.iter_mut().zip(dotted) {
        *to = match byte {
            b'.' => b'/',
            b'/' | b'[' | 0 | 0x80.. => return None,
            _ => byte,
        };
    }
    let class = t.known_loader(loader)?.peek(Name(slashed))?;
    (initialize == 0 || class.is_initialized()).then(|| t.raw(class.mirror()))
}

pub fn wants_assertions(class: &Class) -> bool {
    vm().options.assertions.enabled(&class.to_string(), class.loader().is_boot())
}

/// What `Class.getName` gives, which the mirror keeps.
pub fn name<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Handle<'s>> {
    let offset = field_offset!("java/lang/Class", "name");
    if let Some(name) = t.get_ref(class.mirror(), offset) {
        return Ok(name);
    }
    let name = t.intern_name(Name(&class.java_name()))?;
    t.set_ref(class.mirror(), offset, name);
    Ok(name)
}

pub fn for_name<'a>(t: &mut Thread, name: Name, initialize: bool, loader: Option<Handle<'a>>) -> JResult<&'a Class> {
    let Some(class) = t.load_class(t.loader_of(loader), name)? else {
        return Err(t.throw("java/lang/ClassNotFoundException", name.to_str()));
    };
    if initialize {
        t.initialize(class)?;
    }
    Ok(class)
}

pub fn primitive_named(t: &mut Thread, name: Name) -> JResult<&'static Class> {
    let class = Class::primitives().iter().copied().find(|class| class.name() == name);
    class.ok_or_else(|| t.throw("java/lang/ClassNotFoundException", name.to_str()))
}

fn names_itself(class: &Class, index: u16) -> bool {
    class.file().pool.class_name(index) == class.file().name
}

fn own_entry(class: &Class) -> Option<&InnerClass<'_>> {
    class.file().inner_classes.iter().find(|entry| names_itself(class, entry.inner_class))
}

/// The name in the source; `None` for top-level and anonymous classes.
fn source_name(class: &Class) -> Option<Name<'_>> {
    own_entry(class)?.simple_name
}

/// The class of which `class` is a member.
pub fn declaring_class<'a>(t: &mut Thread, class: &'a Class) -> JResult<Option<&'a Class>> {
    let Some(index) = own_entry(class).and_then(|entry| entry.outer_class) else { return Ok(None) };
    let outer = resolve::class(t, class.version(), index)?;
    for index in member_indices(outer).filter(|&index| outer.file().pool.class_name(index) == class.name()) {
        if resolve::class(t, outer.version(), index)? == class {
            return Ok(Some(outer));
        }
    }
    Err(t.throw_failure(Failure::incompatible(format!("{outer} and {class} disagree on InnerClasses attribute"))))
}

fn member_indices(outer: &Class) -> impl Iterator<Item = u16> {
    let is_member = |entry: &&InnerClass| entry.outer_class.is_some_and(|index| names_itself(outer, index));
    outer.file().inner_classes.iter().filter(is_member).map(|entry| entry.inner_class)
}

fn member_classes<'a>(t: &mut Thread, outer: &'a Class) -> JResult<Vec<&'a Class>> {
    member_indices(outer).map(|index| resolve::class(t, outer.version(), index)).collect()
}

/// The host of the class's nest, then its valid members.
fn nest_mates<'a>(t: &mut Thread, class: &'a Class) -> JResult<Vec<&'a Class>> {
    let host = t.nest_host(class)?;
    let mut members = vec![host];
    for member in loadable(t, host, &host.file().nest_members)? {
        if t.nest_host(member)? == host {
            members.push(member);
        }
    }
    Ok(members)
}

/// `None` if the class is not sealed.
fn permitted<'a>(t: &mut Thread, class: &'a Class) -> JResult<Option<Vec<&'a Class>>> {
    class.file().permitted_subclasses.as_ref().map(|indices| loadable(t, class, indices)).transpose()
}

/// Those of the classes that `class` names at `indices` which can be loaded.
fn loadable<'a>(t: &mut Thread, class: &'a Class, indices: &[u16]) -> JResult<Vec<&'a Class>> {
    let mut found = Vec::new();
    for &index in indices {
        found.extend(resolve::class_if_loadable(t, class.version(), index)?.filter(|listed| !listed.is_array()));
    }
    Ok(found)
}

pub fn declared_fields<'s>(t: &mut Thread<'s>, class: &Class, public_only: bool) -> JResult<Handle<'s>> {
    t.link(class)?;
    let is_wanted = |field: &&Field| !field.injected && (!public_only || field.access.contains(Access::PUBLIC));
    let fields: Vec<_> = class.fields().iter().filter(is_wanted).collect();
    let element = known_class!(t, field::CLASS)?;
    t.map_to_array(element, &fields, |t, field| field::object_for(t, field).map(Some))
}

pub fn declared_methods<'s>(t: &mut Thread<'s>, class: &Class, public_only: bool) -> JResult<Handle<'s>> {
    let element = known_class!(t, executable::METHOD)?;
    executables(t, class, element, public_only, |method| !method.is_constructor() && method.name() != Name::CLINIT)
}

pub fn declared_constructors<'s>(t: &mut Thread<'s>, class: &Class, public_only: bool) -> JResult<Handle<'s>> {
    let element = known_class!(t, executable::CONSTRUCTOR)?;
    executables(t, class, element, public_only, Method::is_constructor)
}

fn executables<'s>(
    t: &mut Thread<'s>,
    class: &Class,
    element: &Class,
    public_only: bool,
    is_wanted: fn(&Method) -> bool,
) -> JResult<Handle<'s>> {
    t.link(class)?;
    let methods: Vec<_> =
        class.methods().iter().filter(|method| is_wanted(method) && (!public_only || method.is_public())).collect();
    t.map_to_array(element, &methods, |t, method| executable::object_for(t, method).map(Some))
}

pub fn interfaces<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Handle<'s>> {
    t.new_class_array(&class.interfaces().collect::<Vec<_>>())
}

pub fn file_version(_: &mut Thread, class: &Class) -> JResult<i32> {
    let current = Version { major: vm().jdk.class_file_version(), minor: 0 };
    let Version { major, minor } = if class.is_primitive() { current } else { class.file().version };
    Ok(i32::from(minor) << 16 | i32::from(major))
}

pub fn signature<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    optional_string(t, class.file().signature)
}

pub fn annotations<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    let version = class.version();
    support::annotations(t, version, version.file().annotations.visible, AnnotationForm::List)
}

pub fn type_annotations<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    let version = class.version();
    support::annotations(t, version, version.file().annotations.types, AnnotationForm::OfTypes)
}

pub fn declared_classes<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Handle<'s>> {
    let members = member_classes(t, class)?;
    t.new_class_array(&members)
}

pub fn simple_binary_name<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    source_name(class).map(|name| t.intern_name(name)).transpose()
}

/// The enclosing class, and the method's name and descriptor.
pub fn enclosing_method<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    let Some(enclosing) = class.file().enclosing_method else { return Ok(None) };
    let holder = resolve::class(t, class.version(), enclosing.class_index)?;
    let (name, descriptor) = enclosing.method.unzip();
    let parts = [Some(holder.mirror()), optional_string(t, name)?, optional_string(t, descriptor)?];
    t.new_object_array(loaded_class!("java/lang/Object"), &parts).map(Some)
}

pub fn nest_members<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Handle<'s>> {
    let members = nest_mates(t, class)?;
    t.new_class_array(&members)
}

pub fn permitted_subclasses<'s>(t: &mut Thread<'s>, class: &Class) -> JResult<Option<Handle<'s>>> {
    permitted(t, class)?.map(|classes| t.new_class_array(&classes)).transpose()
}
