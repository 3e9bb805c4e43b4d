//! A few classes for the verifier to load.

use crate::assembler::*;
use classfile::{ClassFile, Hierarchy, Name, VerifyFailure, verify};
use std::sync::LazyLock;

type File = &'static ClassFile<'static>;

static CLASSES: LazyLock<Vec<File>> = LazyLock::new(|| {
    let finalize = Method { access: PROTECTED, name: "finalize", ..method("()V", "b1") };
    [
        Class { name: "java/lang/Object", superclass: "", methods: &[finalize], ..CLASS },
        Class { name: "java/lang/Throwable", ..CLASS },
        Class { name: "java/lang/Cloneable", access: INTERFACE, ..CLASS },
        Class { name: "Face", access: INTERFACE, ..CLASS },
        Class { name: "Base", ..CLASS },
        Class { name: "Left", superclass: "Base", ..CLASS },
        Class { name: "Right", superclass: "Base", ..CLASS },
    ]
    .map(|class| load(class.assemble()).unwrap())
    .into()
});

struct Library {
    current: File,
    loads: Vec<String>,
}

/// Classes are told apart by address, since two may share a name.
#[derive(Clone, Copy)]
struct Loaded(File);

impl PartialEq for Loaded {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Loaded {}

fn find(name: Name) -> Option<Loaded> {
    CLASSES.iter().find(|class| class.name == name).map(|&class| Loaded(class))
}

impl Hierarchy<'static> for Library {
    type Class = Loaded;
    type Error = String;

    fn current(&self) -> Loaded {
        Loaded(self.current)
    }

    fn load(&mut self, name: Name<'static>) -> Result<Loaded, String> {
        self.loads.push(name.to_string());
        find(name).ok_or(format!("missing {name}"))
    }

    fn superclass(&self, class: Loaded) -> Option<Loaded> {
        find(class.0.super_name?)
    }

    fn file(&self, class: Loaded) -> File {
        class.0
    }

    fn is_in_current_package(&self, class: Loaded) -> bool {
        class.0.name.package() == self.current.name.package()
    }
}

/// "ok" or the first line of the error, and the classes that were loaded.
pub fn verdict_and_loads(class: File) -> (String, Vec<String>) {
    let mut library = Library { current: class, loads: Vec::new() };
    let verdict = match verify(class, &mut library) {
        Ok(()) => "ok".into(),
        Err(VerifyFailure::Rejected(error)) => error.message.lines().next().unwrap().into(),
        Err(VerifyFailure::Load(error)) => error,
    };
    (verdict, library.loads)
}

pub fn verdict(class: File) -> String {
    verdict_and_loads(class).0
}
