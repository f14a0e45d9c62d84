"""Whether a run may continue from a checkpoint."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..diffusion.errors import InputError, abridge
from .checkpoint import KEY

_FIXED = ("model", "schedule", "transition", "transitions", "optimizer.muon")
_NOTED = ("loss", "optimizer", "batch", "seed")


def check_resume(
    path: Path, checkpoint: Mapping[str, Any], run: Mapping[str, Any], trainer: Mapping[str, Any]
) -> str:
    """Refuse other data or another model. Returns a line that says what else has changed."""
    old = checkpoint[KEY]
    differing = list(_differences(old["config"], run["config"]))
    refused = [text for key, text in differing if _under(key, _FIXED)]
    if old["fingerprint"] != run["fingerprint"]:
        keys = [text for key, text in differing if _under(key, ("data",))]
        refused.insert(0, f"the training data ({abridge(keys, 4) or 'its contents'})")
    if refused:
        raise InputError(
            f"{path} cannot be continued, because these differ: {abridge(refused, 8)}. "
            "Repeat the first command, with ckpt= added."
        )
    for key, reached in (("max_steps", "global_step"), ("max_epochs", "epoch")):
        if 0 < trainer[key] < checkpoint[reached]:
            raise InputError(
                f"trainer.{key} is {trainer[key]}, but {path} has reached {checkpoint[reached]}."
            )
    noted = [text for key, text in differing if _under(key, _NOTED)]
    changes = f" Changed: {', '.join(noted)}." if noted else ""
    return f"Continuing from step {checkpoint['global_step']:,} of {path}.{changes}"


def _differences(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """A key that only one side has comes from another version, unless it is a field's."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        names = {**old, **new} if key == "transitions" else [name for name in old if name in new]
        for name in ["_target_"] if old.get("_target_") != new.get("_target_") else names:
            yield from _differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key, f"{key} was {str(old)[:80]} and is {str(new)[:80]}"


def _under(key: str, prefixes: tuple[str, ...]) -> bool:
    return any(f"{key}.".startswith(f"{prefix}.") for prefix in prefixes)
