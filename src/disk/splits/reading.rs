//! One split's lines, as Hadoop's `LineRecordReader` gives them.
//!
//! A split's text runs from the end of the line that its first byte is in, to the end of the line that the next
//! split's first byte is in. So neighbours agree on their border without knowing of each other.

use std::{
    io::{self, BufRead, BufReader, Read},
    path::PathBuf,
};

use super::{Codec, Files, InputError, Split, bzip};

const PASSAGE_BYTES: u64 = 1 << 16;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

impl Split {
    /// The split's text, a little at a time.
    pub fn passages(&self, files: &dyn Files) -> Result<Passages, InputError> {
        let source = self.open(files).map_err(|cause| InputError::Unreadable { path: self.path.clone(), cause })?;
        Ok(Passages { source: Some(source), rest: Vec::new(), first: self.start == 0, path: self.path.clone() })
    }

    /// All of the split's text. [`lines`] takes it apart.
    pub fn text(&self, files: &dyn Files) -> Result<String, InputError> {
        self.passages(files)?.collect()
    }

    fn open(&self, files: &dyn Files) -> io::Result<Box<dyn Read>> {
        match Codec::of(&self.path) {
            _ if self.length == 0 => Ok(Box::new(io::empty())),
            Codec::Gzip => Ok(Box::new(flate2::read::MultiGzDecoder::new(files.open(&self.path, 0)?))),
            Codec::Bzip2 => Ok(Box::new(io::Cursor::new(bzip::read(files, self)?))),
            Codec::Plain => {
                let border = |at: u64| io::Result::Ok(at + skip_line(BufReader::new(files.open(&self.path, at)?))?);
                let from = if self.start == 0 { 0 } else { border(self.start)? };
                let to = border(self.start + self.length)?;
                Ok(Box::new(files.open(&self.path, from)?.take(to.saturating_sub(from))))
            }
        }
    }
}

/// Counts the bytes up to the end of the first line break, or of the input.
pub(super) fn skip_line(mut input: impl BufRead) -> io::Result<u64> {
    let mut skipped = 0;
    loop {
        let buffer = input.fill_buf()?;
        let found = memchr::memchr2(b'\n', b'\r', buffer);
        let (used, carriage) = found.map_or((buffer.len(), false), |at| (at + 1, buffer[at] == b'\r'));
        input.consume(used);
        skipped += used as u64;
        if found.is_some() || used == 0 {
            return Ok(skipped + u64::from(carriage && input.fill_buf()?.first() == Some(&b'\n')));
        }
    }
}

/// Runs of whole lines, with their line breaks. Bytes that are not UTF-8 become U+FFFD, as in Spark.
pub struct Passages {
    source: Option<Box<dyn Read>>,
    rest: Vec<u8>,
    first: bool,
    path: PathBuf,
}

impl Passages {
    fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut passage = std::mem::take(&mut self.rest);
        while let Some(mut source) = self.source.take() {
            let searched = passage.len().saturating_sub(1);
            passage.reserve(PASSAGE_BYTES as usize);
            if source.by_ref().take(PASSAGE_BYTES).read_to_end(&mut passage)? == 0 {
                break;
            }
            self.source = Some(source);
            // A carriage return at the very end may be half of a break.
            let settled = passage.strip_suffix(b"\r").unwrap_or(&passage);
            if let Some(at) = memchr::memrchr2(b'\n', b'\r', &settled[searched..]) {
                self.rest = passage.split_off(searched + at + 1);
                break;
            }
        }
        if std::mem::take(&mut self.first) && passage.starts_with(BYTE_ORDER_MARK) {
            passage.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(passage)
    }
}

impl Iterator for Passages {
    type Item = Result<String, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.read() {
            Ok(bytes) if bytes.is_empty() => None,
            Ok(bytes) => {
                Some(Ok(String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())))
            }
            Err(cause) => Some(Err(InputError::Unreadable { path: self.path.clone(), cause })),
        }
    }
}

/// The lines of a text, without their breaks: LF, CR LF, or CR alone.
///
/// ```
/// let lines: Vec<_> = rddlab::disk::splits::lines("a\r\nb\r\rc\n").collect();
/// assert_eq!(lines, ["a", "b", "", "c"]);
/// ```
pub fn lines(text: &str) -> Lines<'_> {
    Lines(text)
}

pub struct Lines<'a>(&'a str);

impl<'a> Lines<'a> {
    /// The text that has not been read yet.
    pub fn rest(&self) -> &'a str {
        self.0
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let text = Some(self.0).filter(|text| !text.is_empty())?;
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len()));
        self.0 = rest.strip_prefix("\r\n").or_else(|| rest.get(1..)).unwrap_or_default();
        Some(line)
    }
}
