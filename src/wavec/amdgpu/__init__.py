"""AMD GPU machine code."""
