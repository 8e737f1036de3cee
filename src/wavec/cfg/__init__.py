"""Between structured control flow and graphs of basic blocks."""
