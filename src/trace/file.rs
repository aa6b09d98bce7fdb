//! The `.irtrace` container: a signature, then checksummed, compressed chunks of records.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::{Trace, wire::Record};

const SIGNATURE: &[u8; 8] = b"IRTRACE\n";
/// Goes up only when a reader that skips unknown records would show something false.
const VERSION: u32 = 1;
/// The most that the records of one trace may take, uncompressed.
pub const MAX_RECORD_BYTES: usize = 4 << 30;
/// A chunk is padded to stay within this ratio, so that a small file cannot demand much memory.
const MAX_COMPRESSION: usize = 256;
const LARGEST_USUAL_CHUNK: usize = 256 << 10;
/// A chunk closes at this fraction of all before it, which bounds what a cut loses.
const CHUNK_FRACTION: usize = 128;

/// Whether `bytes` start as a trace does, or are the stump of that start.
pub fn is_trace(bytes: &[u8]) -> bool {
    bytes.starts_with(&SIGNATURE[..4])
}

/// Reads a trace. One that is cut off opens up to its last whole step, and has no outcome.
pub fn read(bytes: &[u8]) -> Result<Trace> {
    let mut trace = Trace::default();
    for_each_record(bytes, |record| trace.push(record))?;
    ensure!(trace.has_started(), "the trace is cut off before the end of its input module");
    Ok(trace)
}

pub(super) fn for_each_record(
    bytes: &[u8],
    mut each: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    ensure!(is_trace(bytes), "this is not an irstep trace");
    let Some((&[signature @ .., a, b, c, d], mut rest)) = bytes.split_first_chunk::<12>() else {
        bail!("the trace is cut off before its first record");
    };
    ensure!(
        &signature == SIGNATURE,
        "the trace's signature is damaged, as by a change of line endings"
    );
    let version = u32::from_le_bytes([a, b, c, d]);
    ensure!(
        version == VERSION,
        "the trace has format version {version} and this irstep reads version {VERSION}: a newer irstep made it"
    );
    let mut decompressor = zstd::bulk::Decompressor::new()?;
    let mut total = 0;
    while let Some((chunk, after)) = Chunk::split(rest) {
        total += chunk.length;
        ensure!(
            total <= MAX_RECORD_BYTES,
            "the trace is larger than the limit of {} GiB",
            MAX_RECORD_BYTES >> 30
        );
        chunk.unpack(&mut decompressor, &mut each).with_context(|| {
            format!("the trace is damaged at byte {}", bytes.len() - rest.len())
        })?;
        rest = after;
    }
    Ok(())
}

struct Chunk<'a> {
    length: usize,
    checksum: u32,
    stored: &'a [u8],
}

impl<'a> Chunk<'a> {
    /// `None` where the file ends before the chunk does.
    fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (head, rest) = bytes.split_first_chunk::<12>()?;
        let [stored, length, checksum] =
            [0, 1, 2].map(|i| u32::from_le_bytes(head.as_chunks().0[i]));
        let (stored, rest) = rest.split_at_checked(stored as usize)?;
        Some((Chunk { length: length as usize, checksum, stored }, rest))
    }

    fn unpack(
        &self,
        decompressor: &mut zstd::bulk::Decompressor,
        each: &mut impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        ensure!(crc32fast::hash(self.stored) == self.checksum, "a chunk fails its checksum");
        ensure!(
            self.length <= self.stored.len() * MAX_COMPRESSION,
            "a chunk claims an impossible size"
        );
        let records = decompressor.decompress(self.stored, self.length)?;
        let mut rest = records.as_slice();
        while !rest.is_empty() {
            let ((tag, payload), after) = postcard::take_from_bytes::<(u32, &[u8])>(rest)?;
            if let Some(record) = Record::decode(tag, payload)? {
                each(record)?;
            }
            rest = after;
        }
        Ok(())
    }
}

/// Appends records to a trace file. Whatever has reached `out` is a trace that opens.
pub struct Writer<W> {
    out: W,
    compressor: zstd::bulk::Compressor<'static>,
    chunk: Vec<u8>,
    payload: Vec<u8>,
    written: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> Result<Self> {
        out.write_all(SIGNATURE)?;
        out.write_all(&VERSION.to_le_bytes())?;
        let compressor = zstd::bulk::Compressor::new(2)?;
        Ok(Writer { out, compressor, chunk: Vec::new(), payload: Vec::new(), written: 0 })
    }

    pub fn write(&mut self, record: &Record) -> Result<()> {
        self.payload.clear();
        let tag = record.encode(&mut self.payload)?;
        postcard::to_io(&(tag, self.payload.len()), &mut self.chunk)?;
        self.chunk.extend_from_slice(&self.payload);
        let is_due = match record {
            Record::Start | Record::End(_) => true,
            Record::Rewrite(_) => self.chunk.len() >= self.written / CHUNK_FRACTION,
            _ => false,
        };
        if is_due || self.chunk.len() >= LARGEST_USUAL_CHUNK {
            self.close_chunk()?;
        }
        Ok(())
    }

    pub fn into_inner(self) -> W {
        self.out
    }

    fn close_chunk(&mut self) -> Result<()> {
        self.written += self.chunk.len();
        ensure!(
            self.written <= MAX_RECORD_BYTES,
            "the trace grew past the limit of {} GiB",
            MAX_RECORD_BYTES >> 30
        );
        let mut stored = self.compressor.compress(&self.chunk)?;
        let padding = self.chunk.len().div_ceil(MAX_COMPRESSION).saturating_sub(stored.len());
        if padding > 0 {
            const SKIPPABLE_FRAME: u32 = 0x184d_2a50;
            stored.extend([SKIPPABLE_FRAME, padding as u32].map(u32::to_le_bytes).as_flattened());
            stored.resize(stored.len() + padding, 0);
        }
        let head = [
            u32::try_from(stored.len())?,
            u32::try_from(self.chunk.len())?,
            crc32fast::hash(&stored),
        ];
        self.out.write_all(&[head.map(u32::to_le_bytes).as_flattened(), &stored].concat())?;
        self.chunk.clear();
        Ok(self.out.flush()?)
    }
}
