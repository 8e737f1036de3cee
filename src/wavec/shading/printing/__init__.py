"""The printer core that the HLSL, GLSL and MSL writers share."""
