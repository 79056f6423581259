//! The simulator in a browser: one WebAssembly module for the page, which shows the window, and for its workers.
//!
//! `static` holds the JavaScript around it, and `build.py` puts the site together.

mod news;
mod page;
mod worker;

use std::{path::PathBuf, sync::Arc};

use js_sys::{Map, Uint8Array};

/// JavaScript makes the first move.
fn main() {}

/// From a map of paths to bytes.
fn files(map: &Map) -> Vec<(PathBuf, Arc<[u8]>)> {
    let mut files = Vec::new();
    map.for_each(&mut |bytes, path| {
        files.push((path.as_string().unwrap_or_default().into(), Uint8Array::from(bytes).to_vec().into()));
    });
    files
}
