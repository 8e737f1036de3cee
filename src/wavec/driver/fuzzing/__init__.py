"""What `wavec fuzz` and `wavec reduce` share: ways to compile, and what goes wrong on them."""
