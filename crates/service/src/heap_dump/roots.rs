//! Writes what precedes the objects: the classes, the stacks of threads, and the roots.

use hashbrown::HashMap;
use layout::ShapeKind;
use model::{Class, Loader};
use runtime::call_stack::CallStack;
use runtime::frames::JavaFrame;
use runtime::thread::Stopped;
use runtime::{Ref, Thread};

use super::objects::{Dump, NO_TRACE, id_of};
use super::records::{ID_BYTES, Id, Item, Record};

/// A root of a thread: its kind, its object, the thread's serial number, and a frame's or a stack's number.
type ThreadRoot = (Item, Id, u32, u32);

const NO_FRAME: u32 = u32::MAX;

/// Readers want all names and stacks before the heap's first segment, and all classes before the first object.
pub(super) fn write_classes_and_roots<'t>(dump: &mut Dump<'_, 't>, stopped: &Stopped<'t, '_>) {
    let (t, classes) = (dump.t, all_classes(dump.t));
    classes.iter().for_each(|class| _ = dump.declare(class));
    let thread_roots = write_stacks(dump, stopped);

    let (mut constants, mut globals) = (HashMap::<&Class, Vec<Ref>>::new(), Vec::new());
    runtime::for_each_global_root(t, |owner, object| match owner.map(|owner| (owner, mirrored(owner))) {
        Some((_, Some(class))) => constants.entry(class).or_default().push(object),
        // A loader has fields that lead to what it owns.
        Some((owner, None)) if owner.class().extends_boot_class("java/lang/ClassLoader") => {}
        _ => globals.push(object),
    });
    classes.iter().for_each(|class| dump.class(class, constants.get(class).map_or(&[], Vec::as_slice)));

    for (item, object, thread, place) in thread_roots {
        dump.records.item(item, ID_BYTES + 8).long(object).int(thread).int(place);
    }
    let is_in_loaders_list = |class: &Class| !class.loader().is_boot() && !class.is_hidden && !class.is_array();
    for object in globals {
        match mirrored(object) {
            Some(class) if is_in_loaders_list(class) && !class.is_unloadable() => {}
            Some(class) if !class.is_unloadable() => {
                _ = dump.records.item(Item::ClassRoot, ID_BYTES).long(id_of(object))
            }
            _ => _ = dump.records.item(Item::GlobalRoot, 2 * ID_BYTES).long(id_of(object)).long(0),
        }
    }
}

fn mirrored(object: Ref<'_>) -> Option<&Class> {
    let class = (object.hub().shape.kind == ShapeKind::Mirror).then(|| object.mirrored_class());
    class.filter(|class| !class.is_primitive())
}

/// With array classes, and without the primitive types.
fn all_classes<'t>(t: &'t Thread) -> Vec<&'t Class> {
    let defined = Loader::all(t.no_unloading()).into_iter().flat_map(|loader| loader.defined_classes(t.no_unloading()));
    let with_arrays = |class| std::iter::successors(Some(class), |class: &&'t Class| class.known_array_class());
    let all = defined.chain(Class::primitives().iter().copied()).flat_map(with_arrays);
    all.filter(|class| !class.is_primitive() && class.has_mirror()).collect()
}

/// A virtual thread that is not mounted has its frames' objects in the heap, and is no root.
fn write_stacks<'t>(dump: &mut Dump<'_, 't>, stopped: &Stopped<'t, '_>) -> Vec<ThreadRoot> {
    let (t, mut roots, mut serial) = (dump.t, Vec::new(), 0);
    for &runner in &stopped.threads {
        let (Some(carrier), Some(current)) =
            (t.peek(&runner.words.carrier_thread), t.peek(&runner.words.current_thread))
        else {
            continue;
        };
        let handles: Vec<Id> = runner.handles.roots().filter_map(|root| t.peek(root)).map(id_of).collect();
        for thread in std::iter::once(carrier).chain((current != carrier).then_some(current)) {
            serial += 1;
            roots.push((Item::ThreadRoot, id_of(thread), serial, NO_TRACE + serial));
            let stack = CallStack::with_runner(t, t.handle(thread), Some(runner)).unwrap_or_default();
            write_stack(dump, &stack, serial, &mut roots);
        }
        let words = [&runner.words.pending_exception, &runner.words.scoped_value_cache];
        let held = handles.into_iter().chain(words.into_iter().filter_map(|word| t.peek(word)).map(id_of));
        roots.extend(held.map(|object| (Item::HandleRoot, object, serial, NO_FRAME)));
    }
    roots
}

fn write_stack(dump: &mut Dump, stack: &CallStack, serial: u32, roots: &mut Vec<ThreadRoot>) {
    let mut frames = Vec::new();
    for frame in stack.frames().filter(|frame| !frame.is_continuation_entry()) {
        let root = |(inner, _, object)| (Item::FrameRoot, id_of(object), serial, (frames.len() + inner) as u32);
        roots.extend(frame.objects(dump.t).into_iter().map(root));
        frames.extend(frame.activations().map(|activation| write_frame(dump, activation)));
    }
    let records = dump.records.record(Record::StackTrace, 12 + frames.len() * ID_BYTES);
    records.int(NO_TRACE + serial).int(serial).int(frames.len() as u32);
    frames.into_iter().for_each(|frame| _ = records.long(frame));
}

fn write_frame(dump: &mut Dump, frame: JavaFrame) -> Id {
    const UNKNOWN_LINE: i32 = -1;
    const NATIVE_LINE: i32 = -3;
    let (id, class) = (dump.make_up_ids(1), dump.declare(dump.t.hold(frame.class())));
    let file = frame.body.version().file().source_file.map_or(&b"Unknown Source"[..], |name| name.0);
    let [name, descriptor, file] =
        [frame.method().name().0, frame.method().descriptor().0.0, file].map(|text| dump.records.text(text));
    let line = frame.body.code().map_or(NATIVE_LINE, |code| code.line_at(frame.bci).map_or(UNKNOWN_LINE, i32::from));
    let records = dump.records.record(Record::Frame, 4 * ID_BYTES + 8);
    records.long(id).long(name).long(descriptor).long(file).int(class).int(line as u32);
    id
}
