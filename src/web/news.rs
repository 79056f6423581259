//! How a worker speaks to its page, in the middle of a call.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Sends a kind of news, and its text.
    #[wasm_bindgen(js_name = rddlabTell)]
    pub fn tell(kind: &str, text: &str);
}

/// A panic traps, and a trap has no message of its own.
pub fn tell_of_panics() {
    std::panic::set_hook(Box::new(|panic| tell("panic", &panic.to_string())));
}
