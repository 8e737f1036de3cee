"""Source locations, diagnostics, limits and files: what every other package needs."""
