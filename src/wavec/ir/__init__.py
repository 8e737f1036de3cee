"""The structured SSA form that every reader builds and every writer consumes."""
