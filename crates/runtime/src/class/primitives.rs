//! The classes of the primitive types and `void`.

use std::sync::OnceLock;

use classfile::Name;
use layout::hub::flags;
use layout::{Primitive, Shape, ShapeKind};

use super::hub::HubPlan;
use super::{Form, MirrorContents, State, create_mirror};
use crate::metadata::{Arena, OrThrow};
use crate::{Class, JResult, Loader, Thread};

/// In the order of `Primitive`, then `void`.
static CLASSES: OnceLock<Vec<&'static Class>> = OnceLock::new();

pub(crate) fn create_primitives(t: &mut Thread) -> JResult<()> {
    let mut classes = Vec::new();
    for primitive in Primitive::ALL.map(Some).into_iter().chain([None]) {
        let hub = HubPlan {
            arena: Arena::permanent(),
            shape: Shape { kind: ShapeKind::Instance, element_shift: 0, align_16: false, size: 0, references: &[] },
            flags: flags::PRIMITIVE,
            parent: None,
            secondary: Vec::new(),
            is_secondary: false,
            element: None,
            vtable_length: 0,
        };
        let name = Name::new(primitive.map_or("void", Primitive::name));
        let class = Class::new(name, Loader::boot(), Form::Primitive(primitive), hub.build().or_throw(t)?).settle();
        class.set_state(State::Initialized);
        create_mirror(t, class, MirrorContents::default())?;
        if primitive.is_some() {
            class.array_class(t)?;
        }
        classes.push(class);
    }
    CLASSES.get_or_init(|| classes);
    Ok(())
}

impl Class {
    /// The classes of the eight primitive types and `void`.
    pub fn primitives() -> &'static [&'static Class] {
        CLASSES.get().expect("the core classes are loaded")
    }

    pub fn primitive(primitive: Primitive) -> &'static Class {
        Self::primitives()[primitive as usize]
    }

    pub fn void() -> &'static Class {
        Self::primitives()[Primitive::ALL.len()]
    }

    pub fn primitive_array(element: Primitive) -> &'static Class {
        Self::primitive(element).known_array_class().expect("created with its element class")
    }
}
