"""From DXIL to the IR."""
