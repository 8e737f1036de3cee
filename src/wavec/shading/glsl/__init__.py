"""GLSL."""
