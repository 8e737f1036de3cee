"""The entry point: find the command, run it, and turn what goes wrong into a status."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from wavec.driver import status
from wavec.driver.commands import COMMANDS, Command
from wavec.driver.flags import HELP, VERSION, FlagTable, suggestion
from wavec.driver.runtime import deep_recursion, standard_streams
from wavec.driver.version import version_line
from wavec.support.diagnostics import CompileError, UsageError


def main(argv: Sequence[str | os.PathLike[str]] | None = None) -> int:
    """Run a wavec command line in this process, and return its exit status.

    `argv` leaves out the program's name, and defaults to that of the process. Messages go to
    `sys.stdout` and `sys.stderr`. No exception escapes, not even SystemExit.
    """
    command = None
    with standard_streams:
        try:
            words = _words(sys.argv[1:] if argv is None else argv)
            command = COMMANDS.get(words[0]) if words else None
            with deep_recursion:
                result = _without_command(words) if command is None else _run(command, words[1:])
            sys.stdout.flush()
        except KeyboardInterrupt:
            return status.INTERRUPTED
        except Exception as error:
            if _is_broken_pipe(error):
                return status.BROKEN_PIPE
            message, result = explain(error, command)
            print(message, file=sys.stderr)
    return result


def _words(argv: Sequence[str | os.PathLike[str]]) -> list[str]:
    if isinstance(argv, str):
        raise UsageError("wavec.main takes a list of words, not one string")
    try:
        return [os.fsdecode(word) for word in argv]
    except TypeError as error:
        raise UsageError(f"wavec.main takes a list of words: {error}") from None


def _is_broken_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument, with no file's name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _run(command: Command, words: list[str]) -> int:
    module = import_module(command.module)
    flags: FlagTable = module.FLAGS
    arguments = flags.parse(words)
    if arguments.has(HELP.name):
        print(f"usage: wavec {command.name} {flags.usage}\n\n{command.summary}. For example:")
        print(f"  {command.example}\n\n{flags.help()}")
        return status.DONE
    if arguments.has(VERSION.name) and not arguments.value(VERSION.name):  # or it is GLSL's
        print(version_line())
        return status.DONE
    result: int = module.run(arguments)
    return result


def _without_command(words: list[str]) -> int:
    if not words:
        print(_overview(), file=sys.stderr)
        return status.BAD_USAGE
    if words[0] in VERSION.names:
        print(version_line())
    elif words[0] not in (*HELP.names, "help"):
        raise UsageError(f"unknown command '{words[0]}'{suggestion(words[0], COMMANDS)}")
    elif len(words) > 1 and words[1] in COMMANDS:
        return _run(COMMANDS[words[1]], [HELP.name])
    else:
        print(_overview())
    return status.DONE


def _overview() -> str:
    lines = [
        "usage: wavec COMMAND [FLAGS] [FILES]",
        "",
        "A GPU shader compiler that checks its own work, and other compilers' too.",
        "",
    ]
    for command in COMMANDS.values():
        lines += [f"  {command.name:<13}{command.summary}", f"{'':<17}{command.example}"]
    return "\n".join([*lines, "", "`wavec COMMAND --help` lists a command's flags."])


def _is_run_error(error: Exception) -> bool:
    from wavec.run.dispatch import RunError

    return isinstance(error, RunError)


def explain(error: Exception, command: Command | None) -> tuple[str, int]:
    """The message and the exit status for an exception."""
    failed = status.FAILED if command is None else command.error_status
    if isinstance(error, CompileError):
        return str(error), failed
    if isinstance(error, UsageError):
        program = "wavec" if command is None else f"wavec {command.name}"
        return f"wavec: error: {error}\nTry `{program} --help`.", status.BAD_USAGE
    if isinstance(error, OSError):
        subject = "" if error.filename is None else f"{error.filename}: "
        return f"wavec: error: {subject}{error.strerror or error}", failed
    if isinstance(error, MemoryError):
        return "wavec: error: out of memory", failed
    if _is_run_error(error):
        return str(error), status.FAILED
    if os.environ.get("WAVEC_TRACEBACK") == "1":
        from traceback import print_exception

        print_exception(error, limit=-100)
    if isinstance(error, RecursionError):
        return "wavec: error: the input is nested too deeply", failed
    return (
        f"wavec: internal error: {type(error).__name__}: {error}\n"
        "This is a fault in wavec. Set WAVEC_TRACEBACK=1 to see where it happened.",
        status.INTERNAL_ERROR,
    )
