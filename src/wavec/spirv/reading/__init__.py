"""The parts of the SPIR-V reader."""
