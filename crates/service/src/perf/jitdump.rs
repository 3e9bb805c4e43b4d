//! The jitdump format, as `tools/perf/Documentation/jitdump-specification.txt` in Linux has it.

use std::fs::File;
use std::io::{self, Write};

const MAGIC: u32 = 0x4a69_5444;
const VERSION: u32 = 1;
const HEADER_BYTES: u32 = 40;
/// As ELF numbers it.
const MACHINE: u32 = if cfg!(target_arch = "aarch64") { 183 } else { 62 };
const CODE_LOAD: u32 = 0;
const DEBUG_INFO: u32 = 2;

/// It holds from its address to the next one's.
pub(super) struct Line {
    pub address: usize,
    pub number: u32,
    pub file: String,
}

pub(super) struct JitDump {
    file: File,
    /// `perf inject` names its files by this.
    loads: u64,
}

/// Fields in the machine's own byte order.
#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn ints(&mut self, values: &[u32]) -> &mut Self {
        self.0.extend(values.iter().flat_map(|value| value.to_ne_bytes()));
        self
    }

    fn longs(&mut self, values: &[u64]) -> &mut Self {
        self.0.extend(values.iter().flat_map(|value| value.to_ne_bytes()));
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend(text.replace(char::is_control, "?").bytes().chain([0]));
        self
    }

    fn record(&mut self, kind: u32, body: &Self) {
        const HEAD_BYTES: usize = 16;
        self.ints(&[kind, (HEAD_BYTES + body.0.len()) as u32]).longs(&[now()]).0.extend(&body.0);
    }
}

/// By the clock of `perf record -k mono`.
fn now() -> u64 {
    os::clock::monotonic_nanos() as u64
}

impl JitDump {
    pub fn begin(mut file: File) -> io::Result<Self> {
        let mut header = Fields::default();
        header.ints(&[MAGIC, VERSION, HEADER_BYTES, MACHINE, 0, std::process::id()]).longs(&[now(), 0]);
        file.write_all(&header.0)?;
        // That is how perf learns of the file.
        os::process::map_as_code(&file)?;
        Ok(Self { file, loads: 0 })
    }

    /// `code` must lie where it runs.
    pub fn add(&mut self, name: &str, code: &[u8], lines: &[Line]) -> io::Result<()> {
        let (start, size, mut records) = (code.as_ptr().addr() as u64, code.len() as u64, Fields::default());
        if let Some(last) = lines.last() {
            let mut table = Fields::default();
            table.longs(&[start, lines.len() as u64 + 1]);
            // The table ends where its last line starts, so that line comes again at the end of the code.
            for (address, line) in lines.iter().map(|line| (line.address as u64, line)).chain([(start + size, last)]) {
                table.longs(&[address]).ints(&[line.number, 0]).text(&line.file);
            }
            records.record(DEBUG_INFO, &table);
        }
        let mut load = Fields::default();
        load.ints(&[std::process::id(), os::thread::kernel_id() as u32]).longs(&[start, start, size, self.loads]);
        load.text(name).0.extend(code);
        records.record(CODE_LOAD, &load);
        self.loads += 1;
        self.file.write_all(&records.0)
    }
}
