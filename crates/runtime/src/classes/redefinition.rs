//! Gives a loaded class new code. Running frames finish in their old bodies, and later calls run the new ones.

use model::build::NewVersion;
use model::{Class, Form};

use crate::classes::derivation::parse_file;
use crate::classes::{CLASSES, linking};
use crate::tier::optimizing_tier;
use crate::{JResult, Thread, post, thread};

/// Only the code and the constants of `bytes` may differ from the class's present file.
pub fn redefine(t: &mut Thread, class: &Class, bytes: &[u8]) -> JResult<()> {
    const UNSUPPORTED: &str = "java/lang/UnsupportedOperationException";
    if class.form != Form::Instance || class.is_hidden {
        return Err(t.throw(UNSUPPORTED, format!("{class} cannot be redefined")));
    }
    t.link(class)?;
    let _one_at_a_time = t.blocking(|| CLASSES.redefinition.lock());
    let file = parse_file(t, class.arena().keep(bytes.into()), false)?;
    // SAFETY: the bytes are in the class's arena, and the lock keeps out other new versions.
    let new = unsafe { NewVersion::new(class, file) };
    let new = new.map_err(|part| t.throw(UNSUPPORTED, format!("redefining {class} would change {part}")))?;
    linking::verify(t, new.version(), new.bodies().iter().copied())?;
    thread::at_safepoint(t, |stopped| {
        new.install();
        optimizing_tier().bodies_replaced(stopped, class);
    });
    post!(ClassRedefined(class));
    Ok(())
}
