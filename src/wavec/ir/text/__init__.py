"""The `.wir` text form of the IR."""
