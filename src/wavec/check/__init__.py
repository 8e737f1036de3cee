"""Comparing two shaders, and finding hazards in one."""
