//! The natives of `java.util.zip.Inflater`. They replace the JDK's, whose zlib takes an eighth of the start of a program
//! that comes in jars.

use std::ops::Range;

use model::field_offset;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, thread};

use super::inflation::{Ending, Inflation, MOST_BYTES_PER_STEP};

pub static NATIVES: ClassNatives = class_natives!("java/util/zip/Inflater", {
    "init" => |_: &mut Thread, is_raw: bool| Box::into_raw(Box::new(Inflation::new(!is_raw))).expose_provenance() as i64,
    "end" => end,
    "reset" => |_: &mut Thread, address: i64| with_stream(address, Inflation::reset),
    "getAdler" => |_: &mut Thread, address: i64| with_stream(address, |stream| stream.checksum() as i32),
    "setDictionary" => |t: &mut Thread, address: i64, array: Handle, start: i32, length: i32| {
        set_dictionary(t, address, Bytes::in_array(array, start, length))
    },
    "setDictionaryBuffer" => |t: &mut Thread, address: i64, start: i64, length: i32| {
        set_dictionary(t, address, Bytes::in_memory(start, length))
    },
    "inflateBytesBytes" => |t: &mut Thread, this: Handle, address: i64, source: Handle, from: i32, count: i32, target: Handle, to: i32, room: i32| {
        inflate(t, this, address, Bytes::in_array(source, from, count), Bytes::in_array(target, to, room))
    },
    "inflateBytesBuffer" => |t: &mut Thread, this: Handle, address: i64, source: Handle, from: i32, count: i32, to: i64, room: i32| {
        inflate(t, this, address, Bytes::in_array(source, from, count), Bytes::in_memory(to, room))
    },
    "inflateBufferBytes" => |t: &mut Thread, this: Handle, address: i64, from: i64, count: i32, target: Handle, to: i32, room: i32| {
        inflate(t, this, address, Bytes::in_memory(from, count), Bytes::in_array(target, to, room))
    },
    "inflateBufferBuffer" => |t: &mut Thread, this: Handle, address: i64, from: i64, count: i32, to: i64, room: i32| {
        inflate(t, this, address, Bytes::in_memory(from, count), Bytes::in_memory(to, room))
    },
});

/// A part of an array or of a direct buffer, which the library has checked, and keeps open during the call.
struct Bytes<'s> {
    array: Option<Handle<'s>>,
    /// Indices, or else addresses.
    range: Range<usize>,
}

impl<'s> Bytes<'s> {
    fn in_array(array: Handle<'s>, start: i32, length: i32) -> Self {
        Self { array: Some(array), range: start as usize..start as usize + length as usize }
    }

    fn in_memory(start: i64, length: i32) -> Self {
        Self { array: None, range: start as usize..start as usize + length as usize }
    }

    fn contents<'t>(&self, t: &'t Thread) -> &'t [u8] {
        match self.array {
            Some(array) => &t.elements(array)[self.range.clone()],
            None if self.range.is_empty() => &[],
            // SAFETY: see the type.
            None => unsafe { std::slice::from_raw_parts(self.range.start as *const u8, self.range.len()) },
        }
    }

    /// Fills the start, which then is no longer a part.
    fn append(&mut self, t: &mut Thread, bytes: &[u8]) {
        assert!(bytes.len() <= self.range.len());
        match self.array {
            Some(array) => t.elements_mut(array)[self.range.start..][..bytes.len()].copy_from_slice(bytes),
            // SAFETY: see the type.
            None => unsafe { bytes.as_ptr().copy_to(self.range.start as *mut u8, bytes.len()) },
        }
        self.range.start += bytes.len();
    }
}

fn with_stream<R>(address: i64, action: impl FnOnce(&mut Inflation) -> R) -> R {
    // SAFETY: the library passes what `init` has returned, under a lock, and never after `end`.
    action(unsafe { &mut *(address as *mut Inflation) })
}

fn end(_: &mut Thread, address: i64) {
    // SAFETY: as in `with_stream`.
    drop(unsafe { Box::from_raw(address as *mut Inflation) });
}

fn set_dictionary(t: &mut Thread, address: i64, dictionary: Bytes) -> JResult<()> {
    let outcome = with_stream(address, |stream| stream.set_dictionary(dictionary.contents(t)));
    outcome.map_err(|message| t.throw_with("java/lang/IllegalArgumentException", message, None))
}

/// The result has two counts of 31 bits, of the bytes read and written, and above them whether the stream has ended
/// and whether it needs a dictionary.
fn inflate(t: &mut Thread, inflater: Handle, address: i64, mut input: Bytes, mut output: Bytes) -> JResult<i64> {
    let (input_start, output_start) = (input.range.start, output.range.start);
    let ending = with_stream(address, |stream| {
        loop {
            let step = stream.step(input.contents(t), output.range.len());
            input.range.start += step.consumed;
            output.append(t, step.produced);
            let may_go_on = step.consumed == MOST_BYTES_PER_STEP || step.produced.len() == MOST_BYTES_PER_STEP;
            if step.ending.is_some() || !may_go_on {
                return step.ending;
            }
            thread::poll(t);
        }
    });
    let (read, written) = (input.range.start - input_start, output.range.start - output_start);
    let flags = match ending {
        None => 0,
        Some(Ending::Finished) => 1,
        Some(Ending::NeedsDictionary) => 2,
        Some(Ending::Damaged(message)) => {
            inflater.set(field_offset!("java/util/zip/Inflater", "inputConsumed"), read as i32);
            inflater.set(field_offset!("java/util/zip/Inflater", "outputConsumed"), written as i32);
            return Err(t.throw_with("java/util/zip/DataFormatException", message, None));
        }
    };
    Ok((read | written << 31 | flags << 62) as i64)
}
