//! Where the boot loader finds class files: module patches, the JDK's image, then `-Xbootclasspath/a`.

mod image;
mod location;

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::options::Options;
use image::Image;
use location::Location;

struct BootPath {
    image: Image,
    prefer_preview: bool,
    patches: Vec<(String, Vec<Location>)>,
    appended: Vec<Location>,
}

static BOOT_PATH: OnceLock<BootPath> = OnceLock::new();

/// Opens the current JDK's image.
pub fn open(options: &Options) -> Result<(), String> {
    let jdk = crate::jdk::current();
    let locations = |paths: &[PathBuf]| paths.iter().cloned().map(Location::new).collect::<Vec<_>>();
    let boot_path = BootPath {
        image: Image::open(jdk.home.join("lib/modules"))?,
        prefer_preview: options.enable_preview && jdk.has_value_classes(),
        patches: options.patches.iter().map(|(module, paths)| (module.clone(), locations(paths))).collect(),
        appended: locations(&options.boot_class_path),
    };
    BOOT_PATH.set(boot_path).map_err(|_| "the boot path is already open".to_owned())
}

/// The class file of `name`, such as `java/lang/Object`, if the boot loader can see it.
pub fn find(name: &[u8]) -> Option<&'static [u8]> {
    let boot_path = BOOT_PATH.get()?;
    let package = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
    let file = [name, b".class"].concat();
    match crate::modules::boot_module_name(package) {
        Some(module) => boot_path.find_in_module(module, &file),
        None => boot_path.appended.iter().find_map(|location| location.read(&file)),
    }
}

/// The entry of `-Xbootclasspath/a` that holds the class `name`.
pub fn appended_source(name: &[u8]) -> Option<&'static std::path::Path> {
    let file = [name, b".class"].concat();
    BOOT_PATH.get()?.appended.iter().find(|location| location.contains(&file)).map(Location::path)
}

impl BootPath {
    fn find_in_module(&self, module: &str, file: &[u8]) -> Option<&'static [u8]> {
        let mut patches = self.patches.iter().filter(|patch| patch.0 == module).flat_map(|patch| &patch.1);
        let in_image = |folder: &[u8]| self.image.find(&[b"/", module.as_bytes(), folder, file].concat());
        patches
            .find_map(|location| location.read(file))
            .or_else(|| self.prefer_preview.then(|| in_image(b"/META-INF/preview/"))?)
            .or_else(|| in_image(b"/"))
    }
}
