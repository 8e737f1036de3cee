"""Running shaders on the CPU."""
