"""Exit statuses. docs/commands.md promises them."""

from typing import Final

DONE: Final = 0
FAILED: Final = 1  # a compile error, a failed test, a difference or a hazard
BAD_USAGE: Final = 2
INCONCLUSIVE: Final = 3
INTERNAL_ERROR: Final = 4
INTERRUPTED: Final = 130  # as a shell reports SIGINT
BROKEN_PIPE: Final = 141  # as a shell reports SIGPIPE
