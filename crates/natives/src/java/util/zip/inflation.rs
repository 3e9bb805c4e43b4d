//! The stream behind an `Inflater`: `zlib-rs`, made to show what zlib shows.

use zlib_rs::{Inflate, InflateError, InflateFlush, Status};

/// Of input and of output, so that a safepoint need not wait long.
pub const MOST_BYTES_PER_STEP: usize = 64 << 10;
const WINDOW_BITS: u8 = 15;

#[derive(Clone, Copy)]
pub enum Ending {
    Finished,
    NeedsDictionary,
    Damaged(Option<&'static str>),
}

pub struct Step<'a> {
    pub consumed: usize,
    pub produced: &'a [u8],
    pub ending: Option<Ending>,
}

pub struct Inflation {
    stream: Inflate,
    /// Whether the data have zlib's header and checksum.
    is_wrapped: bool,
    /// The crate writes past the end of its output, where a program expects its own bytes to stay.
    scratch: Vec<u8>,
    output_checksum: u32,
    wanted_dictionary: Option<u32>,
    /// The crate names the cause only once.
    damage: Option<Ending>,
}

impl Inflation {
    pub fn new(is_wrapped: bool) -> Self {
        Self {
            stream: Inflate::new(is_wrapped, WINDOW_BITS),
            is_wrapped,
            scratch: Vec::new(),
            output_checksum: is_wrapped.into(),
            wanted_dictionary: None,
            damage: None,
        }
    }

    pub fn reset(&mut self) {
        self.stream.reset(self.is_wrapped);
        (self.output_checksum, self.wanted_dictionary, self.damage) = (self.is_wrapped.into(), None, None);
    }

    /// The Adler-32 of the dictionary that has just been asked for, or else of the output so far.
    pub fn checksum(&self) -> u32 {
        self.wanted_dictionary.unwrap_or(self.output_checksum)
    }

    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> Result<(), Option<&'static str>> {
        self.stream.set_dictionary(dictionary).map(drop).map_err(|_| self.stream.error_message())
    }

    /// Goes on until it has taken all of `input`, or filled `room`, or done [`MOST_BYTES_PER_STEP`] of either.
    pub fn step(&mut self, input: &[u8], room: usize) -> Step<'_> {
        if self.damage.is_some() {
            return Step { consumed: 0, produced: &[], ending: self.damage };
        }
        let (input, room) = (&input[..input.len().min(MOST_BYTES_PER_STEP)], room.min(MOST_BYTES_PER_STEP));
        self.scratch.resize(self.scratch.len().max(room), 0);
        let (taken_before, made_before) = (self.stream.total_in(), self.stream.total_out());
        let outcome = self.stream.decompress(input, &mut self.scratch[..room], InflateFlush::SyncFlush);
        let produced = &self.scratch[..(self.stream.total_out() - made_before) as usize];
        if self.is_wrapped {
            self.output_checksum = zlib_rs::adler32::adler32(self.output_checksum, produced);
        }
        self.wanted_dictionary = None;
        let ending = match outcome {
            Ok(Status::Ok | Status::BufError) => None,
            Ok(Status::StreamEnd) => Some(Ending::Finished),
            Err(InflateError::NeedDict { dict_id }) => {
                self.wanted_dictionary = Some(dict_id);
                Some(Ending::NeedsDictionary)
            }
            Err(_) => Some(*self.damage.insert(Ending::Damaged(self.stream.error_message()))),
        };
        Step { consumed: (self.stream.total_in() - taken_before) as usize, produced, ending }
    }
}
