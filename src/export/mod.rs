//! A scene to SVG, PNG and GIF.
