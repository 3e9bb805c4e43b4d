//! `sleipnir --layout`: draws a class byte by byte, from the layout that the VM gave it, and says why a field is not
//! flat.

use std::fmt::Write;

use classfile::{Access, FieldType, Name};
use layout::flat::{Encoding, version};
use layout::{Flat, FlatKind, Storage, header};
use model::placement::Obstacle;
use model::{Class, Field, Loader, placement};
use report::{Layout, Row};
use runtime::{JResult, Thread, classes, vm};

/// Prints the classes that the options name, and returns the exit code.
pub fn print_layouts(t: &mut Thread) -> i32 {
    let mut diagrams = Vec::new();
    for name in vm().options.print_layout.split(',') {
        match t.scope(|t| find(t, name).map(|class| describe(t, class))) {
            Ok(text) => diagrams.push(text),
            Err(thrown) => {
                let error = t.catch(thrown);
                let cause = t.detail_message(error).unwrap_or_default();
                eprintln!("Error: cannot show the layout of {name}: {}: {cause}", error.class());
                return 1;
            }
        }
    }
    print!("{}", diagrams.join("\n"));
    0
}

/// A nested class may be named as in source code, with a dot.
fn find<'s>(t: &mut Thread<'s>, name: &str) -> JResult<&'s Class> {
    let loader = classes::system_loader(t)?;
    let mut internal = classfile::str_to_modified_utf8(&name.replace('.', "/")).to_vec();
    loop {
        match t.load_class(loader, Name(&internal)) {
            Ok(Some(class)) if !class.is_array() => return Ok(class),
            Ok(_) => {}
            Err(thrown) => _ = t.catch_if(thrown, "java/lang/ClassNotFoundException")?,
        }
        match internal.iter_mut().rfind(|byte| **byte == b'/') {
            Some(separator) => *separator = b'$',
            None => return Err(t.throw("java/lang/ClassNotFoundException", "it is not on the class path")),
        }
    }
}

pub(crate) fn describe(t: &mut Thread, class: &Class) -> String {
    if class.is_interface() {
        return format!("{class}: an interface, which has no instances of its own\n");
    }
    let kind = if class.is_value_class() { "value class" } else { "identity class" };
    let mut text = format!("{class}: {kind}, {} bytes as an object\n  offset  size\n", class.layout.size());
    let mut missing = Vec::new();
    for field in class.instance_fields().filter(|field| !field.injected) {
        if let FieldType::Object(name) = field.field_type()
            && t.resolve_class(field.class().loader(), name).is_err()
        {
            t.take_exception();
            missing.push(format!("`{}` is not flat: {} cannot be loaded", field.name(), name.dotted()));
        }
    }
    let Layout { rows, notes, .. } = layout(class);
    for Row { offset, size, depth, text: title } in rows {
        _ = writeln!(text, "  {offset:6}{size:6}  {}{title}", "  ".repeat(depth));
    }
    missing.iter().chain(&notes).for_each(|note| _ = writeln!(text, "  {note}"));
    text
}

/// It loads nothing, so it has no note on a field whose class is not loaded.
pub(crate) fn layout(class: &Class) -> Layout {
    let mut fields: Vec<_> = class.instance_fields().filter(|field| !field.injected).collect();
    fields.sort_by_key(|field| field.slot.offset);
    let note = |field: &Field| Some(format!("`{}` is not flat: {}", field.name(), why_not_flat(field)?));
    let mut notes: Vec<String> = fields.into_iter().filter_map(note).collect();
    notes.extend(
        class.is_concrete_value_class().then(|| format!("{}[]: {}", simple_name(class.name()), describe_array(class))),
    );
    Layout { class: class.to_string(), size: class.layout.size(), rows: rows(class), notes }
}

/// Every byte of an instance, by rising offset.
fn rows(class: &Class) -> Vec<Row> {
    let mut parts = vec![vec![Row { offset: 0, size: header::SIZE, depth: 0, text: "header".into() }]];
    parts.extend(class.instance_fields().map(|field| field_rows(field, field.slot.offset, 0)));
    with_padding(parts, 0, class.layout.size(), 0)
}

/// Orders `parts`, each a row with its own parts, and fills the gaps between `start` and `end`.
fn with_padding(mut parts: Vec<Vec<Row>>, mut start: u32, end: u32, depth: usize) -> Vec<Row> {
    let padding =
        |offset, end: u32| (offset < end).then(|| Row { offset, size: end - offset, depth, text: "(padding)".into() });
    parts.sort_by_key(|part| part[0].offset);
    let mut rows = Vec::new();
    for part in parts {
        rows.extend(padding(start, part[0].offset));
        start = part[0].offset + part[0].size;
        rows.extend(part);
    }
    rows.extend(padding(start, end));
    rows
}

fn field_rows(field: &Field, offset: u32, depth: usize) -> Vec<Row> {
    let size = field.slot.storage.size(vm().geometry.references);
    let title = format!("{} {}", type_name(field.field_type()), field.name());
    let row = |text| Row { offset, size, depth, text };
    let flat = match field.slot.storage {
        Storage::Flat(flat) => flat,
        Storage::Reference => return vec![row(format!("{title}: reference"))],
        Storage::Primitive(_) => return vec![row(title)],
    };
    let word = |offset, size, text: &str| vec![Row { offset, size, depth: depth + 1, text: text.into() }];
    let payload = offset + flat.payload_offset();
    let inner = |part: &Field| field_rows(part, payload + part.slot.offset - header::SIZE, depth + 1);
    let mut parts: Vec<_> = Class::of_flat_field(field).expect("a flat field").instance_fields().map(inner).collect();
    parts.extend(flat.marker().map(|marker| word(offset + marker, 1, "(null marker)")));
    match flat.encoding {
        Encoding::Versioned => parts.push(word(offset, version::SIZE, "(version word)")),
        Encoding::Tagged => {
            parts.push(word(offset, version::SIZE, "(version and class)"));
            parts.extend(
                (size > version::SIZE)
                    .then(|| word(offset + version::SIZE, size - version::SIZE, "(the fields of one case)")),
            );
        }
        _ => {}
    }
    let mut rows = vec![row(format!("{title}: {}", describe_flat(flat)))];
    rows.extend(with_padding(parts, offset, offset + size, depth + 1));
    rows
}

fn describe_flat(flat: Flat) -> String {
    let nulls = if flat.kind.is_nullable() { "nullable" } else { "never null" };
    let access = match flat.encoding {
        Encoding::Plain { .. } => "accessed field by field",
        Encoding::Atomic { .. } => "accessed whole",
        Encoding::Masked => "accessed whole and masked so that zero means null",
        Encoding::Versioned => "guarded by a version word",
        Encoding::Tagged => "a union of its cases, with a tag and a version",
    };
    format!("flat, {nulls}, {access}")
}

fn describe_array(element: &Class) -> String {
    match placement::array_layout(element, FlatKind::NullableAtomic) {
        Ok(flat) => format!("{} bytes an element; {}", 1 << flat.element_shift(), describe_flat(flat)),
        Err(obstacle) => {
            let (reference, object) = (vm().geometry.references.size(), element.layout.size());
            let reason = explain(obstacle, element, "UseArrayFlattening");
            format!("{reference} bytes an element and {object} for each object; not flat: {reason}")
        }
    }
}

pub(crate) fn why_no_flat_array(element: &Class) -> Option<String> {
    let obstacle = placement::array_layout(element, FlatKind::NullableAtomic).err()?;
    Some(explain(obstacle, element, "UseArrayFlattening"))
}

/// What would keep `field` from being flat even if it were declared with the type `class`.
pub(crate) fn why_not_flat_as(field: &Field, class: &Class) -> Option<String> {
    let obstacle = placement::layout_in_field(class, field.class().file(), field.info()).err()?;
    Some(explain(obstacle, class, "UseFieldFlattening"))
}

/// `None` if the field is flat, or is nothing that a user could expect to be.
pub(crate) fn why_not_flat(field: &Field) -> Option<String> {
    let (Storage::Reference, FieldType::Object(name)) = (field.slot.storage, field.field_type()) else { return None };
    let holder = field.class();
    let class = holder.loader().peek(name).or_else(|| Loader::boot().peek(name))?;
    let obstacle = match placement::field_layout(holder.file(), holder.loader(), field.info()) {
        _ if !class.is_concrete_value_class() => Obstacle::NoConcreteValueClass,
        // Compilers do not list a class in its own `LoadableDescriptors`.
        Err(Obstacle::NotListed) if class == holder => Obstacle::NotLoaded,
        Err(Obstacle::NotListed)
            if holder.is_hidden || holder.loader().is_privileged() || holder.file().version.has_value_classes() =>
        {
            return Some(format!("the maker of its class did not list {} in LoadableDescriptors", simple_name(name)));
        }
        Err(obstacle) => obstacle,
        // The class is loaded now, but was not when the field was placed.
        Ok(_) => Obstacle::NotLoaded,
    };
    Some(explain(obstacle, class, "UseFieldFlattening"))
}

/// The reason and, where there is one, the remedy. `flag` turns this kind of flattening off.
fn explain(obstacle: Obstacle, class: &Class, flag: &str) -> String {
    let name = simple_name(class.name());
    match obstacle {
        Obstacle::NoConcreteValueClass if class.superclass().is_none() && !class.is_interface() => {
            "an Object can be of any size. Declare the field with a concrete value class".into()
        }
        Obstacle::NoConcreteValueClass if class.access.intersects(Access::INTERFACE | Access::ABSTRACT) => {
            format!("{name} is abstract, so its objects differ in size. Declare the field with a concrete value class")
        }
        Obstacle::NoConcreteValueClass if class.loader().is_privileged() || class.access.contains(Access::ENUM) => {
            format!("{name} is an identity class")
        }
        Obstacle::NoConcreteValueClass => {
            format!("{name} is an identity class. If its fields are final and nothing locks it, declare it `value`")
        }
        Obstacle::Disabled => format!("-XX:-{flag} is given"),
        Obstacle::Static => "it is static".into(),
        Obstacle::NotListed => {
            format!(
                "its class was compiled without knowing that {name} is a value class. Compile it again, with --enable-preview"
            )
        }
        Obstacle::NotLoaded => format!("{name} contains this class, so a flat field would have no end"),
        Obstacle::TooLarge { size, limit } => {
            format!("{name} has {size} bytes of data, and the limit here is {limit}. Split it, or use narrower fields")
        }
        Obstacle::MutableWithReferences => {
            format!("the field can change and {name} holds references. Make it a field of a record or a value class")
        }
    }
}

pub(crate) fn type_name(field_type: FieldType) -> String {
    simple_name(Name::new(&field_type.to_string()))
}

pub(crate) fn simple_name(name: Name) -> String {
    let start = name.0.iter().rposition(|byte| b"/.$".contains(byte)).map_or(0, |separator| separator + 1);
    Name(&name.0[start..]).to_string()
}
