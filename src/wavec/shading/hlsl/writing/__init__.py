"""Writes HLSL."""
