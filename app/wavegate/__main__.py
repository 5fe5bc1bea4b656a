"""The entry points."""

import signal
import sys
import time


def main(*command: str) -> None:
    started_at = time.monotonic()
    # As PID 1, a signal that has no handler is dropped. Hold it until there is one, as imports take a while at 100m.
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTERM, signal.SIGINT))

    from wavegate.cli.main import run

    sys.exit(run([*command, *sys.argv[1:]], started_at))


def preflight() -> None:
    """`wavegate preflight`, under the name that troubleshoot.sh's hook Jobs call."""
    if sys.argv[1:] == ["version"]:
        sys.argv[1] = "--version"
    main("preflight")


if __name__ == "__main__":
    main()
