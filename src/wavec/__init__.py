"""A GPU shader compiler that checks its own work, and other compilers' too."""
