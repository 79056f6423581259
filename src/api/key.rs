//! Keys hash as they do on the JVM, so each lands in the partition that Scala Spark would choose.

use std::{hash::Hash, sync::Arc};

use super::{Record, Text};

/// A record that others can be grouped by.
///
/// ```
/// use rddlab::api::Key;
/// assert_eq!("spark".hash_code(), 109_638_365);
/// ```
pub trait Key: Record + Eq + Hash {
    /// Java's `hashCode` of the matching Scala value. Equal keys must give equal codes.
    fn hash_code(&self) -> i32;
}

macro_rules! keys {
    ($($($name:ty),+ => |$key:ident| $code:expr;)*) => {$($(
        impl Key for $name {
            #[inline]
            fn hash_code(&self) -> i32 {
                let $key = self;
                $code
            }
        }
    )+)*};
}

keys! {
    () => |_unit| 0;
    bool => |truth| if *truth { 1231 } else { 1237 };
    i32 => |number| *number;
    u8, u16, u32, i8, i16, char => |number| *number as i32;
    u64 => |number| (number ^ (number >> 32)) as i32;
    i64, usize, isize => |number| (*number as u64).hash_code();
    &'static str, String, Text, Arc<str> => |text| text_code(text);
}

#[inline]
fn text_code(text: &str) -> i32 {
    text.encode_utf16().fold(0_i32, |code, unit| code.wrapping_mul(31).wrapping_add(unit.into()))
}

/// Scala's hash of a tuple or case class: MurmurHash3 over its name's code and its fields' codes.
fn product_code(name: &str, fields: impl ExactSizeIterator<Item = i32>) -> i32 {
    let count = fields.len() as u32;
    let mix = |hash: u32, code: i32| {
        let scrambled = (code as u32).wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ scrambled).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    };
    let hash = fields.fold(mix(0xcafe_babe, text_code(name)), mix) ^ count;
    let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    (hash ^ (hash >> 16)) as i32
}

macro_rules! tuples {
    ($($name:literal ($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Key),*> Key for ($($part,)*) {
            fn hash_code(&self) -> i32 {
                product_code($name, [$(self.$index.hash_code()),*].into_iter())
            }
        }
    )*};
}

tuples!("Tuple2" (A 0, B 1) "Tuple3" (A 0, B 1, C 2) "Tuple4" (A 0, B 1, C 2, D 3));

impl<T: Key> Key for Option<T> {
    fn hash_code(&self) -> i32 {
        if self.is_some() { product_code("Some", self.iter().map(T::hash_code)) } else { text_code("None") }
    }
}

/// As a `java.util.List`.
impl<T: Key> Key for Vec<T> {
    fn hash_code(&self) -> i32 {
        self.iter().fold(1_i32, |code, item| code.wrapping_mul(31).wrapping_add(item.hash_code()))
    }
}
