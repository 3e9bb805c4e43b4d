//! The callbacks of JVMTI 1.0's walks. Their parameters are as in `jvmti.h`.

use runtime::Ref;

use super::Follower;
use super::edges::Edge;
use super::walk::{Aborted, Step, Walk};
use crate::entry::{Argument, Call};
use crate::error::{Error, Result};
use crate::method_id::MethodId;

pub(crate) type OnObject = extern "C" fn(i64, i64, *mut i64, usize) -> i32;
pub(crate) type OnRoot = extern "C" fn(i32, i64, i64, *mut i64, usize) -> i32;
pub(crate) type OnStack = extern "C" fn(i32, i64, i64, *mut i64, i64, i32, MethodId, i32, usize) -> i32;
pub(crate) type OnReference = extern "C" fn(i32, i64, i64, *mut i64, i64, i32, usize) -> i32;

macro_rules! callbacks {
    ($($type:ty),*) => {$(
        impl Argument for Option<$type> {
            type C = Self;

            unsafe fn from_c(_: &Call, function: Self) -> Result<Self> { Ok(function) }
        }

        impl Argument for $type {
            type C = Option<Self>;

            unsafe fn from_c(_: &Call, function: Option<Self>) -> Result<Self> { function.ok_or(Error::NullPointer) }
        }
    )*};
}

callbacks!(OnObject, OnRoot, OnStack, OnReference);

/// `jvmtiIterationControl`.
const ABORT: i32 = 0;
const CONTINUE: i32 = 1;
/// `jvmtiHeapObjectFilter` has a bit for each.
const TAGGED: i32 = 1;
const UNTAGGED: i32 = 2;
/// The kinds of roots are numbered from one here.
const ROOT_KIND_OFFSET: i32 = 20;

fn obey(result: i32) -> Step<bool> {
    if result == ABORT { Err(Aborted) } else { Ok(result == CONTINUE) }
}

pub(crate) fn object(walk: &Walk, object: Ref, selection: i32, callback: OnObject, data: usize) -> Step {
    if selection & if walk.tag(object) == 0 { UNTAGGED } else { TAGGED } != 0 {
        obey(walk.lend_tag(object, |tag| {
            callback(walk.class_tag(object), runtime::values::whole_size(object) as i64, tag, data)
        }))?;
    }
    Ok(())
}

pub(crate) struct Visitor {
    pub on_root: Option<OnRoot>,
    pub on_stack: Option<OnStack>,
    pub on_reference: Option<OnReference>,
    pub data: usize,
}

impl Follower for Visitor {
    fn reference(&self, walk: &Walk, edge: Edge, from: Option<Ref>, to: Ref) -> Step<bool> {
        let (class_tag, size, root_kind) =
            (walk.class_tag(to), runtime::values::whole_size(to) as i64, edge.kind() - ROOT_KIND_OFFSET);
        let result = walk.lend_tag(to, |tag| match (edge, from) {
            (Edge::StackLocal(local) | Edge::JniLocal(local), _) => Some(self.on_stack?(
                root_kind,
                class_tag,
                size,
                tag,
                local.thread_tag,
                local.depth,
                local.method,
                local.slot,
                self.data,
            )),
            (_, None) => Some(self.on_root?(root_kind, class_tag, size, tag, self.data)),
            (_, Some(from)) => {
                let kind = if let Edge::Superclass = edge { Edge::Class } else { edge }.kind();
                Some(self.on_reference?(
                    kind,
                    class_tag,
                    size,
                    tag,
                    walk.tag(from),
                    edge.index().unwrap_or(-1),
                    self.data,
                ))
            }
        });
        Ok(result.map_or(Ok(true), obey)? && self.on_reference.is_some())
    }

    fn contents(&self, _: &Walk, _: Ref) -> Step {
        Ok(())
    }
}
