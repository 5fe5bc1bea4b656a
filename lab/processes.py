"""Starting servers so that they stop again."""

import contextlib
import ctypes
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_CLONE_NEWNET = 0x40000000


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


@contextlib.contextmanager
def repeating(action: Callable[[], object], seconds: float) -> Iterator[None]:
    """In a thread. Its first error ends it, and is raised when the block ends."""
    stop = threading.Event()

    def work() -> None:
        while not stop.wait(seconds):
            action()

    with ThreadPoolExecutor(1) as executor:
        done = executor.submit(work)
        try:
            yield
        finally:
            stop.set()
            done.result()


@contextlib.contextmanager
def own_network() -> Iterator[None]:
    """Until it ends, the calling thread and all that it starts have a loopback of their own, and no other network."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as original:
        if libc.unshare(_CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        try:
            run("ip", "link", "set", "lo", "up")
            yield
        finally:
            libc.setns(original.fileno(), _CLONE_NEWNET)


def inherited(*names: str) -> dict[str, str]:
    """For a child that is to see no other variables. Some builds of Python cannot start without the library path."""
    # The other two come with `make coverage` and `make test`.
    wanted = ("LD_LIBRARY_PATH", "COVERAGE_PROCESS_CONFIG", "GOGC", *names)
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
