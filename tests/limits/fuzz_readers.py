"""Damage inputs for one reader until the time is up, and keep those that do not end cleanly.

More varied valid inputs reach more of a reader, so name as many files as you have. After a hang or
a crash, the input is still in the folder, beside the command that read it.
"""

import argparse
import faulthandler
import os
import random
import sys
import time
from pathlib import Path

import damage
from readers import READERS, is_clean, outcome

HANG_SECONDS = 60


def problem(command, extension, data, folder):
    (folder / "command.txt").write_text(command)
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    status, messages = outcome(command, extension, data, folder)
    faulthandler.cancel_dump_traceback_later()
    return "" if is_clean(status, messages) else f"{command}\n{messages}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("files", nargs="*", type=Path, help="valid inputs, besides its own")
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("-o", dest="folder", type=Path, default=Path("findings"))
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    os.environ["WAVEC_TRACEBACK"] = "1"
    faulthandler.enable()

    reader = READERS[args.reader]
    inputs = [(reader.extension, data) for data in reader.inputs()]
    inputs += [(path.suffix[1:], path.read_bytes()) for path in args.files]
    tried = failed = 0
    end = time.process_time() + args.seconds
    while time.process_time() < end:
        extension, valid = random.choice(inputs)
        edits = [
            (random.randrange(damage.KINDS), random.getrandbits(32), random.getrandbits(32))
            for _ in range(random.choice((1, 1, 1, 2, 3)))
        ]
        data = reader.damaged(valid, edits)
        tried += 1
        if text := problem(random.choice(reader.commands), extension, data, args.folder):
            failed += 1
            (args.folder / f"{args.reader}-{failed}.{extension}").write_bytes(data)
            (args.folder / f"{args.reader}-{failed}.txt").write_text(text, encoding="utf-8")
    print(f"{args.reader}: {tried} inputs, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
