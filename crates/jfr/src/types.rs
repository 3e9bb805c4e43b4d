//! The types of the VM's events and constants, as the JDK defines them, and the settings of each event.
//!
//! The library describes these types to readers from the same file, so their ids and fields are right on any JDK.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use runtime::classes::boot_path;

use crate::clock::Span;

pub const MODULE: &str = "jdk.jfr";
const DEFINITIONS: &str = "jdk/jfr/internal/types/metadata.bin";

/// The library takes types with lower ids for the VM's.
pub const FIRST_CLASS_ID: u64 = 500;

pub struct Type {
    pub name: &'static str,
    pub id: u64,
    /// In the order in which they are written.
    pub fields: Vec<Field>,
    pub is_enabled: AtomicBool,
    pub wants_stack_trace: AtomicBool,
    /// Shorter events are left out.
    pub threshold: AtomicI64,
}

pub struct Field {
    pub name: &'static str,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub enum Form {
    Boolean,
    Byte,
    /// With its width in bits.
    Integer(u32),
    Float,
    Double,
    String,
    /// The id of a constant whose type has this name.
    Constant(&'static str),
    /// The fields of the type with this name, in place.
    Struct(&'static str),
}

static TYPES: LazyLock<Vec<Type>> = LazyLock::new(|| {
    let mut file = Reader(boot_path::resource(MODULE, DEFINITIONS).expect("jdk.jfr defines the VM's types"));
    (0..u32::from_be_bytes(file.bytes())).map(|_| file.read_type()).collect()
});

/// `named_type!("jdk.ThreadPark")`, which is looked up only once.
macro_rules! named_type {
    ($name:expr) => {{
        static TYPE: std::sync::LazyLock<&$crate::types::Type> =
            std::sync::LazyLock::new(|| $crate::types::Type::named($name));
        *TYPE
    }};
}

pub(crate) use named_type;

impl Type {
    pub fn find(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|each| each.name == name)
    }

    pub fn named(name: &str) -> &'static Self {
        Self::find(name).unwrap_or_else(|| panic!("jdk.jfr has no type {name}"))
    }

    pub fn with_id(id: i64) -> Option<&'static Self> {
        TYPES.iter().find(|each| each.id == id as u64)
    }

    pub fn is_enabled(&self) -> bool {
        self.is_enabled.load(Relaxed)
    }

    pub fn accepts(&self, span: Span) -> bool {
        self.is_enabled() && span.duration >= self.threshold.load(Relaxed)
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name)
    }
}

/// Reads what a `DataOutputStream` wrote when the JDK was built.
struct Reader(&'static [u8]);

impl Reader {
    fn take(&mut self, count: usize) -> &'static [u8] {
        self.0.split_off(..count).expect("the JDK's definitions are whole")
    }

    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        self.take(N).try_into().expect("so many bytes")
    }

    fn flags<const N: usize>(&mut self) -> [bool; N] {
        self.bytes().map(|byte| byte != 0)
    }

    fn texts<const N: usize>(&mut self) -> [&'static str; N] {
        std::array::from_fn(|_| {
            let length = u16::from_be_bytes(self.bytes());
            str::from_utf8(self.take(length.into())).unwrap_or_default()
        })
    }

    fn read_type(&mut self) -> Type {
        let declared: Vec<_> = (0..u32::from_be_bytes(self.bytes())).map(|_| self.read_field()).collect();
        let [name, _label, _description, _category] = self.texts();
        let [has_thread, has_stack_trace, has_duration] = self.flags();
        let [period] = self.texts();
        let [has_cutoff, _has_throttle] = self.flags();
        let [_levels] = self.texts();
        let [_is_experimental, _is_internal] = self.flags();
        let id = u64::from_be_bytes(self.bytes());
        let [is_event, _is_relation] = self.flags();

        let implicit = [
            (true, "startTime", Form::Integer(64)),
            (has_duration && period.is_empty() || has_cutoff, "duration", Form::Integer(64)),
            (has_thread, "eventThread", Form::Constant("java.lang.Thread")),
            (has_stack_trace && period.is_empty(), "stackTrace", Form::Constant("jdk.types.StackTrace")),
        ];
        let implicit = implicit.into_iter().filter(|field| is_event && field.0);
        let fields = implicit.map(|(_, name, form)| Field { name, form }).chain(declared).collect();
        Type { name, id, fields, is_enabled: false.into(), wants_stack_trace: true.into(), threshold: 0.into() }
    }

    fn read_field(&mut self) -> Field {
        let [name, type_name, _label, _description] = self.texts();
        let [is_constant, _is_array, _is_unsigned] = self.flags();
        let [_annotations, _transition, _relation] = self.texts();
        let [_is_experimental] = self.flags();
        let form = match type_name {
            _ if is_constant => Form::Constant(type_name),
            "boolean" => Form::Boolean,
            "byte" => Form::Byte,
            "short" | "char" => Form::Integer(16),
            "int" => Form::Integer(32),
            "long" => Form::Integer(64),
            "float" => Form::Float,
            "double" => Form::Double,
            "java.lang.String" => Form::String,
            _ => Form::Struct(type_name),
        };
        Field { name, form }
    }
}
