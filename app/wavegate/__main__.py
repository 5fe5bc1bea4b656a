"""The entry point."""

import signal
import sys
import time


def main() -> None:
    started_at = time.monotonic()
    # As PID 1, a signal that has no handler is dropped. Hold it until there is one, as imports take a while at 100m.
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTERM, signal.SIGINT))

    from wavegate.cli.main import run

    sys.exit(run(sys.argv[1:], started_at))


if __name__ == "__main__":
    main()
