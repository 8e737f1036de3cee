"""GLSL's built-in functions and variables."""
