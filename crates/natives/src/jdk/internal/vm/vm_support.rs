//! The VM's side of `jdk.internal.vm.VMSupport`.

use runtime::{Handle, JResult, Thread, vm};

pub fn temporary_directory<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    t.new_string(temporary_folder())
}

/// Where tools look for a VM's files.
pub fn temporary_folder() -> &'static str {
    Some(&*vm().options.alt_temp_dir).filter(|folder| !folder.is_empty()).unwrap_or("/tmp")
}
