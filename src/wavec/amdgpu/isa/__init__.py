"""The AMDGPU instruction set: tables, a model of programs, and their text and bytes."""
