//! The Python half, as it is embedded in the binary.

use include_dir::{Dir, File, include_dir};

static PACKAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/python/package");

pub(super) fn all() -> Vec<&'static File<'static>> {
    below(&PACKAGE)
}

fn below(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let own = folder.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "py"));
    own.chain(folder.dirs().flat_map(below)).collect()
}
