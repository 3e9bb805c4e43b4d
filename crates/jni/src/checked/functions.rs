//! What each JNI function expects and does, in the order of the table.

use std::sync::LazyLock;

use layout::Primitive;

use crate::records::Issued;
use crate::table;

/// The type in a function's name: `None` for `Object`.
pub type Type = Option<Primitive>;

#[derive(Clone, Copy)]
pub enum Parameter {
    Unchecked,
    /// A reference or null.
    Nullable,
    Object,
    Class,
    /// An instance of this boot class.
    Instance(&'static str),
    ThrowableClass,
    Array,
    PrimitiveArray,
    ArrayOf(Type),
    Local,
    Global,
    Weak,
    /// A C string in modified UTF-8, or null.
    Text,
    /// Of the object or class in the first parameter.
    Field {
        is_static: bool,
        of_type: Type,
    },
    Method(Invocation),
    /// Of whatever class.
    AnyField,
    AnyMethod,
    ArgumentList,
    ArgumentArray,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invocation {
    Instance,
    Static,
    Constructor,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Reserved,
    Integral,
    Floating,
    Variadic(unsafe extern "C" fn()),
}

/// When a function may be called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    NoException,
    Always,
}

#[derive(Clone, Copy)]
pub enum Effect {
    None,
    Issue(Issued),
    DeleteReference,
    PushFrame,
    PopFrame,
    CallMethod,
    CheckException,
    LendElements,
    TakeElementsBack,
    LendText,
    TakeTextBack,
    BeginCritical,
    EndCritical,
}

pub struct Function {
    pub name: String,
    pub parameters: &'static [Parameter],
    pub shape: Shape,
    pub when: When,
    pub effect: Effect,
}

#[derive(Default)]
struct List(Vec<Function>);

impl Function {
    fn does(&mut self, effect: Effect) -> &mut Self {
        self.effect = effect;
        self
    }

    fn always(&mut self) -> &mut Self {
        self.when = When::Always;
        self
    }
}

const TYPE_NAMES: [&str; 9] = ["Object", "Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double"];

fn types() -> impl Iterator<Item = (&'static str, Type)> {
    TYPE_NAMES.into_iter().zip([None].into_iter().chain(Primitive::ALL.map(Some)))
}

fn shape_of(result: Type) -> Shape {
    if matches!(result, Some(Primitive::Float | Primitive::Double)) { Shape::Floating } else { Shape::Integral }
}

impl List {
    fn add(&mut self, name: &str, parameters: &[Parameter]) -> &mut Function {
        let (name, parameters) = (name.to_owned(), parameters.to_vec().leak());
        self.0.push(Function {
            name,
            parameters,
            shape: Shape::Integral,
            when: When::NoException,
            effect: Effect::None,
        });
        self.0.last_mut().expect("just added")
    }

    /// The three ways to pass a method's arguments. A variadic call is checked as one with a `va_list`.
    fn add_call(
        &mut self,
        name: &str,
        first: &[Parameter],
        shape: Shape,
        stub: unsafe extern "C" fn(),
        effect: Effect,
    ) {
        self.add(name, &[]).shape = Shape::Variadic(stub);
        for arguments in [Parameter::ArgumentList, Parameter::ArgumentArray] {
            self.add(name, &[first, &[arguments]].concat()).does(effect).shape = shape;
        }
    }

    fn add_calls(&mut self, kind: &str, first: &[Parameter], [integral, floating]: [unsafe extern "C" fn(); 2]) {
        for shape in types().map(|(_, result)| shape_of(result)).chain([Shape::Integral]) {
            let stub = if matches!(shape, Shape::Floating) { floating } else { integral };
            self.add_call(&format!("Call{kind}<type>Method"), first, shape, stub, Effect::CallMethod);
        }
    }

    fn add_fields(&mut self, is_static: bool) {
        let (kind, holder) = if is_static { ("Static", Parameter::Class) } else { ("", Parameter::Object) };
        let lookup = [Parameter::Class, Parameter::Text, Parameter::Text];
        self.add(&format!("Get{kind}FieldID"), &lookup).does(Effect::Issue(Issued::Field));
        for (name, of_type) in types() {
            let field = Parameter::Field { is_static, of_type };
            self.add(&format!("Get{kind}{name}Field"), &[holder, field]).shape = shape_of(of_type);
        }
        for (name, of_type) in types() {
            let value = if of_type.is_none() { Parameter::Nullable } else { Parameter::Unchecked };
            self.add(&format!("Set{kind}{name}Field"), &[holder, Parameter::Field { is_static, of_type }, value]);
        }
    }

    fn add_for_primitive_arrays(&mut self, verb: &str, noun: &str, when: When, effect: Effect) {
        for (name, element) in types().skip(1) {
            self.add(&format!("{verb}{name}Array{noun}"), &[Parameter::ArrayOf(element)]).does(effect).when = when;
        }
    }
}

pub static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    use Effect::{BeginCritical, CheckException, DeleteReference, EndCritical, Issue, LendText, TakeTextBack};
    use Parameter::*;
    const STRING: Parameter = Instance("java/lang/String");

    let mut list = List::default();
    (0..4).for_each(|_| list.add("reserved", &[]).shape = Shape::Reserved);
    list.add("GetVersion", &[]);
    list.add("DefineClass", &[Text, Nullable]);
    list.add("FindClass", &[Text]);
    list.add("FromReflectedMethod", &[Instance("java/lang/reflect/Executable")]).does(Issue(Issued::Method));
    list.add("FromReflectedField", &[Instance("java/lang/reflect/Field")]).does(Issue(Issued::Field));
    list.add("ToReflectedMethod", &[Class, AnyMethod]);
    list.add("GetSuperclass", &[Class]);
    list.add("IsAssignableFrom", &[Class, Class]);
    list.add("ToReflectedField", &[Class, AnyField]);
    list.add("Throw", &[Instance("java/lang/Throwable")]);
    list.add("ThrowNew", &[ThrowableClass]);
    for name in ["ExceptionOccurred", "ExceptionDescribe", "ExceptionClear"] {
        list.add(name, &[]).always().does(CheckException);
    }
    list.add("FatalError", &[]).always();
    list.add("PushLocalFrame", &[]).always().does(Effect::PushFrame);
    list.add("PopLocalFrame", &[Nullable]).always().does(Effect::PopFrame);
    list.add("NewGlobalRef", &[Nullable]).does(Issue(Issued::Global));
    list.add("DeleteGlobalRef", &[Global]).always().does(DeleteReference);
    list.add("DeleteLocalRef", &[Local]).always().does(DeleteReference);
    list.add("IsSameObject", &[Nullable, Nullable]).always();
    list.add("NewLocalRef", &[Nullable]);
    list.add("EnsureLocalCapacity", &[]);
    list.add("AllocObject", &[Class]);
    let constructor = [Class, Method(Invocation::Constructor)];
    list.add_call("NewObject", &constructor, Shape::Integral, super::new_object, Effect::None);
    list.add("GetObjectClass", &[Object]);
    list.add("IsInstanceOf", &[Nullable, Class]);

    let method = Method(Invocation::Instance);
    list.add("GetMethodID", &[Class, Text, Text]).does(Issue(Issued::Method));
    list.add_calls("", &[Object, method], [super::virtual_integral, super::virtual_floating]);
    list.add_calls("Nonvirtual", &[Object, Class, method], [super::nonvirtual_integral, super::nonvirtual_floating]);
    list.add_fields(false);
    list.add("GetStaticMethodID", &[Class, Text, Text]).does(Issue(Issued::Method));
    list.add_calls("Static", &[Class, Method(Invocation::Static)], [super::static_integral, super::static_floating]);
    list.add_fields(true);

    for (encoding, source) in [("", Unchecked), ("UTF", Text)] {
        list.add(&format!("NewString{encoding}"), &[source]);
        list.add(&format!("GetString{encoding}Length"), &[STRING]);
        list.add(&format!("GetString{encoding}Chars"), &[STRING]).does(LendText);
        list.add(&format!("ReleaseString{encoding}Chars"), &[STRING]).always().does(TakeTextBack);
    }

    list.add("GetArrayLength", &[Array]);
    list.add("NewObjectArray", &[Unchecked, Class, Nullable]);
    list.add("GetObjectArrayElement", &[ArrayOf(None)]);
    list.add("SetObjectArrayElement", &[ArrayOf(None), Unchecked, Nullable]);
    types().skip(1).for_each(|(name, _)| _ = list.add(&format!("New{name}Array"), &[]));
    list.add_for_primitive_arrays("Get", "Elements", When::NoException, Effect::LendElements);
    list.add_for_primitive_arrays("Release", "Elements", When::Always, Effect::TakeElementsBack);
    list.add_for_primitive_arrays("Get", "Region", When::NoException, Effect::None);
    list.add_for_primitive_arrays("Set", "Region", When::NoException, Effect::None);

    list.add("RegisterNatives", &[Class]);
    list.add("UnregisterNatives", &[Class]);
    list.add("MonitorEnter", &[Object]);
    list.add("MonitorExit", &[Object]).always();
    list.add("GetJavaVM", &[]);
    list.add("GetStringRegion", &[STRING]);
    list.add("GetStringUTFRegion", &[STRING]);
    for (name, subject) in [("PrimitiveArray", PrimitiveArray), ("String", STRING)] {
        list.add(&format!("Get{name}Critical"), &[subject]).does(BeginCritical);
        list.add(&format!("Release{name}Critical"), &[subject]).always().does(EndCritical);
    }
    list.add("NewWeakGlobalRef", &[Nullable]).does(Issue(Issued::Weak));
    list.add("DeleteWeakGlobalRef", &[Weak]).always().does(DeleteReference);
    list.add("ExceptionCheck", &[]).always().does(CheckException);
    list.add("NewDirectByteBuffer", &[]);
    for name in ["GetDirectBufferAddress", "GetDirectBufferCapacity", "GetObjectRefType"] {
        list.add(name, &[Nullable]);
    }
    list.add("GetModule", &[Class]);
    list.add("IsVirtualThread", &[Nullable]);
    list.add("GetStringUTFLengthAsLong", &[STRING]);
    list.add("HasIdentity", &[Nullable]);
    assert_eq!(list.0.len(), table::SLOTS);
    list.0
});
