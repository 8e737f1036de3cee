"""Facts about a function that passes and writers ask for. Nothing here changes the IR."""
