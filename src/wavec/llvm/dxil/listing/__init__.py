"""A container as text, in the form of DXC's disassembly."""
