"""The reference interpreter, which defines what a shader means. Start at `launch.execute`."""
