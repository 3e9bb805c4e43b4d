//! Reports on the class loaders.

use model::{Class, Loader, field_offset};
use runtime::{Ref, Text, Thread};

const CLASS_LOADER: &str = "java/lang/ClassLoader";
const BOOT: &str = "<boot class loader>";

fn object_of<'t>(t: &'t Thread, loader: &Loader) -> Option<Ref<'t>> {
    t.peek(loader.object?)
}

fn parent_of(loader: Ref<'_>) -> Option<Ref<'_>> {
    loader.field(field_offset!(CLASS_LOADER, "parent")).load()
}

fn address(object: Option<Ref>) -> usize {
    object.map_or(0, |object| object.address().get())
}

/// Bytecode, with its tables of lines and types.
fn bytecode_bytes(classes: &[&Class]) -> usize {
    let methods = classes.iter().flat_map(|class| &class.file().methods);
    methods.map(|method| method.attributes.len()).sum()
}

/// HotSpot's columns. Most loaders share their memory, so both sizes are those of the bytecode.
pub(crate) fn statistics(t: &Thread) -> String {
    let mut text =
        "ClassLoader         Parent              CLD*               Classes   ChunkSz   BlockSz  Type\n".to_owned();
    let figures = |classes: &[&Class]| format!("{:6}  {1:8}  {1:8}", classes.len(), bytecode_bytes(classes));
    let (loaders, mut all) = (Loader::all(t.no_unloading()), Vec::new());
    for &loader in &loaders {
        let object = object_of(t, loader);
        let [own, parent] = [object, object.and_then(parent_of)].map(address);
        let kind = object.map_or(BOOT.to_owned(), |object| object.class().to_string());
        let (hidden, named): (Vec<_>, Vec<_>) =
            loader.defined_classes(t.no_unloading()).into_iter().partition(|class| class.is_hidden);
        let record = std::ptr::from_ref(loader).addr();
        text += &format!("{own:#018x}  {parent:#018x}  {record:#018x}  {}  {kind}\n", figures(&named));
        if !hidden.is_empty() {
            text += &format!("{:60}{}   + hidden classes\n", "", figures(&hidden));
        }
        all.extend(named.into_iter().chain(hidden));
    }
    text + &format!("Total = {:<52}{}\nChunkSz, BlockSz: Total size of the bytecode\n", loaders.len(), figures(&all))
}

pub(crate) fn tree(t: &Thread, shows_classes: bool) -> String {
    let loaders = Loader::all(t.no_unloading());
    // Each loader's line of descent, from below the boot loader. Sorting by that puts children after their parents.
    let descent = |loader: &Loader| {
        let mut line: Vec<Ref> = std::iter::successors(object_of(t, loader), |&it| parent_of(it)).collect();
        line.reverse();
        line
    };
    let mut lines: Vec<_> = loaders.into_iter().map(|loader| (descent(loader), loader)).collect();
    lines.sort_by_cached_key(|(line, _)| line.iter().map(|it| it.address().get()).collect::<Vec<_>>());
    let (mut text, mut shown) = ("+-- <bootstrap>\n".to_owned(), &[][..]);
    for (line, loader) in &lines {
        // A parent that has loaded nothing is unknown to the VM, and appears only here.
        let shared = line.iter().zip(shown).take_while(|(own, other)| own == other).count();
        for (depth, &object) in line.iter().enumerate().skip(shared) {
            let name = object.field(field_offset!(CLASS_LOADER, "name")).load();
            let name = name.map(|name| format!("\"{}\", ", Text::of(name))).unwrap_or_default();
            text += &format!("{:1$}+-- {name}{2}\n", "", 6 * (depth + 1), object.class());
        }
        if shows_classes {
            let indented = |class: &Class| format!("{:1$}{class}\n", "", 6 * (line.len() + 1));
            text.extend(loader.defined_classes(t.no_unloading()).into_iter().map(indented));
        }
        shown = line;
    }
    text
}
