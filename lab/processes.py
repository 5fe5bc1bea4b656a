"""Starting servers so that they stop again."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@contextlib.contextmanager
def running(
    command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    # Even if this process is killed outright, the server goes with it.
    tether = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
    with log.open("ab") as output:
        process = subprocess.Popen(
            [*tether, *command],
            cwd=log.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def inherited(*names: str) -> dict[str, str]:
    """For a child that is to see no other variables. Some builds of Python cannot start without the library path."""
    # The second is how `make coverage` reaches the child.
    wanted = ("LD_LIBRARY_PATH", "COVERAGE_PROCESS_CONFIG", *names)
    return {name: os.environ[name] for name in wanted if name in os.environ}


def run(*command: str | Path, stdin: str = "", environment: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return done.stdout


def eventually(probe: Callable[[], T | None], what: str, seconds: float = 60) -> T:
    """The first truthy answer of `probe`."""
    ends_at = time.monotonic() + seconds
    while not (answer := probe()):
        if time.monotonic() > ends_at:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return answer


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]
