"""Watches what a program does outside its own process, and keeps a run that nobody asked for from doing it.

This guards against accidents. It is no defence against hostile code.
"""
