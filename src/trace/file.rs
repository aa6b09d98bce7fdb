//! The `.irtrace` container: a signature, then checksummed, compressed chunks of records.

use std::io::Write;
use std::sync::mpsc;

use anyhow::{Context, Result, bail, ensure};

use super::Trace;
use super::delta_ids::Bases;
use super::fast_decode::Payload;
use super::size_limit::TOO_MUCH_TEXT;
use super::wire::Record;

const SIGNATURE: &[u8; 8] = b"IRTRACE\n";
/// Goes up only when a reader that skips unknown records would show something false.
const VERSION: u32 = 4;
/// The bytes before the first chunk, and those before each chunk's stored bytes.
const HEAD: usize = 12;
const MAX_FILE_BYTES: usize = 1 << 30;
/// The most that the records of one trace may take, uncompressed.
const MAX_RECORD_BYTES: usize = 4 << 30;
/// A chunk is padded to stay within this ratio, so that a small file cannot demand much memory.
const MAX_COMPRESSION: usize = 256;
/// The same for the records that become rows of tables, once they take more than [`FREE_ROW_BYTES`].
const MAX_ROW_COMPRESSION: usize = 16;
const FREE_ROW_BYTES: usize = 16 << 20;
/// The text that a trace may stand for: this much for each byte of its file, and [`FREE_TEXT_BYTES`].
const MAX_TEXT_RATIO: u64 = 1024;
const FREE_TEXT_BYTES: u64 = 1 << 30;
const LARGEST_USUAL_CHUNK: usize = 256 << 10;
/// A chunk closes at this fraction of all before it, which bounds what a cut loses.
const CHUNK_FRACTION: usize = 128;
/// Decoded records change threads once they came from this many bytes, while they are still cached.
const BATCH_BYTES: usize = 32 << 10;
const BATCHES_AHEAD: usize = 16;

/// Whether `bytes` start as a trace does, or are the stump of that start.
pub fn is_trace(bytes: &[u8]) -> bool {
    bytes.starts_with(&SIGNATURE[..4])
}

/// Reads a trace. One that is cut off opens up to its last whole step, and has no outcome.
pub fn read(bytes: &[u8]) -> Result<Trace> {
    let (mut trace, mut allowance) = (Trace::default(), Allowance::default());
    allowance.prepare(&mut trace, bytes);
    for_each_record(bytes, &mut allowance, |record| trace.absorb(record))?;
    check_start(&trace)?;
    allowance.check_text(&trace)?;
    Ok(trace)
}

/// What to append to a whole trace, so that it carries these source files.
pub fn source_chunks(files: &[&[u8]]) -> Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new())?;
    files.iter().try_for_each(|file| writer.write(&Record::ShownFile(file.to_vec())))?;
    Ok(writer.into_inner().split_off(HEAD))
}

/// What the file `bytes` holds, unchecked. Tests change these, and make a file of them again.
pub fn records(bytes: &[u8]) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for_each_record(bytes, &mut Allowance::default(), |record| {
        records.push(record.clone());
        Ok(())
    })?;
    Ok(records)
}

pub fn of_records(records: &[Record]) -> Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new())?;
    records.iter().try_for_each(|record| writer.write(record))?;
    if !writer.chunk.is_empty() {
        writer.close_chunk()?;
    }
    Ok(writer.into_inner())
}

pub(super) fn check_start(trace: &Trace) -> Result<()> {
    ensure!(trace.has_started(), "the trace is cut off before the end of its input module");
    Ok(())
}

/// What has been read toward the limits. Files that are joined share one, so that many small ones
/// can demand no more memory than a large one.
pub(super) struct Allowance {
    file_bytes: usize,
    record_bytes: usize,
    row_bytes_left: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Allowance { file_bytes: 0, record_bytes: 0, row_bytes_left: FREE_ROW_BYTES }
    }
}

impl Allowance {
    pub fn check_text(&self, trace: &Trace) -> Result<()> {
        ensure!(trace.printed_size() <= most_text(self.file_bytes), TOO_MUCH_TEXT);
        Ok(())
    }

    /// Tells `trace` how much it may stand for once it has read `bytes`.
    pub fn prepare(&self, trace: &mut Trace, bytes: &[u8]) {
        trace.extent.most_text = most_text(self.file_bytes + bytes.len());
    }
}

fn most_text(file_bytes: usize) -> u64 {
    FREE_TEXT_BYTES + MAX_TEXT_RATIO * file_bytes as u64
}

/// Unpacks and decodes on a second thread, which is about half the work of opening.
pub(super) fn for_each_record(
    bytes: &[u8],
    allowance: &mut Allowance,
    mut each: impl FnMut(&mut Record) -> Result<()>,
) -> Result<()> {
    let version = version(bytes)?;
    allowance.file_bytes += bytes.len();
    allowance.record_bytes += chunks(bytes).map(|chunk| chunk.length).sum::<usize>();
    within_limits(allowance.file_bytes, allowance.record_bytes)?;
    let (to_reader, decoded) = mpsc::sync_channel(BATCHES_AHEAD);
    let (to_decoder, spent) = mpsc::channel();
    let mut decoder = Decoder {
        decompressor: zstd::bulk::Decompressor::new()?,
        unpacked: Vec::new(),
        bases: (version >= 2).then(Bases::default),
        row_allowance: &mut allowance.row_bytes_left,
        to_reader,
        spent,
    };
    std::thread::scope(move |scope| {
        let decoding = scope.spawn(move || {
            chunks(bytes).try_for_each(|chunk| {
                decoder.decode(&chunk).with_context(|| damaged_at(chunk.position))
            })
        });
        for (position, mut records) in decoded {
            records.iter_mut().try_for_each(&mut each).with_context(|| damaged_at(position))?;
            _ = to_decoder.send(records);
        }
        decoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn version(bytes: &[u8]) -> Result<u32> {
    ensure!(is_trace(bytes), "this is not an irstep trace");
    let Some(&[signature @ .., a, b, c, d]) = bytes.first_chunk::<HEAD>() else {
        bail!("the trace is cut off before its first record");
    };
    ensure!(
        &signature == SIGNATURE,
        "the trace's signature is damaged, as by a change of line endings"
    );
    let version = u32::from_le_bytes([a, b, c, d]);
    ensure!(version > 0, "the trace's format version is damaged");
    ensure!(
        version <= VERSION,
        "the trace has format version {version} and this irstep reads up to version {VERSION}: a newer irstep made it"
    );
    Ok(version)
}

fn within_limits(file_bytes: usize, record_bytes: usize) -> Result<()> {
    ensure!(
        file_bytes <= MAX_FILE_BYTES && record_bytes <= MAX_RECORD_BYTES,
        "the trace is over the limit of {} GiB, or {} GiB unpacked",
        MAX_FILE_BYTES >> 30,
        MAX_RECORD_BYTES >> 30
    );
    Ok(())
}

fn damaged_at(position: usize) -> String {
    format!("the trace is damaged at byte {position}")
}

struct Chunk<'a> {
    position: usize,
    length: usize,
    checksum: u32,
    stored: &'a [u8],
}

/// The chunks that are whole.
fn chunks(bytes: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let at = |position: usize| {
        let (head, rest) = bytes[position..].split_first_chunk::<HEAD>()?;
        let [stored, length, checksum] =
            [0, 1, 2].map(|i| u32::from_le_bytes(head.as_chunks().0[i]));
        let stored = rest.get(..stored as usize)?;
        Some(Chunk { position, length: length as usize, checksum, stored })
    };
    std::iter::successors(at(HEAD), move |last| at(last.position + HEAD + last.stored.len()))
}

struct Decoder<'a> {
    decompressor: zstd::bulk::Decompressor<'static>,
    unpacked: Vec<u8>,
    /// `None` in format version 1, where ids are stored whole.
    bases: Option<Bases>,
    row_allowance: &'a mut usize,
    /// Takes records, with the position of their chunk.
    to_reader: mpsc::SyncSender<(usize, Vec<Record>)>,
    /// They come back, because memory is freed fastest by the thread that allocated it.
    spent: mpsc::Receiver<Vec<Record>>,
}

impl Decoder<'_> {
    fn decode(&mut self, chunk: &Chunk) -> Result<()> {
        self.unpack(chunk)?;
        *self.row_allowance += chunk.stored.len() * MAX_ROW_COMPRESSION;
        let mut rest = Payload(&self.unpacked);
        while !rest.0.is_empty() {
            let mut records = self.spent.try_recv().unwrap_or_default();
            records.clear();
            let left_for_later = rest.0.len().saturating_sub(BATCH_BYTES);
            while rest.0.len() > left_for_later {
                let (tag, payload) = rest.tagged().context("a record runs past its chunk")?;
                *self.row_allowance = (self.row_allowance.checked_sub(row_bytes(tag, payload)))
                    .context("its records outnumber the limit for a file of its size")?;
                if let Some(record) = Record::decode(tag, payload)? {
                    records.push(record);
                }
            }
            if let Some(bases) = &mut self.bases {
                records.iter_mut().for_each(|record| bases.decode(record));
            }
            ensure!(self.to_reader.send((chunk.position, records)).is_ok(), "the reader gave up");
        }
        Ok(())
    }

    fn unpack(&mut self, chunk: &Chunk) -> Result<()> {
        ensure!(crc32fast::hash(chunk.stored) == chunk.checksum, "a chunk fails its checksum");
        ensure!(
            chunk.length <= chunk.stored.len() * MAX_COMPRESSION,
            "a chunk claims an impossible size"
        );
        self.unpacked.clear();
        self.unpacked.try_reserve_exact(chunk.length)?;
        let length = self.decompressor.decompress_to_buffer(chunk.stored, &mut self.unpacked)?;
        ensure!(length == chunk.length, "a chunk is not of the size that it claims");
        Ok(())
    }
}

/// What a record counts toward [`MAX_ROW_COMPRESSION`].
fn row_bytes(tag: u32, payload: &[u8]) -> usize {
    2 + if Record::is_bulk(tag) { 0 } else { payload.len() }
}

/// Appends records to a trace file. Whatever has reached `out` is a trace that opens.
pub struct Writer<W> {
    out: W,
    compressor: zstd::bulk::Compressor<'static>,
    bases: Bases,
    chunk: Vec<u8>,
    chunk_row_bytes: usize,
    payload: Vec<u8>,
    /// What the closed chunks take, unpacked and in the file.
    record_bytes: usize,
    file_bytes: usize,
    /// The next chunk is padded to make the file this large.
    least_file_bytes: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> Result<Self> {
        out.write_all(SIGNATURE)?;
        out.write_all(&VERSION.to_le_bytes())?;
        let compressor = zstd::bulk::Compressor::new(2)?;
        Ok(Writer {
            out,
            compressor,
            bases: Bases::default(),
            chunk: Vec::new(),
            chunk_row_bytes: 0,
            payload: Vec::new(),
            record_bytes: 0,
            file_bytes: HEAD,
            least_file_bytes: 0,
        })
    }

    pub fn write(&mut self, record: &Record) -> Result<()> {
        self.payload.clear();
        let tag = self.bases.encode(record).encode(&mut self.payload)?;
        self.chunk_row_bytes += row_bytes(tag, &self.payload);
        postcard::to_io(&(tag, self.payload.len()), &mut self.chunk)?;
        self.chunk.extend_from_slice(&self.payload);
        let is_due = match record {
            Record::Start | Record::End(_) | Record::ShownFile(_) => true,
            Record::Rewrite(_) => self.chunk.len() >= self.record_bytes / CHUNK_FRACTION,
            _ => false,
        };
        if is_due || self.chunk.len() >= LARGEST_USUAL_CHUNK {
            self.close_chunk()?;
        }
        Ok(())
    }

    /// Makes sure that the file, which holds `trace`, will be large enough for the text that it stands for.
    pub fn make_room_for(&mut self, trace: &Trace) {
        let beyond = trace.printed_size().saturating_sub(FREE_TEXT_BYTES);
        self.least_file_bytes = (beyond.div_ceil(MAX_TEXT_RATIO) as usize).min(MAX_FILE_BYTES);
    }

    pub fn into_inner(self) -> W {
        self.out
    }

    fn close_chunk(&mut self) -> Result<()> {
        let mut stored = self.compressor.compress(&self.chunk)?;
        let for_rows = std::mem::take(&mut self.chunk_row_bytes).div_ceil(MAX_ROW_COMPRESSION);
        let least = self.chunk.len().div_ceil(MAX_COMPRESSION).max(for_rows);
        let least = least.max(self.least_file_bytes.saturating_sub(self.file_bytes));
        let padding = least.saturating_sub(stored.len());
        if padding > 0 {
            const SKIPPABLE_FRAME: u32 = 0x184d_2a50;
            stored.extend([SKIPPABLE_FRAME, padding as u32].map(u32::to_le_bytes).as_flattened());
            stored.resize(stored.len() + padding, 0);
        }
        self.record_bytes += self.chunk.len();
        self.file_bytes += HEAD + stored.len();
        within_limits(self.file_bytes, self.record_bytes)?;
        let head = [
            u32::try_from(stored.len())?,
            u32::try_from(self.chunk.len())?,
            crc32fast::hash(&stored),
        ];
        self.out.write_all(&[head.map(u32::to_le_bytes).as_flattened(), &stored].concat())?;
        // One record may be as large as the input.
        for buffer in [&mut self.chunk, &mut self.payload] {
            buffer.clear();
            buffer.shrink_to(2 * LARGEST_USUAL_CHUNK);
        }
        Ok(self.out.flush()?)
    }
}
