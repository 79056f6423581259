//! A message as it travels: two counts, the length of each blob, a JSON header, and the blobs.

use std::{
    io::{self, Read, Write},
    sync::Arc,
};

use crate::trace::RunFailure;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Beyond this, memory is taken only as the bytes really arrive.
const MOST_RESERVED: u64 = 1 << 24;

/// Of the records or the bytes that Python says it holds in one piece. The engine can add many such without overflow.
pub(super) const MOST_COUNTED: u64 = 1 << 44;

/// Bytes that only Python understands, such as pickled records.
pub type Blob = Arc<Vec<u8>>;

#[derive(Clone, Debug)]
pub struct Message {
    header: Vec<u8>,
    pub blobs: Vec<Blob>,
}

impl Message {
    pub fn new(header: &Value, blobs: Vec<Blob>) -> Self {
        Self { header: header.to_string().into_bytes(), blobs }
    }

    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        let (length, count) = (u32::from_le_bytes(array(input)?), u32::from_le_bytes(array(input)?));
        let sizes: Vec<_> = (0..count).map(|_| array(input).map(u64::from_le_bytes)).collect::<Result<_, _>>()?;
        let header = exactly(input, length.into())?;
        let blobs = sizes.into_iter().map(|size| exactly(input, size).map(Arc::new)).collect::<Result<_, _>>()?;
        Ok(Self { header, blobs })
    }

    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(&(self.header.len() as u32).to_le_bytes())?;
        output.write_all(&(self.blobs.len() as u32).to_le_bytes())?;
        self.blobs.iter().try_for_each(|blob| output.write_all(&(blob.len() as u64).to_le_bytes()))?;
        output.write_all(&self.header)?;
        self.blobs.iter().try_for_each(|blob| output.write_all(blob))?;
        output.flush()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("memory takes every write");
        bytes
    }

    /// Of all that it holds.
    pub fn size(&self) -> usize {
        self.header.len() + self.blobs.iter().map(|blob| blob.len()).sum::<usize>()
    }

    pub fn header<T: DeserializeOwned>(&self) -> Result<T, RunFailure> {
        serde_json::from_slice(&self.header)
            .map_err(|error| RunFailure::front_end(format!("Python sent what rddlab cannot use: {error}")))
    }

    pub fn blob(&self, index: usize) -> Result<Blob, RunFailure> {
        self.blobs.get(index).cloned().ok_or_else(|| RunFailure::front_end("Python's message lacks some of its data"))
    }
}

fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn exactly(input: &mut impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(MOST_RESERVED) as usize);
    let complete = input.take(size).read_to_end(&mut bytes)? as u64 == size;
    if complete { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
