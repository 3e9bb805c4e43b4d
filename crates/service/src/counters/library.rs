//! `jdk.internal.perf.Perf`, through which the library adds counters, and tools read those of other VMs.

use model::field_offset;
use natives::java::nio::direct_byte_buffer;
use os::shared_memory::View;
use parking_lot::Mutex;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, vm};

use super::table::{Description, Unit, Variability};
use super::{files, sampler, table};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/perf/Perf", {
    "registerNatives" => |_: &mut Thread| (),
    "createLong" => create_long,
    "createByteArray" => create_text,
    "highResCounter" => |_: &mut Thread| vm().uptime().as_nanos() as i64,
    "highResFrequency" => |_: &mut Thread| sampler::TICKS_PER_SECOND,
    "attach0" => attach,
    "detach" => detach,
});

/// The counters of other VMs that tools have open.
static VIEWS: Mutex<Vec<View>> = Mutex::new(Vec::new());

/// The format has texts, and numbers of any other unit.
fn describe<'a>(
    t: &mut Thread,
    name: &'a str,
    variability: i32,
    unit: i32,
    text_bytes: usize,
) -> JResult<Description<'a>> {
    let is_valid = (Variability::Constant as i32..=Variability::Variable as i32).contains(&variability)
        && (Unit::None as i32..=Unit::Hertz as i32).contains(&unit)
        && (text_bytes == 0 || unit == Unit::Text as i32);
    if !is_valid {
        return Err(t.throw_illegal_argument(format!("The counter {name} has a bad unit or variability")));
    }
    Ok(Description { name, unit: unit as u8, variability: variability as u8, text_bytes })
}

fn create_long<'s>(
    t: &mut Thread<'s>,
    _perf: Handle,
    name: Handle,
    variability: i32,
    unit: i32,
    value: i64,
) -> JResult<Handle<'s>> {
    let name = t.read_string(name);
    let counter = table().add(describe(t, &name, variability, unit, 0)?, |counter| counter.set(value));
    direct_byte_buffer::new(t, counter.address() as i64, size_of::<i64>() as i64)
}

fn create_text<'s>(
    t: &mut Thread<'s>,
    _perf: Handle,
    name: Handle,
    variability: i32,
    unit: i32,
    value: Handle,
    max_length: i32,
) -> JResult<Handle<'s>> {
    let (name, length, mut text) = (t.read_string(name), max_length.max(0) as usize, t.elements::<u8>(value).to_vec());
    text.truncate(length);
    let counter = table().add(describe(t, &name, variability, unit, length + 1)?, |counter| counter.set_text(&text));
    direct_byte_buffer::new(t, counter.address() as i64, length as i64 + 1)
}

/// Zero stands for this process.
fn attach<'s>(t: &mut Thread<'s>, _perf: Handle, process: i32) -> JResult<Handle<'s>> {
    if process == 0 || process as u32 == std::process::id() {
        sampler::start();
        sampler::update();
        let (address, bytes) = table().memory();
        return direct_byte_buffer::new(t, address as i64, bytes as i64);
    }
    let view = match t.blocking(|| files::of_process(process as u32).map(|file| View::of(&file))) {
        Some(Ok(view)) => view,
        Some(Err(error)) => return Err(t.throw("java/io/IOException", format!("Cannot map the counters: {error}"))),
        None => return Err(t.throw_illegal_argument("Process not found")),
    };
    let buffer = direct_byte_buffer::new(t, view.addresses().start as i64, view.addresses().len() as i64)?;
    VIEWS.lock().push(view);
    Ok(buffer)
}

fn detach(_: &mut Thread, _perf: Handle, buffer: Handle) {
    let address: usize = buffer.get(field_offset!("java/nio/Buffer", "address"));
    VIEWS.lock().retain(|view| view.addresses().start != address);
}
