//! The VM's side of `java.lang.ClassLoader`.

use classfile::Name;
use layout::Primitive;
use model::{Class, loaded_class};
use runtime::classes::{Definition, Hidden};
use runtime::{Handle, JResult, Thread, known_class, vm};

const NESTMATE: i32 = 0x1;

const HIDDEN: i32 = 0x2;

const STRONG: i32 = 0x4;

const ACCESS_VM_ANNOTATIONS: i32 = 0x8;

/// A binary name with slashes for its dots.
pub fn internal_name(t: &Thread, name: Handle) -> Vec<u8> {
    t.read_name(name).into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
}

/// What `defineClass0` is given besides the bytes.
pub struct LookupDefinition<'a> {
    pub lookup: &'a Class,
    pub name: Option<Name<'a>>,
    pub protection_domain: Option<Handle<'a>>,
    pub initialize: bool,
    pub flags: i32,
    pub class_data: Option<Handle<'a>>,
}

pub fn define_for_lookup<'s>(t: &mut Thread<'s>, bytes: &[u8], given: LookupDefinition) -> JResult<&'s Class> {
    let LookupDefinition { lookup, name, protection_domain, initialize, flags, class_data } = given;
    let hidden = Hidden {
        nest_host: (flags & NESTMATE != 0).then(|| t.nest_host(lookup)).transpose()?,
        class_data,
        privileged: flags & ACCESS_VM_ANNOTATIONS != 0,
        stands_alone: flags & STRONG == 0 && vm().options.class_unloading,
    };
    let (source, hidden) = (lookup.name().to_str(), (flags & HIDDEN != 0).then_some(hidden));
    let class =
        t.define_class(lookup.loader(), bytes, Definition { name, protection_domain, source: Some(&source), hidden })?;
    if initialize { t.initialize(class) } else { t.link(class) }?;
    Ok(class)
}

pub fn find_loaded<'a>(
    t: &mut Thread,
    loader: Option<Handle<'a>>,
    name: Option<Handle<'a>>,
) -> JResult<Option<&'a Class>> {
    let loader = t.loader_of(loader);
    Ok(name.and_then(|name| loader.find_loaded(Name(&internal_name(t, name)))))
}

pub fn assertion_directives<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let class = known_class!(t, "java/lang/AssertionStatusDirectives")?;
    let offset = |name| class.field_named(name).expect("a field of the directives").slot.offset;
    let (directives, assertions) = (t.new_instance(class)?, &vm().options.assertions);
    for (list, names_field, flags_field) in
        [(&assertions.classes, "classes", "classEnabled"), (&assertions.packages, "packages", "packageEnabled")]
    {
        let names =
            t.map_to_array(loaded_class!("java/lang/String"), list, |t, (name, _)| t.new_string(name).map(Some))?;
        let flags: Vec<u8> = list.iter().map(|entry| entry.1.into()).collect();
        let flags = t.new_primitive_array(Primitive::Boolean, &flags)?;
        t.set_ref(directives, offset(names_field), names);
        t.set_ref(directives, offset(flags_field), flags);
    }
    directives.set(offset("deflt"), u8::from(assertions.application));
    Ok(directives)
}
