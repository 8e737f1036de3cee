"""Instruction selection: from the structured IR to machine IR."""
