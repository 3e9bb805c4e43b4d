//! Loads and links classes before the program asks for them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Name;
use codec::Writer;
use model::{Class, Loader, LoaderKind, modules};
use parking_lot::Mutex;
use runtime::events::{self, EventKind};
use runtime::{JResult, Thread, frames, lifecycle, vm};

use crate::files::Likeness;
use crate::records::{Origin, Place};

/// The program has changed too much by then, or is short of memory.
const MOST_FAILURES: u32 = 16;

/// Held while a class of the boot loader is being loaded. It says whether java.base is being defined: a class that is
/// loaded meanwhile might be left with no module.
static IS_DEFINING_JAVA_BASE: Mutex<bool> = Mutex::new(false);
/// Before that, a class outside java.base may lack a supertype, or access to it.
static ARE_MODULES_READY: AtomicBool = AtomicBool::new(false);
/// The program has had a class from the application loader, so the library has set up all that this takes.
static HAS_PROGRAM_BEGUN: AtomicBool = AtomicBool::new(false);

static HAS_RUN_JAVA: AtomicBool = AtomicBool::new(false);
static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

pub(crate) fn before_java_base(t: &mut Thread) {
    t.blocking(|| *IS_DEFINING_JAVA_BASE.lock() = true);
}

pub(crate) fn after_modules() {
    ARE_MODULES_READY.store(true, Relaxed);
}

pub(crate) fn after_application_class() {
    HAS_PROGRAM_BEGUN.store(true, Relaxed);
}

pub(crate) struct Preloader {
    may_load: bool,
    /// The other loaders are written in Java.
    may_run_java: bool,
    failures: u32,
    pub loaded: usize,
}

/// Says whether the program may have met a class that was loaded ahead where it meant to define its own.
pub(crate) fn give_up() -> bool {
    HAS_RUN_JAVA.load(Relaxed) && !HAS_GIVEN_UP.swap(true, Relaxed)
}

pub(crate) fn has_given_up() -> bool {
    HAS_GIVEN_UP.load(Relaxed)
}

/// A program can tell that a class in a jar is loaded, by defining its own of that name. So the user must ask for it.
pub(crate) fn is_allowed(place: Place) -> bool {
    let options = &vm().options;
    let is_implied = options.aot_cache.is_some() && !options.is_given("AOTClassLinking");
    place != Place::Jar || options.aot_class_linking || is_implied
}

/// Stands for the properties and the jars. While they stay as they are, a program takes its classes from where it did.
/// `None` if the class path has a folder or a missing jar, which the program may yet fill.
pub(crate) fn setting() -> Option<u32> {
    static SETTING: OnceLock<Option<u32>> = OnceLock::new();
    *SETTING.get_or_init(|| {
        let (options, mut w) = (&vm().options, Writer::default());
        options.properties.iter().flat_map(|(name, value)| [name, value]).for_each(|text| w.bytes(text));
        let paths = ["java.class.path", "jdk.module.path"].map(|name| options.property(name).unwrap_or_default());
        for entry in paths.iter().flat_map(|path| path.split(|&byte| byte == b':')).filter(|entry| !entry.is_empty()) {
            let jar = std::fs::metadata(OsStr::from_bytes(entry)).ok().filter(|it| it.is_file())?;
            [jar.size(), jar.mtime() as u64].into_iter().for_each(|number| w.array(&number.to_le_bytes()));
        }
        Some(xxhash_rust::xxh3::xxh3_64(&w.0) as u32)
    })
}

/// For a class that `t` is defining. `None` unless that is for the platform loader or the application loader.
pub(crate) fn place_of_new(t: &Thread, class: &Class, source: Option<&str>) -> Option<Place> {
    /// The native method, and those of `ClassLoader` and `SecureClassLoader`.
    const FRAMES_ABOVE_LOADER: usize = 3;
    let place = match class.loader().kind {
        // No jar has a class of such a name.
        _ if class.is_hidden || class.extends_boot_class("java/lang/reflect/Proxy") => return None,
        LoaderKind::Platform => Place::Platform,
        LoaderKind::Application if source.is_some_and(|it| it.starts_with("jrt:/")) => Place::JdkTool,
        LoaderKind::Application => Place::Jar,
        _ => return None,
    };
    let mut callers = frames::java_frames(t).take(FRAMES_ABOVE_LOADER + 1);
    let is_found = callers.any(|frame| frame.class().is_boot_class("jdk/internal/loader/BuiltinClassLoader"));
    Some(if is_found { place } else { Place::Injected })
}

impl Preloader {
    pub fn new(likeness: Likeness) -> Self {
        let options = &vm().options;
        // Anything but the JDK's own image may fail to load, which takes Java code to say.
        let may_load = options.patches.is_empty() && options.boot_class_path.is_empty() && !options.verifies(true);
        Self { may_load, may_run_java: likeness == Likeness::Same, failures: 0, loaded: 0 }
    }

    pub fn can_load(&self, origin: &Origin) -> bool {
        use EventKind::*;
        let is_ready = match origin.place {
            Place::JavaBase => true,
            Place::OtherBootModule => ARE_MODULES_READY.load(Relaxed),
            Place::Platform | Place::JdkTool | Place::Jar => {
                self.may_run_java
                    && HAS_PROGRAM_BEGUN.load(Relaxed)
                    && Some(origin.setting) == setting()
                    && !has_given_up()
            }
            Place::Injected => false,
        };
        // Whoever listens to the loading of classes should hear of the program's own.
        is_ready
            && is_allowed(origin.place)
            && self.may_load
            && ![ClassFileRead, ClassLoaded, ClassLinked].into_iter().any(events::is_wanted)
    }

    /// A failure leaves nothing behind, and the program meets it again if it gets that far.
    pub fn load(&mut self, t: &mut Thread, origin: &Origin, links: bool) {
        if t.scope(|t| load(t, origin, links)).is_ok() {
            self.loaded += usize::from(!links);
            return;
        }
        t.clear_exception();
        self.failures += 1;
        self.may_load &= self.failures < MOST_FAILURES && !origin.place.is_boot();
    }
}

fn load(t: &mut Thread, origin: &Origin, links: bool) -> JResult<()> {
    let load_with = |t: &mut Thread, loader| match t.load_class(loader, Name(&origin.name))? {
        Some(class) if links => t.link(class),
        _ => Ok(()),
    };
    if origin.place.is_boot() {
        let gate = IS_DEFINING_JAVA_BASE.try_lock().filter(|is_defining| !**is_defining || modules::exist());
        return gate.map_or(Ok(()), |_gate| load_with(t, Loader::boot()));
    }
    if t.carrier_thread().is_none() {
        HAS_RUN_JAVA.store(true, Relaxed);
        lifecycle::create_hidden_java_thread(t, "Warm Start")?;
    }
    let kind = if origin.place == Place::Platform { LoaderKind::Platform } else { LoaderKind::Application };
    let object =
        Loader::all(t.no_unloading()).into_iter().find(|loader| loader.kind == kind).and_then(|loader| loader.object);
    let Some(object) = object.and_then(|object| t.load_root(object)) else { return Ok(()) };
    let loader = t.loader_of(Some(object));
    load_with(t, loader)
}
