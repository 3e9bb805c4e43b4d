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

impl Hierarchy<'static> for Library {
    type Class = Name<'static>;
    type Error = String;

    fn current(&self) -> Name<'static> {
        self.current.name
    }

    fn load(&mut self, name: Name<'static>) -> Result<Name<'static>, String> {
        self.loads.push(name.to_string());
        CLASSES.iter().find(|class| class.name == name).map(|_| name).ok_or(format!("missing {name}"))
    }

    fn superclass(&self, class: Name<'static>) -> Option<Name<'static>> {
        self.file(class).super_name.filter(|&name| CLASSES.iter().any(|class| class.name == name))
    }

    fn file(&self, name: Name<'static>) -> File {
        CLASSES.iter().find(|class| class.name == name).unwrap_or(&self.current)
    }

    fn is_in_current_package(&self, class: Name<'static>) -> bool {
        class.package() == self.current.name.package()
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
