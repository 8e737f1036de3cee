"""Semantic analysis of GLSL: from the syntax tree to the typed tree."""
