"""The parts of the DXIL writer. `wavec.llvm.dxil.writer` puts them together."""
