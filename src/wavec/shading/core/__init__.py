"""What the front ends share: source types, a typed tree, and its lowering to the IR."""
