//! Unpacks a log as it is read. Its first bytes name the codec, so a renamed file opens too.
//!
//! Spark's lz4, lzf and snappy files are not those tools' own formats, but the framings of three Java libraries:
//! lz4-java, compress-lzf and snappy-java. A file that stops in the middle of a block ends in `UnexpectedEof`.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const GZIP: &[u8] = b"\x1f\x8b";
const LZ4: &[u8] = b"LZ4Block";
const LZF: [&[u8]; 2] = [b"ZV\x00", b"ZV\x01"];
const SNAPPY: &[u8] = b"\x82SNAPPY\x00";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

/// The largest block that lz4-java writes. Spark's are 32 kB unless set otherwise.
const MAX_BLOCK: usize = 32 << 20;
const BUFFER: usize = 1 << 16;

/// Whether a file is packed by one of Spark's own codecs.
pub fn is_sparks(start: &[u8]) -> bool {
    [LZ4, LZF[0], LZF[1], SNAPPY, ZSTD].iter().any(|magic| start.starts_with(magic))
}

pub fn unpack<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut start = Vec::new();
    input.by_ref().take(8).read_to_end(&mut start)?;
    let input = BufReader::with_capacity(BUFFER, Cursor::new(start.clone()).chain(input));
    let next: Box<NextBlock> = match start {
        _ if start.starts_with(LZ4) => Box::new(lz4_block),
        _ if LZF.iter().any(|magic| start.starts_with(magic)) => Box::new(lzf_block),
        _ if start.starts_with(SNAPPY) => Box::new(snappy_block),
        _ if start.starts_with(ZSTD) => {
            let (mut decoder, mut cut) = (FrameDecoder::new(), false);
            Box::new(move |input| zstd_block(&mut decoder, &mut cut, input))
        }
        _ if start.starts_with(GZIP) => {
            return Ok(Box::new(BufReader::with_capacity(BUFFER, MultiGzDecoder::new(input))));
        }
        _ => return Ok(Box::new(input)),
    };
    Ok(Box::new(Blocks { input, next, block: Cursor::default() }))
}

/// Unpacks the next block, which may be empty. Nothing at the end of the input.
type NextBlock = dyn FnMut(&mut dyn BufRead) -> io::Result<Option<Vec<u8>>>;

struct Blocks<R> {
    input: R,
    next: Box<NextBlock>,
    block: Cursor<Vec<u8>>,
}

impl<R: BufRead> BufRead for Blocks<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.block.fill_buf()?.is_empty()
            && let Some(block) = (self.next)(&mut self.input)?
        {
            self.block = Cursor::new(block);
        }
        self.block.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.block.consume(amount);
    }
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.block.read(out)
    }
}

fn damaged(problem: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem.to_string())
}

fn at_end(input: &mut dyn BufRead) -> io::Result<bool> {
    Ok(input.fill_buf()?.is_empty())
}

fn array<const N: usize>(input: &mut dyn BufRead) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn within_limit(length: usize) -> io::Result<usize> {
    if length <= MAX_BLOCK { Ok(length) } else { Err(damaged(format!("a block claims to hold {length} bytes"))) }
}

fn bytes(input: &mut dyn BufRead, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; within_limit(length)?];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn lz4_block(input: &mut dyn BufRead) -> io::Result<Option<Vec<u8>>> {
    const STORED: u8 = 0x10;
    if at_end(input)? {
        return Ok(None);
    }
    if array::<8>(input)? != LZ4 {
        return Err(damaged("an lz4 block lacks its header"));
    }
    let [method] = array(input)?;
    let mut number = || array(input).map(|bytes| u32::from_le_bytes(bytes) as usize);
    let (packed, plain, _checksum) = (number()?, number()?, number()?);
    let packed = bytes(input, packed)?;
    if method & 0xf0 == STORED {
        return Ok(Some(packed));
    }
    lz4_flex::block::decompress(&packed, within_limit(plain)?).map(Some).map_err(damaged)
}

fn lzf_block(input: &mut dyn BufRead) -> io::Result<Option<Vec<u8>>> {
    if at_end(input)? {
        return Ok(None);
    }
    let header = array::<3>(input)?;
    let mut number = || array(input).map(|bytes| usize::from(u16::from_be_bytes(bytes)));
    match (LZF.iter().position(|magic| *magic == header), number()?) {
        (Some(0), stored) => bytes(input, stored).map(Some),
        (Some(_), packed) => {
            let plain = number()?;
            lzf_decode(&bytes(input, packed)?, plain).map(Some).ok_or_else(|| damaged("an lzf block is not valid"))
        }
        (None, _) => Err(damaged("an lzf block lacks its header")),
    }
}

/// LZF is a series of items. The top three bits of an item's first byte are 0 before literal bytes, and otherwise
/// give the length of a copy of earlier output, where 7 means that a second byte adds to it.
fn lzf_decode(mut packed: &[u8], length: usize) -> Option<Vec<u8>> {
    let next_byte = |packed: &mut &[u8]| packed.split_off_first().map(|&byte| usize::from(byte));
    let mut plain = Vec::with_capacity(length);
    while plain.len() <= length
        && let Some(first) = next_byte(&mut packed)
    {
        let (high, low) = (first >> 5, first & 0x1f);
        if high == 0 {
            plain.extend(packed.split_off(..=low)?);
            continue;
        }
        let count = 2 + high + if high == 7 { next_byte(&mut packed)? } else { 0 };
        let start = plain.len().checked_sub(low * 256 + next_byte(&mut packed)? + 1)?;
        // Byte by byte, because a copy may run into its own output.
        (start..start + count).for_each(|at| plain.push(plain[at]));
    }
    (plain.len() == length).then_some(plain)
}

fn snappy_block(input: &mut dyn BufRead) -> io::Result<Option<Vec<u8>>> {
    if at_end(input)? {
        return Ok(None);
    }
    let length = array::<4>(input)?;
    if SNAPPY.starts_with(&length) {
        // The rest of the magic, and two version numbers.
        return array::<12>(input).map(|_| Some(Vec::new()));
    }
    let packed = bytes(input, u32::from_be_bytes(length) as usize)?;
    within_limit(snap::raw::decompress_len(&packed).map_err(damaged)?)?;
    snap::raw::Decoder::new().decompress_vec(&packed).map(Some).map_err(damaged)
}

/// Spark closes a frame at each flush, so a file has many.
fn zstd_block(decoder: &mut FrameDecoder, cut: &mut bool, input: &mut dyn BufRead) -> io::Result<Option<Vec<u8>>> {
    /// An empty last block, and room for a checksum.
    const FRAME_END: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];
    const ONE: BlockDecodingStrategy = BlockDecodingStrategy::UptoBlocks(1);
    if decoder.is_finished() {
        if at_end(input)? {
            return if *cut { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(None) };
        }
        if let Err(error) = decoder.reset(&mut *input) {
            return Err(if at_end(input)? { ErrorKind::UnexpectedEof.into() } else { damaged(error) });
        }
    }
    if let Err(error) = decoder.decode_blocks(&mut *input, ONE) {
        if !at_end(input)? {
            return Err(damaged(error));
        }
        // The decoder holds back a window of text until its frame ends, so a frame that was cut short is ended for it.
        decoder.decode_blocks(&FRAME_END[..], ONE).map_err(damaged)?;
        *cut = true;
    }
    Ok(Some(decoder.collect().unwrap_or_default()))
}
