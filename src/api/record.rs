//! What an RDD can hold, and how records are measured, digested and shown.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fmt::{self, Debug, Write},
    hash::Hasher,
    sync::Arc,
};

use siphasher::sip::SipHasher13;
use smallvec::SmallVec;

use super::Portable;
use crate::rdd::{Chunk, SHOWN_CHARS};

/// A string that holds up to 24 bytes without allocating. Text files give their lines as these.
pub type Text = compact_str::CompactString;

/// A value that an RDD can hold: numbers, strings, tuples and collections of them, or a struct named to
/// [`record!`](crate::record).
///
/// Records are cloned out of caches and map output, so put large parts behind an `Arc`.
pub trait Record: Clone + Debug + Portable {
    /// Passes on the bytes that stand for this record. Their number is its size in the simulation, and their
    /// values enter the digest of an answer. They must be the same on every machine.
    fn encode(&self, out: &mut impl FnMut(&[u8]));
}

/// Makes a struct a [`Record`](crate::api::Record), given its fields.
///
/// ```
/// #[derive(Clone, Debug)]
/// struct Point {
///     label: i32,
///     position: [f64; 2],
/// }
/// rddlab::record!(Point { label, position });
/// assert_eq!(rddlab::api::serialized_size(&Point { label: 1, position: [0.0; 2] }), 20);
/// ```
#[macro_export]
macro_rules! record {
    ($name:ty { $($field:tt),* $(,)? }) => {
        impl $crate::api::Record for $name {
            fn encode(&self, out: &mut impl FnMut(&[u8])) {
                $($crate::api::Record::encode(&self.$field, out);)*
            }
        }
    };
}

/// The bytes that a record takes on a simulated disk or wire.
pub fn serialized_size(record: &impl Record) -> u64 {
    let mut size = 0;
    record.encode(&mut |bytes| size += bytes.len() as u64);
    size
}

pub(super) fn digest(record: &impl Record) -> u64 {
    let mut hasher = SipHasher13::new();
    record.encode(&mut |bytes| hasher.write(bytes));
    hasher.finish()
}

/// The same for any order of the records, and the wrapping sum of the digests of any parts.
pub(super) fn unordered_digest<'a, T: Record>(records: impl IntoIterator<Item = &'a T>) -> u64 {
    records.into_iter().map(digest).fold(0, u64::wrapping_add)
}

pub(super) fn chunk<T: Record>(records: Vec<T>) -> Chunk {
    let (count, bytes) = (records.len() as u64, records.iter().map(serialized_size).sum());
    Chunk::new(records, count, bytes)
}

/// The start of a record's debug form. The rest of a large one is never formatted.
pub(super) fn preview(record: &dyn Debug) -> String {
    struct Clipped(String, usize);
    impl Write for Clipped {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            text.chars().try_for_each(|letter| {
                self.1 = self.1.checked_sub(1).ok_or(fmt::Error)?;
                self.0.write_char(letter)
            })
        }
    }
    let mut clipped = Clipped(String::new(), SHOWN_CHARS);
    if write!(clipped, "{record:?}").is_err() {
        clipped.0.pop();
        clipped.0.push('…');
    }
    clipped.0
}

macro_rules! encode_as {
    ($(impl[$($generics:tt)*] $name:ty: |$this:ident, $out:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Record for $name {
            #[inline]
            fn encode(&self, $out: &mut impl FnMut(&[u8])) {
                let $this = self;
                $body
            }
        }
    )*};
}

macro_rules! integers {
    ($($name:ty),*) => { encode_as!($(impl[] $name: |number, out| out(&number.to_le_bytes());)*); };
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {
        encode_as!($(impl[$($part: Record),*] ($($part,)*): |tuple, out| { $(tuple.$index.encode(out);)* };)*);
    };
}

integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);
tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

encode_as! {
    impl[] (): |_nothing, _out| ();
    impl[] bool: |truth, out| u8::from(*truth).encode(out);
    impl[] char: |letter, out| out(letter.encode_utf8(&mut [0; 4]).as_bytes());
    impl[] usize: |number, out| (*number as u64).encode(out);
    impl[] isize: |number, out| (*number as i64).encode(out);
    impl[] f32: |number, out| ((rounded(f64::from(*number)) >> 32) as u32).encode(out);
    impl[] f64: |number, out| rounded(*number).encode(out);
    impl[] &'static str: |text, out| encode_text(text, out);
    impl[] String: |text, out| encode_text(text, out);
    impl[] Text: |text, out| encode_text(text, out);
    impl[] Arc<str>: |text, out| encode_text(text, out);
    impl[T: Record] Box<T>: |inner, out| T::encode(inner, out);
    impl[T: Record] Arc<T>: |inner, out| T::encode(inner, out);
    impl[T: Record] Reverse<T>: |reversed, out| reversed.0.encode(out);
    impl[T: Record, const N: usize] [T; N]: |items, out| items.iter().for_each(|item| item.encode(out));
    impl[T: Record] Vec<T>: |items, out| encode_all(items.iter(), out);
    impl[T: Record] Arc<[T]>: |items, out| encode_all(items.iter(), out);
    impl[T: Record] SmallVec<[T; 1]>: |items, out| encode_all(items.iter(), out);
    impl[T: Record] BTreeSet<T>: |items, out| encode_all(items.iter(), out);
    impl[K: Record, V: Record] BTreeMap<K, V>: |map, out| {
        encode_all(map.keys(), out);
        map.values().for_each(|value| value.encode(out));
    };
    impl[T: Record] Option<T>: |option, out| {
        option.is_some().encode(out);
        option.iter().for_each(|value| value.encode(out));
    };
}

/// About seven digits, so that a digest overlooks the order in which a sum was taken.
#[inline]
fn rounded(number: f64) -> u64 {
    const DROPPED: u64 = (1 << 28) - 1;
    if number.is_nan() { u64::MAX } else { ((number + 0.0).to_bits() + DROPPED / 2) & !DROPPED }
}

#[inline]
fn encode_text(text: &str, out: &mut impl FnMut(&[u8])) {
    (text.len() as u16).encode(out);
    out(text.as_bytes());
}

fn encode_all<'a, T: Record>(items: impl ExactSizeIterator<Item = &'a T>, out: &mut impl FnMut(&[u8])) {
    (items.len() as u32).encode(out);
    items.for_each(|item| item.encode(out));
}
