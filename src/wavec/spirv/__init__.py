"""SPIR-V: the binary form, its reader and its writer."""
