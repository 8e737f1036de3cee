"""HLSL's intrinsic functions, and the methods of its resources."""
