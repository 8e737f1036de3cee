"""Writes the Metal Shading Language."""
