//! The browser's build. One WebAssembly module serves the page, which shows the window, and the workers, which run.
//!
//! `static` holds the JavaScript around it, and `build.py` puts the site together.

mod page;
mod worker;

use std::{path::PathBuf, sync::Arc};

use js_sys::{Map, Uint8Array};

/// From a map of paths to bytes.
fn files(map: &Map) -> Vec<(PathBuf, Arc<[u8]>)> {
    let mut files = Vec::new();
    map.for_each(&mut |bytes, path| {
        files.push((path.as_string().unwrap_or_default().into(), Uint8Array::from(bytes).to_vec().into()));
    });
    files
}
