"""Shrinking source text while something stays true of it."""
