//! How many objects each class has, and the memory that they take.

use std::cmp::Reverse;

use hashbrown::HashMap;
use model::{Class, modules};
use runtime::events::CollectionCause;
use runtime::{Thread, gc, thread};

#[derive(Default)]
struct Row {
    instances: usize,
    bytes: usize,
}

/// A flat value is no object, and counts towards the bytes of its holder.
pub(crate) fn text(t: &mut Thread, collects_first: bool) -> String {
    if collects_first {
        gc::collect_for(t, CollectionCause::HeapInspection);
    }
    let mut rows: Vec<(String, Row)> = thread::at_safepoint(t, |stopped| {
        let mut rows = HashMap::<&Class, Row>::new();
        gc::for_each_object(stopped, |object| {
            if !runtime::values::is_storage(object) {
                let row = rows.entry(object.class()).or_default();
                row.instances += 1;
                row.bytes += runtime::values::whole_size(object);
            }
        });
        rows.into_iter().map(|(class, row)| (title(class), row)).collect()
    });
    rows.sort_unstable_by(|a, b| (Reverse(a.1.bytes), &a.0).cmp(&(Reverse(b.1.bytes), &b.0)));
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    for (rank, (title, Row { instances, bytes })) in (1..).zip(&rows) {
        text += &format!("{rank:4}: {instances:13} {bytes:14}  {title}\n");
    }
    let (instances, bytes) = rows.iter().fold((0, 0), |sums, (_, row)| (sums.0 + row.instances, sums.1 + row.bytes));
    text + &format!("Total {instances:13} {bytes:14}\n")
}

fn title(class: &Class) -> String {
    let name = String::from_utf8_lossy(&class.java_name()).into_owned();
    match modules::name_and_version(class.innermost()) {
        Some((module, Some(version))) => format!("{name} ({module}@{version})"),
        Some((module, None)) => format!("{name} ({module})"),
        None => name,
    }
}
