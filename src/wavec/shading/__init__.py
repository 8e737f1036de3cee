"""Shading languages: the preprocessor, the front ends and the text writers."""
