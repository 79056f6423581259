//! PySpark programs on the engine. These need Python 3.10 or later with what `tests/requirements.txt` lists.

mod behavior;
mod conformance;
mod costs;
mod errors;
mod files;
mod follow;
mod functions;
mod growth;
mod interpreter;
mod keys;
mod leftovers;
mod like_spark;
#[cfg(target_os = "linux")]
mod memory;
mod notebooks;
mod packing;
mod picture;
mod protocol;
mod sandbox;
#[cfg(feature = "render")]
#[path = "../scene/sound.rs"]
mod sound;
mod submit;
mod support;
