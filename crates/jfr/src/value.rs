//! What a field of an event or of a constant can be given.

use std::sync::atomic::Ordering::Relaxed;

use model::{Class, Loader, Method};
use runtime::{Ref, Thread, java_thread};

use crate::stack_trace::StackTrace;

/// By name. A field that is left out is [`Value::Unknown`], and one that this JDK's type lacks is ignored.
pub type Fields<'a> = [(&'static str, Value<'a>)];

#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// Null, or the number that tools show as "N/A".
    Unknown,
    Integer(i64),
    Real(f64),
    /// A string, or a constant that consists of one.
    Text(&'a str),
    Struct(&'a Fields<'a>),
    Class(&'a Class),
    Loader(&'a Loader),
    /// The defining loader, which may have been unloaded with the class.
    LoaderOf(&'a Class),
    Method(&'a Method),
    /// A `java.lang.Thread`.
    Thread(Ref<'a>),
    /// A platform thread that is running, with its `java.lang.Thread` if it has one.
    Runner {
        thread: Option<Ref<'a>>,
        kernel_id: i32,
    },
    /// The thread with this id, if the chunk knows it. It knows all platform threads.
    ThreadId(i64),
    Stack(&'a StackTrace<'a>),
    /// The id of a constant that the chunk has.
    Constant(u64),
}

impl<'a> Value<'a> {
    /// The platform thread, also while it carries a virtual one.
    pub fn runner(t: &'a Thread, runner: &Thread) -> Self {
        // A thread that is still attaching has an object, but no holder yet.
        let thread = t.peek(&runner.words.carrier_thread).filter(|&thread| java_thread::holder_of(thread).is_some());
        Self::Runner { thread, kernel_id: runner.account.kernel_id.load(Relaxed) }
    }

    /// What `Thread.currentThread()` gives.
    pub fn current_thread(t: &'a Thread) -> Self {
        match t.peek(&t.words.current_thread) {
            Some(thread) if t.carries_virtual_thread() => Self::Thread(thread),
            _ => Self::runner(t, t),
        }
    }
}

macro_rules! conversions {
    ($($type:ty => |$value:ident| $result:expr;)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($value: $type) -> Self {
                $result
            }
        }
    )*};
}

conversions! {
    bool => |value| Self::Integer(value.into());
    i32 => |value| Self::Integer(value.into());
    u32 => |value| Self::Integer(value.into());
    i64 => |value| Self::Integer(value);
    u64 => |value| Self::Integer(value as i64);
    usize => |value| Self::Integer(value as i64);
    f64 => |value| Self::Real(value);
    &'a str => |value| Self::Text(value);
    &'a String => |value| Self::Text(value);
    &'a Class => |value| Self::Class(value);
    &'a Loader => |value| Self::Loader(value);
    &'a Method => |value| Self::Method(value);
    &'a StackTrace<'a> => |value| Self::Stack(value);
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}

/// `fields! { name: "main", size: 3 }`
macro_rules! fields {
    ($($name:ident: $value:expr),* $(,)?) => {
        &[$((stringify!($name), $crate::value::Value::from($value))),*]
    };
}

pub(crate) use fields;
