"""Generating programs that are hard to compile and cheap to check."""
