"""Writes GLSL, for Vulkan and for OpenGL."""
