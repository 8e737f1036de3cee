"""The parts of the SPIR-V writer."""
