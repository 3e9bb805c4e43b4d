//! Lets listeners replace a class file before it is parsed.

use std::borrow::Cow;

use model::{Class, ClassVersion, Loader, field_offset, modules};

use super::Definition;
use crate::events::{self, ClassFileEdit, EventKind};
use crate::{JResult, Mirrored, Thread, known_method, post};

/// The superclass of all events of Flight Recorder.
pub const EVENT_BASE: &str = "jdk/internal/event/Event";

pub(super) struct Transformed<'a> {
    pub bytes: Cow<'a, [u8]>,
    untransformed: Option<Box<[u8]>>,
}

#[derive(Clone, Copy)]
pub(super) enum Occasion<'a> {
    Loading,
    Redefinition(&'a Class),
    Retransformation(&'a Class),
}

pub(super) fn transform<'a>(
    t: &mut Thread,
    loader: &'a Loader,
    bytes: &'a [u8],
    definition: Definition<'a>,
    occasion: Occasion<'a>,
) -> Transformed<'a> {
    if definition.hidden.is_some() || !events::is_wanted(EventKind::ClassFileRead) {
        return Transformed { bytes: bytes.into(), untransformed: None };
    }
    let redefined = match occasion {
        Occasion::Loading => None,
        Occasion::Redefinition(class) | Occasion::Retransformation(class) => Some(class),
    };
    let edit = ClassFileEdit {
        loader,
        name: definition.name,
        protection_domain: definition.protection_domain,
        redefined,
        is_retransformation: matches!(occasion, Occasion::Retransformation(_)),
        replacement: None.into(),
        original: bytes,
        untransformed: None.into(),
    };
    post!(t, ClassFileRead(&edit));
    Transformed {
        bytes: edit.replacement.take().map_or(bytes.into(), Cow::Owned),
        untransformed: edit.untransformed.take(),
    }
}

/// The last word on a file is Flight Recorder's. `None` if it stays as it is.
pub(super) fn amend(
    t: &mut Thread,
    loader: &Loader,
    bytes: &[u8],
    redefined: Option<&Class>,
) -> Option<Transformed<'static>> {
    let edit = ClassFileEdit {
        loader,
        name: None,
        protection_domain: None,
        redefined,
        is_retransformation: false,
        replacement: None.into(),
        original: bytes,
        untransformed: None.into(),
    };
    post!(t, ClassFileSettled(&edit));
    Some(Transformed { bytes: edit.replacement.take()?.into(), untransformed: edit.untransformed.take() })
}

impl Transformed<'_> {
    /// As [`amend`], for a class that is being redefined.
    pub fn amended(self, t: &mut Thread, class: &Class) -> Self {
        let Some(new) = amend(t, class.loader(), &self.bytes, Some(class)) else {
            return self;
        };
        Self { bytes: new.bytes, untransformed: self.untransformed.or(new.untransformed) }
    }

    pub fn is_changed(&self) -> bool {
        matches!(self.bytes, Cow::Owned(_))
    }

    /// Follows the making of `version` from the bytes.
    pub fn finish(self, t: &mut Thread, version: &ClassVersion) -> JResult<()> {
        let is_changed = self.is_changed() || version.later.is_some();
        self.untransformed.map(|bytes| version.untransformed.set(bytes));
        if is_changed { let_module_read_agents(t, version.class()) } else { Ok(()) }
    }
}

/// The new code may call an agent's classes, which are in the unnamed module of the boot or the application loader.
fn let_module_read_agents(t: &mut Thread, class: &Class) -> JResult<()> {
    if !modules::exist() || modules::name_and_version(class).is_none() {
        return Ok(());
    }
    let Some(module) = t.get_ref(class.mirror(), field_offset!("java/lang/Class", "module")) else { return Ok(()) };
    // Setting this first also ends the recursion through the classes that the call loads.
    let is_done = field_offset!("java/lang/Module", "vmreadsagents");
    if module.get::<u8>(is_done) != 0 {
        return Ok(());
    }
    module.set(is_done, 1u8);
    let add_reads = known_method!(t, "jdk/internal/module/Modules", "transformedByAgent", "(Ljava/lang/Module;)V")?;
    t.call(add_reads, &[module.into()])
}
