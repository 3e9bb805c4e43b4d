//! Puts a whole class through the optimizer and its verifier, without running any of it or keeping the code.

use classfile::Constant;
use model::Class;
use runtime::classes::resolve;
use runtime::{JResult, Root, Thread};

use crate::compiler;
use crate::environment::Outlook;
use crate::task::Task;

/// Counts of methods.
#[derive(Clone, Copy, Default)]
pub struct ClassOutcome {
    pub compiled: u32,
    pub too_large: u32,
    pub given_up: u32,
}

/// Names on standard error each method that the compiler gives up on. The thread needs a compiler's large stack.
pub fn compile_class(t: &mut Thread, class: &Class) -> JResult<ClassOutcome> {
    t.link(class)?;
    resolve_constants(t, class);
    let mut outcome = ClassOutcome::default();
    for method in class.methods().iter().filter(|method| method.has_code()) {
        // SAFETY: the task is not kept.
        let task = unsafe { Task::of(method.body()) };
        let compiled = t.scope(|t| compiler::compile(t, task, Outlook::Blind).map(|product| product.findings.roots));
        match compiled {
            Ok(roots) => {
                roots.into_iter().for_each(Root::release);
                outcome.compiled += 1;
            }
            Err(compiler::Failure::TooLarge) => outcome.too_large += 1,
            Err(compiler::Failure::GaveUp(reason)) => {
                eprintln!("gave up on {method}: {reason}");
                outcome.given_up += 1;
            }
        }
    }
    Ok(outcome)
}

/// Compiled code stops at an unresolved constant, so whatever follows one would go untested.
fn resolve_constants(t: &mut Thread, class: &Class) {
    for index in 1..class.file().pool.len() as u16 {
        t.scope(|t| {
            let resolved = match class.file().pool.get(index) {
                Constant::Class { .. } => resolve::class(t, class.version(), index).and_then(|named| t.link(named)),
                Constant::FieldRef { .. } => resolve::field(t, class.version(), index).map(drop),
                Constant::MethodRef { .. } | Constant::InterfaceMethodRef { .. } => {
                    resolve::method(t, class.version(), index).map(drop)
                }
                _ => Ok(()),
            };
            resolved.unwrap_or_else(|thrown| _ = t.catch(thrown));
        });
    }
}
