"""`python -m wavec`."""

import sys

from wavec.driver.scripts import wavec

if __name__ == "__main__":
    sys.exit(wavec())
