"""Calling a library that may crash or hang, in a child process."""

import os
import pickle
import select
import signal
import tempfile


class OracleFailure(Exception):
    """The outside tool crashed, hung or reported an error of its own."""


def isolated(work, timeout):
    """Return `work()` or raise what it raises, having run it in a forked child."""
    with tempfile.TemporaryFile() as log:
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                _serve(work, writer, log)
            finally:
                os._exit(0)
        os.close(writer)
        reply = None
        with open(reader, "rb") as answer:
            try:
                if select.select([answer], [], [], timeout)[0]:
                    reply = answer.read()
            finally:
                if reply is None:
                    os.kill(child, signal.SIGKILL)
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if reply is None:
            raise OracleFailure(f"no result after {timeout:g} s")
        if status or not reply:
            log.seek(0)
            said = " ".join(log.read().decode(errors="replace").split())[:200]
            cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
            raise OracleFailure(f"crashed ({cause}) {said}".strip())
    result = pickle.loads(reply)
    if isinstance(result, Exception):
        raise result
    return result


def _serve(work, writer, log):
    import resource  # not on Windows, where these tools are skipped

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    try:
        outcome = work()
    except Exception as error:
        outcome = error
    with open(writer, "wb") as pipe:
        pickle.dump(outcome, pipe)
