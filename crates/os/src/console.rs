//! What the VM itself prints. The standard macros are replaced, since a closed pipe or a full disk must not end the
//! program.

use std::fmt::Arguments;
use std::io::Write;
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

static PRINTER: OnceLock<fn(Stream, &[u8])> = OnceLock::new();

/// Hands all further text to an embedding program.
pub fn set_printer(printer: fn(Stream, &[u8])) {
    PRINTER.get_or_init(|| printer);
}

/// Where text goes.
#[derive(Clone, Copy)]
pub enum Route {
    AsWritten,
    Only(Stream),
    Nowhere,
}

static ROUTE: OnceLock<Route> = OnceLock::new();

pub fn set_route(route: Route) {
    ROUTE.get_or_init(|| route);
}

fn destination(stream: Stream) -> Option<Stream> {
    match ROUTE.get() {
        Some(Route::Nowhere) => None,
        Some(&Route::Only(only)) => Some(only),
        Some(Route::AsWritten) | None => Some(stream),
    }
}

static COPY: OnceLock<std::fs::File> = OnceLock::new();

/// All further text goes into the file too, whatever the route.
pub fn copy_to(file: std::fs::File) {
    COPY.get_or_init(|| file);
}

/// The text goes out in one piece, so that the lines of two threads do not mix.
pub fn write(stream: Stream, text: Arguments) {
    let text = text.to_string();
    COPY.get().into_iter().for_each(|mut file| _ = file.write_all(text.as_bytes()));
    let Some(stream) = destination(stream) else { return };
    match (PRINTER.get(), stream) {
        (Some(printer), _) => printer(stream, text.as_bytes()),
        (None, Stream::Output) => {
            let mut output = std::io::stdout().lock();
            _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
        }
        (None, Stream::Error) => _ = std::io::stderr().write_all(text.as_bytes()),
    }
}

#[macro_export]
macro_rules! print {
    ($($format:tt)*) => {
        $crate::console::write($crate::console::Stream::Output, format_args!($($format)*))
    };
}

#[macro_export]
macro_rules! println {
    ($($format:tt)*) => {
        $crate::console::write($crate::console::Stream::Output, format_args!("{}\n", format_args!($($format)*)))
    };
}

#[macro_export]
macro_rules! eprint {
    ($($format:tt)*) => {
        $crate::console::write($crate::console::Stream::Error, format_args!($($format)*))
    };
}

#[macro_export]
macro_rules! eprintln {
    ($($format:tt)*) => {
        $crate::console::write($crate::console::Stream::Error, format_args!("{}\n", format_args!($($format)*)))
    };
}
