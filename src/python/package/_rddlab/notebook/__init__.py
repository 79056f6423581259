"""Runs a notebook file without Jupyter."""
