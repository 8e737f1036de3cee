"""The command line and the Python API: what joins readers, passes and writers."""
