//! Where the boot loader finds class files: module patches, the JDK's image, then `-Xbootclasspath/a`.

use parking_lot::RwLock;

mod image;
mod location;

use std::path::PathBuf;

use image::Image;
use location::Location;
use model::modules;
use options::Options;

use crate::classes::CLASSES;
use crate::vm;

pub(super) struct BootPath {
    image: Image,
    prefer_preview: bool,
    patches: Vec<(String, Vec<Location>)>,
    /// Agents add to it.
    appended: RwLock<Vec<&'static Location>>,
}

/// Opens the current JDK's image.
pub(super) fn open(options: &Options) -> Result<(), String> {
    let jdk = &vm().jdk;
    let locations = |paths: &[PathBuf]| paths.iter().cloned().map(Location::new).collect::<Vec<_>>();
    let boot_path = BootPath {
        image: Image::open(jdk.home.join("lib/modules"))?,
        prefer_preview: vm().has_value_classes(),
        patches: options.patches.iter().map(|(module, paths)| (module.clone(), locations(paths))).collect(),
        appended: RwLock::new(locations(&options.boot_class_path).leak().iter().collect()),
    };
    CLASSES.boot_path.set(boot_path).map_err(|_| "the boot path is already open".to_owned())
}

/// The class file of `name`, such as `java/lang/Object`, if the boot loader can see it.
pub fn find(name: &[u8]) -> Option<&'static [u8]> {
    let boot_path = CLASSES.boot_path.get()?;
    let package = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
    let file = [name, b".class"].concat();
    match modules::boot_module_name(package) {
        Some(module) => boot_path.find_in_module(&module, &file),
        None => boot_path.appended.read().iter().find_map(|location| location.read(&file)),
    }
}

/// Any file of one of the JDK's modules, whether or not that is resolved.
pub fn resource(module: &str, path: &str) -> Option<&'static [u8]> {
    boot_path().find_in_module(module, path.as_bytes())
}

/// The entry of `-Xbootclasspath/a` that holds the class `name`.
pub fn appended_source(name: &[u8]) -> Option<&'static std::path::Path> {
    let file = [name, b".class"].concat();
    CLASSES
        .boot_path
        .get()?
        .appended
        .read()
        .iter()
        .find(|location| location.contains(&file))
        .map(|location| location.path())
}

/// The entries of `-Xbootclasspath/a`, and those that agents have added.
pub fn appended() -> Vec<PathBuf> {
    boot_path().appended.read().iter().map(|location| location.path().to_owned()).collect()
}

pub fn is_jar(path: PathBuf) -> bool {
    Location::new(path).is_jar()
}

pub fn append(path: PathBuf) {
    boot_path().appended.write().push(Box::leak(Box::new(Location::new(path))));
}

fn boot_path() -> &'static BootPath {
    CLASSES.boot_path.get().expect("the boot path is open")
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
