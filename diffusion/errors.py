"""The error that users are meant to read, and the checks that raise it."""

import math
from collections.abc import Sequence


class InputError(ValueError):
    """A setting or file is wrong. The commands print the message without a traceback."""


def require_int(key: str, value: object, low: int, high: float = math.inf) -> None:
    """Refuse anything but a whole number in `low..high`."""
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise InputError(f"{key} must be a whole number {limits}, not {value!r}.")


def require_number(key: str, value: object, interval: str) -> None:
    """Refuse anything but a number in an interval written as in mathematics, such as `(0, 1]`."""
    low, high = map(float, interval[1:-1].split(","))
    if not isinstance(value, bool) and isinstance(value, int | float):
        above = value > low if interval[0] == "(" else value >= low
        below = value < high if interval[-1] == ")" else value <= high
        if above and below:
            return
    raise InputError(f"{key} must be a number in {interval}, not {value!r}.")


def require_flag(key: str, value: object) -> None:
    """Refuse anything but a boolean: the string `no` would count as true."""
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {value!r}.")


def abridge(items: Sequence[object], most: int = 20) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
