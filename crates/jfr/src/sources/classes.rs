//! The loading, redefinition and unloading of classes.

use std::cell::RefCell;

use model::Class;
use runtime::Thread;
use runtime::events::Event;
use runtime::events::EventKind::{ClassFileRead, ClassLoaded, ClassRedefined, ClassUnloaded};

use super::Source;
use crate::clock::{self, Span, Ticks};
use crate::event_classes;
use crate::store::record;
use crate::value::Value;

pub(super) static SOURCE: Source = Source {
    needs: &[
        ("jdk.ClassLoad", &[ClassFileRead, ClassLoaded]),
        ("jdk.ClassDefine", &[ClassLoaded]),
        ("jdk.ClassRedefinition", &[ClassRedefined]),
        ("jdk.ClassUnload", &[ClassUnloaded]),
    ],
    hear,
};

/// A definition that fails leaves its entry, so the oldest is dropped beyond this many.
const MAX_NESTING: usize = 64;

thread_local! {
    /// The names of the classes that the thread is defining, outermost first, with when it began.
    static DEFINITIONS: RefCell<Vec<(Box<[u8]>, Ticks)>> = const { RefCell::new(Vec::new()) };
}

fn hear(t: &Thread, event: &Event) {
    match *event {
        Event::ClassFileRead(edit) if edit.redefined.is_none() => DEFINITIONS.with_borrow_mut(|definitions| {
            definitions.drain(..definitions.len().saturating_sub(MAX_NESTING));
            definitions.extend(edit.name.map(|name| (name.0.into(), clock::now())));
        }),
        Event::ClassLoaded { class, source } => record_loading(t, class, source),
        // The instrumentation of an event class is none of the program's doing.
        Event::ClassRedefined(class) if !event_classes::is_instrumented(class) => {
            let count = u32::from(class.version().number());
            record!(t, "jdk.ClassRedefinition", Span::instant(), {
                redefinedClass: class,
                classModificationCount: count,
            });
        }
        Event::ClassUnloaded(class) if !class.is_array() => record!(t, "jdk.ClassUnload", Span::instant(), {
            unloadedClass: class,
            definingClassLoader: Value::LoaderOf(class),
        }),
        _ => {}
    }
}

fn record_loading(t: &Thread, class: &Class, source: &str) {
    let start = DEFINITIONS.with_borrow_mut(|definitions| {
        let index = definitions.iter().rposition(|definition| *definition.0 == *class.name().0)?;
        definitions.drain(index..).next().map(|definition| definition.1)
    });
    let (loader, span) = (class.loader(), start.map_or_else(Span::instant, Span::since));
    record!(t, "jdk.ClassLoad", span, {
        loadedClass: class,
        definingClassLoader: loader,
        initiatingClassLoader: loader,
    });
    record!(t, "jdk.ClassDefine", Span::instant(), {
        definedClass: class,
        definingClassLoader: loader,
        source: source,
    });
}
