//! A moment of a replay to a display list. Every view and chart is drawn here, once.
