"""Starts a process for each device, where neither Slurm nor torchrun has.

Lightning's own launcher runs the user's script again, which in a sweep or a notebook trains
something else. Here each process is handed this one job.
"""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..diffusion.errors import InputError
from .allocator import keep_freed_memory
from .stops import Stopped, Stops

_START = f"""import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from {__name__} import _serve
_serve()"""
_GRACE_SECONDS = 20


def launched() -> bool:
    """Whether this process is one of several that something else has started."""
    return "LOCAL_RANK" in os.environ or in_slurm_step()


def in_slurm_step() -> bool:
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1


def is_first() -> bool:
    """Whether this process may write, as far as can be told before the trainer exists."""
    rank = os.environ.get("RANK", os.environ.get("SLURM_PROCID") if in_slurm_step() else 0)
    return int(rank or 0) == 0


def spawn(work: Callable[[], Any], count: int, threads: int, stops: Stops) -> Any:
    """Run `work` in `count` processes that form a group on this machine, and return the first's."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    shared |= dict(os.environ) | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    shared |= {"WORLD_SIZE": str(count), "NODE_RANK": "0"}
    shared["OMP_NUM_THREADS"] = str(max(1, threads // count))
    ranks: list[subprocess.Popen[bytes]] = []
    with tempfile.TemporaryDirectory(prefix="catdiff-") as scratch:
        job = Path(scratch, "job")
        job.write_bytes(pickle.dumps(work))
        stops.deferred = True
        try:
            for rank in map(str, range(count)):
                # In a session of its own, so that Ctrl-C reaches it once, through this process.
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, job],
                    stdin=subprocess.PIPE,
                    bufsize=0,
                    env=shared | {"RANK": rank, "LOCAL_RANK": rank},
                    start_new_session=True,
                )
                ranks.append(process)
                assert process.stdin is not None
                process.stdin.write(pickle.dumps(sys.path))
            _watch(ranks, stops)
        finally:
            stops.deferred = False
            for process in ranks:
                process.kill()
                process.communicate()
        outcomes = [pickle.loads(path.read_bytes()) for path in sorted(Path(scratch).glob("job.*"))]
    if stops.number:
        raise Stopped(stops.number)
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            raise outcome
    if any(codes := [process.returncode for process in ranks]):
        raise RuntimeError(f"The ranks ended with the statuses {codes}.")
    return outcomes[0]


def _watch(ranks: list[subprocess.Popen[bytes]], stops: Stops) -> None:
    """Pass on a signal, and wait for all ranks. After one fails, the others could wait for ever."""
    deadline, told = float("inf"), False
    while None in (codes := [rank.poll() for rank in ranks]) and time.monotonic() < deadline:
        if stops.number and not told:
            told = True
            for rank in ranks:
                rank.send_signal(stops.number)
        if any(codes):
            deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
        time.sleep(0.1)


def _serve() -> None:
    def end_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    keep_freed_memory()
    job = Path(sys.argv[1])
    try:
        outcome = pickle.loads(job.read_bytes())()
    except InputError as error:
        outcome = error
    except KeyboardInterrupt:
        sys.exit(130)
    job.with_suffix(f".{os.environ['RANK']}").write_bytes(pickle.dumps(outcome))
    sys.exit(isinstance(outcome, InputError))
