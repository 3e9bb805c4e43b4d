//! The VM's side of `jdk.internal.loader.BootLoader`.

use classfile::Name;
use hashbrown::HashSet;
use model::{Class, Loader, loaded_class, modules};
use runtime::classes::boot_path;
use runtime::{Handle, JResult, Thread};

/// Where the boot loader found a class, in the platform's encoding. A generated one, such as a proxy, may have no such
/// place.
fn location_of(class: &Class) -> Option<Vec<u8>> {
    match modules::location(class) {
        Some(uri) => Some(uri.as_bytes().to_vec()),
        None => Some(boot_path::appended_source(class.name().0)?.as_os_str().as_encoded_bytes().to_vec()),
    }
}

/// Where it found the classes of a package, if it has loaded any.
pub fn package_location(t: &Thread, name: Handle) -> Option<Vec<u8>> {
    let name = t.read_name(name);
    let is_member = |class: &&Class| class.name().0.starts_with(&name) && class.package().0 == name;
    Loader::boot().defined_classes(t.no_unloading()).into_iter().filter(is_member).find_map(location_of)
}

pub fn package_names<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let mut packages = HashSet::new();
    for class in Loader::boot().defined_classes(t.no_unloading()) {
        let package = class.package().0;
        if !class.is_hidden && !package.is_empty() && !packages.contains(package) && location_of(class).is_some() {
            packages.insert(package.to_vec());
        }
    }
    let packages: Vec<_> = packages.into_iter().collect();
    t.map_to_array(loaded_class!("java/lang/String"), &packages, |t, name| t.new_string_from_name(Name(name)).map(Some))
}
