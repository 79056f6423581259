"""Keeps a run that nobody asked for from changing anything outside its private folder."""
