//! What there is to know about a class.

use classfile::{Access, ClassFile};
use model::{Class, Field, Form, Loader, LoaderKind, State};
use runtime::{Handle, Thread, classes};

use crate::entry::{Out, Text, functions};
use crate::error::{Error, Result};
use crate::method_id::MethodId;

/// The bits of a class's status.
const VERIFIED_AND_PREPARED: i32 = 3;
const INITIALIZED: i32 = 4;
const ERROR: i32 = 8;
const ARRAY: i32 = 16;
const PRIMITIVE: i32 = 32;

fn file_of(class: &Class) -> Result<&ClassFile<'_>> {
    Error::AbsentInformation.unless(class.form == Form::Instance).map(|()| class.file())
}

fn prepared(class: &Class) -> Result<&Class> {
    Error::ClassNotPrepared.unless(class.form != Form::Instance || class.is_linked()).map(|()| class)
}

/// Adds the array classes that exist of each. The boot loader has those of the primitive types.
fn with_arrays<'s>(t: &Thread<'s>, classes: Vec<&Class>) -> Vec<&'s Class> {
    let primitive_arrays = Class::primitives().iter().filter_map(|primitive| primitive.known_array_class());
    let all = classes
        .into_iter()
        .chain(primitive_arrays)
        .flat_map(|class| std::iter::successors(Some(class), |class| class.known_array_class()));
    all.filter(|class| class.has_mirror()).map(|class| t.hold(class)).collect()
}

/// A hidden class's has a dot before its suffix.
fn signature_of(class: &Class) -> Text {
    let mut signature = class.descriptor();
    if let Some(separator) = signature.iter().rposition(|&byte| byte == b'+').filter(|_| class.innermost().is_hidden) {
        signature[separator] = b'.';
    }
    Text(signature)
}

functions! {
    #[in_vm(LIVE)]
    fn GetLoadedClasses(t, _) => [&'s Class] {
        let defined =
            Loader::all(t.no_unloading()).into_iter().flat_map(|loader| loader.defined_classes(t.no_unloading()));
        Ok(with_arrays(t, defined.collect()))
    }

    #[in_vm(LIVE)]
    fn GetClassLoaderClasses(t, _, loader: Option<Handle>) => [&'s Class] {
        Error::InvalidObject
            .unless(loader.is_none_or(|loader| loader.class().extends_boot_class("java/lang/ClassLoader")))?;
        let loader = t.loader_of(loader);
        let mut classes = loader.initiated_classes();
        // The VM does not ask these two for classes that they would leave to the boot loader.
        if matches!(loader.kind, LoaderKind::Platform | LoaderKind::Application) {
            let is_implied =
                |class: &&Class| loader.find_loaded(class.name()).is_none() && loader.peek(class.name()).is_some();
            classes.extend(Loader::boot().initiated_classes().into_iter().filter(is_implied));
        }
        Ok(with_arrays(t, classes))
    }

    #[in_vm(STARTED)]
    fn GetClassSignature(
        _,
        _,
        class: &Class,
        signature: Option<Out<Text>>,
        generic: Option<Out<Option<Text>>>,
    ) {
        Out::set_if_asked(signature, signature_of(class))?;
        Out::set_if_asked(generic, class.file().signature.map(Text::of))
    }

    #[in_vm(STARTED)]
    fn GetClassStatus(_, _, class: &Class) -> i32 {
        Ok(match (class.form, class.state()) {
            (Form::Array, _) => ARRAY,
            (Form::Primitive(_), _) => PRIMITIVE,
            (_, State::Loaded) => 0,
            (_, State::Linked | State::Initializing) => VERIFIED_AND_PREPARED,
            (_, State::Failed) => VERIFIED_AND_PREPARED | ERROR,
            (_, State::Initialized) => VERIFIED_AND_PREPARED | INITIALIZED,
        })
    }

    #[in_vm(STARTED, GetSourceFileName)]
    fn GetSourceFileName(_, _, class: &Class) -> Text {
        class.file().source_file.map(Text::of).ok_or(Error::AbsentInformation)
    }

    #[in_vm(STARTED, GetSourceDebugExtension)]
    fn GetSourceDebugExtension(_, _, class: &Class) -> Text {
        class.file().source_debug_extension.map(|bytes| Text(bytes.to_vec())).ok_or(Error::AbsentInformation)
    }

    // Unlike `Class.getModifiers`, it has the bit that older class files call `ACC_SUPER`.
    #[in_vm(STARTED)]
    fn GetClassModifiers(_, _, class: &Class) -> i32 {
        Ok((class.modifiers() | class.file().access & Access::IDENTITY).bits().into())
    }

    #[in_vm(STARTED)]
    fn GetClassMethods(_, _, class: &Class) => [MethodId] {
        Ok(prepared(class)?.methods().iter().map(MethodId::of).collect())
    }

    #[in_vm(STARTED)]
    fn GetClassFields(_, _, class: &'s Class) => [&'s Field] {
        Ok(prepared(class)?.fields().iter().filter(|field| !field.injected).collect())
    }

    #[in_vm(STARTED)]
    fn GetImplementedInterfaces(_, _, class: &'s Class) => [&'s Class] {
        Ok(prepared(class)?.interfaces().filter(|_| !class.is_array()).collect())
    }

    #[in_vm(STARTED)]
    fn GetClassVersionNumbers(_, _, class: &Class, minor: Out<i32>) -> i32 {
        let version = file_of(class)?.version;
        minor.set(version.minor.into()).map(|()| version.major.into())
    }

    #[in_vm(STARTED, GetConstantPool)]
    fn GetConstantPool(_, _, class: &Class, entry_count: Out<i32>) => [u8] {
        let pool = &file_of(class)?.pool;
        entry_count.set(pool.len() as i32).map(|()| pool.entry_bytes().to_vec())
    }

    #[in_vm(STARTED)]
    fn IsInterface(_, _, class: &Class) -> bool {
        Ok(class.is_interface())
    }

    #[in_vm(STARTED)]
    fn IsArrayClass(_, _, class: &Class) -> bool {
        Ok(class.is_array())
    }

    #[in_vm(STARTED)]
    fn IsModifiableClass(_, _, class: &Class) -> bool {
        Ok(classes::is_modifiable(class))
    }

    #[in_vm(STARTED)]
    fn GetClassLoader(t, _, class: &Class) -> Option<Handle<'s>> {
        Ok(t.loader_object(class.loader()))
    }
}
