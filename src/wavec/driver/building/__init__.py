"""`wavec build`: many shaders and permutations, in parallel and cached."""
