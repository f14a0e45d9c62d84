"""Signals that end a run: Ctrl-C, SIGTERM, and the warnings of Slurm (USR1) and submitit (USR2)."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2")


class Stopped(BaseException):
    """Not an `Exception`, so that a sweep does not take it for one job's failure."""

    def __init__(self, number: int, advice: str = "") -> None:
        self.number, self.advice = number, advice


class Stops:
    """A signal raises `Stopped` or, while `deferred`, only sets `number`.

    A second Ctrl-C always raises.
    """

    def __init__(self) -> None:
        self.number = 0
        self.deferred = False

    def listen(self) -> dict[int, object]:
        """Returns the handlers that were replaced."""
        if threading.current_thread() is not threading.main_thread():
            return {}
        numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
        return {number: signal.signal(number, self._handle) for number in numbers}

    def _handle(self, number: int, _: object) -> None:
        first, self.number = not self.number, self.number or number
        if (first and not self.deferred) or (not first and number == signal.SIGINT):
            raise Stopped(number)


@contextmanager
def stoppable() -> Iterator[Stops]:
    """Once `Stopped` has unwound the block, hand the signal to its earlier handler, and exit."""
    stops, stopped = Stops(), None
    earlier = stops.listen()
    try:
        yield stops
    except Stopped as caught:
        stopped = caught
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler or signal.SIG_DFL)  # type: ignore[arg-type]
    if stopped is not None:
        print(
            f"\nStopped by {signal.Signals(stopped.number).name}. {stopped.advice}", file=sys.stderr
        )
        if callable(handler := earlier.get(stopped.number)):
            handler(stopped.number, None)
        sys.exit(128 + stopped.number)
