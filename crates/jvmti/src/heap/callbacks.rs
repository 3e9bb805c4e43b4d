//! `jvmtiHeapCallbacks`.

use layout::hub::{ShapeKind, flags};
use layout::{Primitive, Storage};
use model::{Class, Form};
use runtime::{Ref, Text};

use super::Follower;
use super::edges::{self, Edge, Local};
use super::walk::{Aborted, Step, Walk};

/// The bits of a callback's result.
const VISIT_OBJECTS: i32 = 0x100;
const ABORT: i32 = 0x8000;

/// The parameters are as in `jvmti.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Callbacks {
    on_object: Option<extern "C" fn(i64, i64, *mut i64, i32, usize) -> i32>,
    on_reference: Option<OnReference>,
    on_primitive: Option<extern "C" fn(i32, *const Info, i64, *mut i64, u64, i32, usize) -> i32>,
    on_array: Option<OnArray>,
    on_string: Option<extern "C" fn(i64, i64, *mut i64, *const u16, i32, usize) -> i32>,
}

type OnReference = extern "C" fn(i32, *const Info, i64, i64, i64, *mut i64, *mut i64, i32, usize) -> i32;
type OnArray = extern "C" fn(i64, i64, *mut i64, i32, i32, *const u8, usize) -> i32;

/// `jvmtiHeapReferenceInfo`.
#[repr(C)]
union Info {
    index: i32,
    local: Local,
    reserved: [i64; 8],
}

fn with_info<R>(edge: Edge, call: impl FnOnce(*const Info) -> R) -> R {
    let mut info = Info { reserved: [0; 8] };
    match (edge, edge.index()) {
        (Edge::StackLocal(local) | Edge::JniLocal(local), _) => info.local = local,
        (_, Some(index)) => info.index = index,
        _ => return call(std::ptr::null()),
    }
    call(&info)
}

pub(crate) struct Filter<'a> {
    /// From the third bit on, they leave out objects that are tagged, untagged, of a tagged class and of an untagged
    /// one.
    pub flags: i32,
    pub class: Option<&'a Class>,
}

impl Filter<'_> {
    fn admits(&self, walk: &Walk, object: Ref) -> bool {
        let is_left_out = |tag: i64, bit: i32| self.flags & bit << i32::from(tag == 0) != 0;
        self.class.is_none_or(|class| class == object.class())
            && !is_left_out(walk.tag(object), 0x4)
            && !is_left_out(walk.class_tag(object), 0x10)
    }
}

pub(crate) struct Visitor<'a> {
    pub filter: Filter<'a>,
    pub callbacks: Callbacks,
    pub data: usize,
}

fn length_of(object: Ref) -> i32 {
    if object.hub().flags & flags::ARRAY != 0 { object.length() as i32 } else { -1 }
}

fn obey(result: i32) -> Step<bool> {
    if result & ABORT != 0 { Err(Aborted) } else { Ok(result & VISIT_OBJECTS != 0) }
}

fn bits_at(object: Ref, offset: u32, primitive: Primitive) -> u64 {
    match primitive.size() {
        1 => object.get::<u8>(offset).into(),
        2 => object.get::<u16>(offset).into(),
        4 => object.get::<u32>(offset).into(),
        _ => object.get(offset),
    }
}

impl Visitor<'_> {
    pub fn object(&self, walk: &Walk, object: Ref) -> Step {
        if !self.filter.admits(walk, object) {
            return Ok(());
        }
        if let Some(callback) = self.callbacks.on_object {
            obey(walk.lend_tag(object, |tag| {
                callback(
                    walk.class_tag(object),
                    runtime::values::whole_size(object) as i64,
                    tag,
                    length_of(object),
                    self.data,
                )
            }))?;
        }
        self.primitives(walk, object)
    }

    fn primitives(&self, walk: &Walk, object: Ref) -> Step {
        let (class_tag, size) = (walk.class_tag(object), runtime::values::whole_size(object) as i64);
        if let Some(callback) = self.callbacks.on_primitive {
            for (edge, field) in edges::fields(object) {
                let Storage::Primitive(primitive) = field.slot.storage else { continue };
                let (bits, letter) = (bits_at(object, field.slot.offset, primitive), primitive.letter().into());
                obey(walk.lend_tag(object, |tag| {
                    with_info(edge, |info| callback(edge.kind(), info, class_tag, tag, bits, letter, self.data))
                }))?;
            }
        }
        if let Some(callback) = self.callbacks.on_string.filter(|_| object.class().is_boot_class("java/lang/String")) {
            let units = Text::of(object).to_utf16();
            obey(walk.lend_tag(object, |tag| {
                callback(class_tag, size, tag, units.as_ptr(), units.len() as i32, self.data)
            }))?;
        }
        if let Some(callback) = self.callbacks.on_array.filter(|_| object.hub().shape.kind == ShapeKind::PrimitiveArray)
            && let Some(Form::Primitive(Some(primitive))) = object.class().element().map(|element| element.form)
        {
            let (letter, elements) = (primitive.letter().into(), object.elements::<u8>().as_ptr());
            obey(walk.lend_tag(object, |tag| {
                callback(class_tag, size, tag, length_of(object), letter, elements, self.data)
            }))?;
        }
        Ok(())
    }
}

impl Follower for Visitor<'_> {
    fn reference(&self, walk: &Walk, edge: Edge, from: Option<Ref>, to: Ref) -> Step<bool> {
        let Some(callback) = self.callbacks.on_reference.filter(|_| self.filter.admits(walk, to)) else {
            return Ok(true);
        };
        let class_tags = (walk.class_tag(to), from.map_or(0, |from| walk.class_tag(from)));
        let call = |tag, from_tag| {
            with_info(edge, |info| {
                callback(
                    edge.kind(),
                    info,
                    class_tags.0,
                    class_tags.1,
                    runtime::values::whole_size(to) as i64,
                    tag,
                    from_tag,
                    length_of(to),
                    self.data,
                )
            })
        };
        obey(walk.lend_tag(to, |tag| match from {
            None => call(tag, std::ptr::null_mut()),
            Some(from) if from == to => call(tag, tag),
            Some(from) => walk.lend_tag(from, |from_tag| call(tag, from_tag)),
        }))
    }

    fn contents(&self, walk: &Walk, object: Ref) -> Step {
        if self.filter.admits(walk, object) { self.primitives(walk, object) } else { Ok(()) }
    }
}
