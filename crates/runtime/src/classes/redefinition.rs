//! Gives loaded classes new code. Running frames finish in their old bodies, and later calls run the new ones.

use std::collections::HashSet;

use model::build::{Difference, NewVersion};
use model::{Arena, Class, Exhausted, Form, field_offset, loaded_class};

use super::derivation::parse_file;
use super::transformation::{Occasion, transform};
use super::{CLASSES, Definition, linking, unloading, versions};
use crate::code::OptimizedCode;
use crate::thread::{self, Stopped};
use crate::tier::optimizing_tier;
use crate::{Mirrored, Thread, Thrown, frames, post};

pub struct Redefinition<'a> {
    pub class: &'a Class,
    /// With none, the agents are asked again about the file that the class has.
    pub bytes: Option<&'a [u8]>,
}

pub enum Refusal {
    Unmodifiable,
    Differs(Difference),
    /// The file cannot be parsed, or a supertype that it names cannot be loaded.
    Malformed(Thrown),
    /// Linking the class or verifying the file has failed, or there is no memory.
    Failed(Thrown),
}

impl From<Thrown> for Refusal {
    fn from(thrown: Thrown) -> Self {
        Self::Failed(thrown)
    }
}

pub fn is_modifiable(class: &Class) -> bool {
    // The runtime knows the frames of its natives by the address of their code.
    class.form == Form::Instance && !class.is_hidden && !class.is_boot_class(frames::CONTINUATION)
}

/// Changes all the classes at one moment, or none. Only code, constants and annotations may differ from their present
/// files.
pub fn redefine(t: &mut Thread, redefinitions: &[Redefinition]) -> Result<(), Refusal> {
    if !redefinitions.iter().all(|redefinition| is_modifiable(redefinition.class)) {
        return Err(Refusal::Unmodifiable);
    }
    let _claim = Claim::wait_for(t, redefinitions);
    t.scope(|t| {
        let versions = redefinitions.iter().map(|redefinition| prepare(t, redefinition));
        let versions = versions.collect::<Result<Vec<_>, _>>()?;
        thread::at_safepoint(t, |stopped| install(stopped, &versions));
        Ok(())
    })
}

/// Keeps other threads from redefining some classes. An agent that is asked about one may redefine others meanwhile.
struct Claim(Vec<u32>);

impl Claim {
    fn wait_for(t: &mut Thread, redefinitions: &[Redefinition]) -> Self {
        let (own, claimant) = (redefinitions.iter().map(|each| each.class.id().get()), t.platform_owner());
        let own: Vec<_> = own.collect();
        t.blocking(|| {
            let mut claims = CLASSES.redefinition_claims.lock();
            CLASSES.redefinition_ended.wait_while(&mut claims, |claims| {
                own.iter().any(|id| claims.get(id).is_some_and(|&other| other != claimant))
            });
            Self(own.into_iter().filter(|&id| claims.insert(id, claimant).is_none()).collect())
        })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = CLASSES.redefinition_claims.lock();
        self.0.iter().for_each(|id| _ = claims.remove(id));
        CLASSES.redefinition_ended.notify_all();
    }
}

/// The version lasts for the scope. If it is never installed, a collection frees it.
fn prepare<'s>(t: &mut Thread<'s>, &Redefinition { class, bytes }: &Redefinition) -> Result<NewVersion<'s>, Refusal> {
    unloading::make_room(t, class.loader())?;
    let current = class.version();
    let (bytes, occasion) = match bytes {
        Some(bytes) => (bytes, Occasion::Redefinition(class)),
        None => (
            current.untransformed.get().map_or(current.pool().file_bytes(), |bytes| bytes),
            Occasion::Retransformation(class),
        ),
    };
    let protection_domain = t.get_ref(class.mirror(), field_offset!("java/lang/Class", "protectionDomain"));
    let definition = Definition { name: Some(class.name()), protection_domain, ..Definition::default() };
    let transformed = transform(t, class.loader(), bytes, definition, occasion).amended(t, class);

    let token = t.allocate_instance(loaded_class!("java/lang/Object"))?;
    let (arena, token): (&Arena, _) = versions::reserve(t, class, token);
    let file = parse_file(t, arena.keep((*transformed.bytes).into()), definition, false).map_err(Refusal::Malformed)?;
    super::loading::load_each(t, class.loader(), &file).map_err(Refusal::Malformed)?;
    // SAFETY: the bytes are in the arena, which goes no later than the class, and the claim keeps out other new
    // versions.
    let new = unsafe { NewVersion::new(class, arena, file, token) }.map_err(Refusal::Differs)?;
    let new = new.ok_or_else(|| t.throw_failure(Exhausted.into()))?;
    t.link(class)?;
    linking::verify(t, new.version())?;
    linking::inline_subroutines(t, new.bodies().iter())?;
    transformed.finish(t, new.version())?;
    Ok(new)
}

fn install(stopped: &Stopped, new_versions: &[NewVersion]) {
    for new in new_versions {
        new.install();
        versions::note_installed(new.version());
        post!(ClassRedefined(new.version().class()));
    }
    let is_stale = |code: &OptimizedCode| code.bodies().any(|body| body.is_obsolete());
    optimizing_tier().discard_code(stopped, &is_stale, format_args!("a class was redefined"));
    drop_reflection_data(stopped.caller, new_versions.iter().map(|new| new.version().class()).collect());
}

/// The library drops what it has cached about a class once this count has changed. Subclasses have cached what they
/// inherit.
fn drop_reflection_data<'t>(t: &'t Thread, mut pending: Vec<&'t Class>) {
    let count = field_offset!("java/lang/Class", "classRedefinedCount");
    let mut seen = HashSet::new();
    while let Some(class) = pending.pop() {
        if seen.insert(class.id()) {
            class.mirror().set(count, class.mirror().get::<i32>(count).wrapping_add(1));
            pending.extend((0..).map_while(|index| class.direct_subtype(index, t.no_unloading())));
        }
    }
}
