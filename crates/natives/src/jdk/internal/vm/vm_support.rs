//! The VM's side of `jdk.internal.vm.VMSupport`.

use runtime::{Handle, JResult, Thread, known_method, vm};

pub fn temporary_directory<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    t.new_string(temporary_folder())
}

/// Where tools look for a VM's files.
pub fn temporary_folder() -> &'static str {
    Some(&*vm().options.alt_temp_dir).filter(|folder| !folder.is_empty()).unwrap_or("/tmp")
}

/// What a tool that has attached is told about how the VM was started, as names and values.
pub fn agent_properties() -> [[Vec<u8>; 2]; 3] {
    let options = &vm().options;
    [
        ["sun.java.command".into(), options.property("sun.java.command").unwrap_or_default().into()],
        ["sun.jvm.flags".into(), Vec::new()],
        ["sun.jvm.args".into(), options.arguments.join(&b' ')],
    ]
}

/// `pairs` has each name before its value.
pub fn put_all(t: &mut Thread, properties: Handle, pairs: Handle) -> JResult<()> {
    let put =
        known_method!(t, "java/util/Properties", "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;")?;
    (0..pairs.length()).step_by(2).try_for_each(|index| {
        let (name, value) = (t.get_element(pairs, index), t.get_element(pairs, index + 1));
        t.call(put, &[properties.into(), name.into(), value.into()])
    })
}
