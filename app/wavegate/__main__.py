"""The entry points."""

import atexit
import contextlib
import gc
import os
import signal
import sys
import time


def main(*command: str) -> None:
    started_at = time.monotonic()
    # As PID 1, a signal that has no handler is dropped. Hold it until there is one, as imports take a while at 100m.
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTERM, signal.SIGINT, signal.SIGHUP))

    # JSON makes many objects and no cycles, and at the usual threshold looking for them takes a fifth of the time.
    gc.set_threshold(50_000)

    exit_code: int | None = None

    # Registered first, so that it comes after every library's own.
    @atexit.register
    def leave_at_once() -> None:
        """OpenSSL frees its state at a normal exit, which crashes a watch's thread that is still using it."""
        if exit_code is not None:
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(AttributeError, OSError, ValueError):
                    stream.flush()
            os._exit(exit_code)

    from wavegate.cli.main import run

    exit_code = run([*command, *sys.argv[1:]], started_at)
    sys.exit(exit_code)


def preflight() -> None:
    """`wavegate preflight`, under the name that troubleshoot.sh's hook Jobs call."""
    if sys.argv[1:] == ["version"]:
        sys.argv[1] = "--version"
    main("preflight")


if __name__ == "__main__":
    main()
