"""HLSL."""
