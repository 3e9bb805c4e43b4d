//! `VectorSupport`: what the Vector API asks about the CPU, and the two methods that take a vector's lanes for an
//! array.

use layout::Primitive;
use layout::vector::{LANES_OFFSET, MAX_BYTES, Role, VectorLayout};
use model::{Class, Form};
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, Thrown, class_natives, vm};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/vm/vector/VectorSupport", {
    "registerNatives" => |_: &mut Thread| 0,
    "getCPUFeatures" => cpu_features,
    "getMaxLaneCount" => max_lane_count,
});

pub(crate) static PAYLOAD_NATIVES: ClassNatives = class_natives!("jdk/internal/vm/vector/VectorSupport$VectorPayload", {
    "<init>" => store_lanes,
    "getPayload" => copy_lanes,
});

fn cpu_features<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    t.new_string(&vm().cpu.vector_extensions().join(", "))
}

fn max_lane_count(_: &mut Thread, lane: &Class) -> i32 {
    let Form::Primitive(Some(primitive)) = lane.form else { return -1 };
    (model::vectors::preferred_bytes() / primitive.size()) as i32
}

/// The type of the array that the library sees.
fn element_of(layout: VectorLayout) -> Primitive {
    if layout.role == Role::Mask { Primitive::Boolean } else { layout.lane }
}

fn unknown_class(t: &mut Thread, vector: Handle) -> Thrown {
    t.throw("java/lang/InternalError", format!("The VM does not know the lanes of {}", vector.class()))
}

fn store_lanes(t: &mut Thread, vector: Handle, array: Handle) -> JResult<()> {
    let fits = |layout: &VectorLayout| {
        array.class() == Class::primitive_array(element_of(*layout)) && array.length() == u32::from(layout.count)
    };
    let layout = vector.class().vector.filter(fits).ok_or_else(|| unknown_class(t, vector))?;
    let mut bytes = [0; MAX_BYTES as usize];
    let (bytes, elements) = (&mut bytes[..layout.bytes() as usize], t.elements::<u8>(array));
    if layout.is_packed {
        vector.set(LANES_OFFSET, elements.iter().rfold(0, |bits, &is_set| bits << 1 | i64::from(is_set != 0)));
        return Ok(());
    }
    if layout.role == Role::Mask {
        let lanes = bytes.chunks_mut(layout.lane.size() as usize).zip(elements);
        lanes.filter(|&(_, &is_set)| is_set != 0).for_each(|(lane, _)| lane.fill(u8::MAX));
    } else {
        bytes.copy_from_slice(elements);
    }
    for (offset, word) in (LANES_OFFSET..).step_by(8).zip(bytes.as_chunks().0) {
        vector.set(offset, i64::from_le_bytes(*word));
    }
    Ok(())
}

fn copy_lanes<'s>(t: &mut Thread<'s>, vector: Handle) -> JResult<Handle<'s>> {
    let layout = vector.class().vector.ok_or_else(|| unknown_class(t, vector))?;
    let array = t.new_array(Class::primitive_array(element_of(layout)), layout.count.into())?;
    let elements = t.elements_mut::<u8>(array);
    if layout.is_packed {
        let bits = vector.get::<i64>(LANES_OFFSET);
        elements.iter_mut().enumerate().for_each(|(lane, is_set)| *is_set = (bits >> lane & 1) as u8);
    } else if layout.role == Role::Mask {
        for (offset, is_set) in (LANES_OFFSET..).step_by(layout.lane.size() as usize).zip(elements) {
            *is_set = vector.get::<u8>(offset) & 1;
        }
    } else {
        for (offset, word) in (LANES_OFFSET..).step_by(8).zip(elements.as_chunks_mut().0) {
            *word = vector.get::<i64>(offset).to_le_bytes();
        }
    }
    Ok(array)
}
