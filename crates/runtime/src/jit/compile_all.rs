//! Puts a whole class through the optimizer and its verifier, without running any of it or keeping the code.

use classfile::Constant;

use super::compiler::{self, Failure, Task};
use super::environment::Outlook;
use crate::gc::Root;
use crate::{Class, JResult, Thread, resolve};

/// Counts of methods.
#[derive(Clone, Copy, Default)]
pub struct ClassOutcome {
    pub compiled: u32,
    pub too_large: u32,
    pub given_up: u32,
}

/// Names on standard error each method that the compiler gives up on. The thread needs a compiler's large stack.
pub fn compile_class(t: &mut Thread, class: &'static Class) -> JResult<ClassOutcome> {
    class.link(t)?;
    resolve_constants(t, class);
    let mut outcome = ClassOutcome::default();
    for method in class.methods().iter().filter(|method| method.code().is_some()) {
        match t.scope(|t| {
            compiler::compile(t, Task { method, lending: None, entry: None }, Outlook::Blind).map(|it| it.roots)
        }) {
            Ok(roots) => {
                roots.into_iter().for_each(Root::release);
                outcome.compiled += 1;
            }
            Err(Failure::TooLarge) => outcome.too_large += 1,
            Err(Failure::GaveUp(reason)) => {
                eprintln!("gave up on {method}: {reason}");
                outcome.given_up += 1;
            }
        }
    }
    Ok(outcome)
}

/// Compiled code stops at an unresolved constant, so whatever follows one would go untested.
fn resolve_constants(t: &mut Thread, class: &'static Class) {
    for index in 1..class.file.pool.len() as u16 {
        t.scope(|t| {
            let resolved = match class.file.pool.get(index) {
                Constant::Class { .. } => resolve::class(t, class, index).and_then(|named| named.link(t)),
                Constant::FieldRef { .. } => resolve::field(t, class, index).map(drop),
                Constant::MethodRef { .. } | Constant::InterfaceMethodRef { .. } => {
                    resolve::method(t, class, index).map(drop)
                }
                _ => Ok(()),
            };
            resolved.unwrap_or_else(|thrown| _ = t.catch(thrown));
        });
    }
}
