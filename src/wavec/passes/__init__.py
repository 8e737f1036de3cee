"""Optimizations, and the lowerings that writers share."""
