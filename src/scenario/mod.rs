//! TOML to a validated scenario, with errors that point at the text.
