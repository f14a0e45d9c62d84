"""Sequences as one field, `tokens`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ..diffusion.errors import InputError, abridge
from ..diffusion.state import State
from .examples import Example
from .space import Space

_MASKED = "░"


@dataclass(frozen=True)
class SequenceSpace(Space):
    """`form` is how the user holds a sequence: as text of `characters` or `words`, or as a `list`.

    A decoded sequence is a string of characters, and otherwise a tuple of tokens.
    """

    kind: ClassVar[str] = "sequences"

    tokens: list[Any]
    form: str = "characters"

    @property
    def classes(self) -> dict[str, list[Any]]:
        return {"tokens": self.tokens}

    def widths(self, size: Any) -> dict[str, Any]:
        return {"tokens": size}

    def encode_one(self, item: Any) -> Example:
        tokens = tokenise(item, self.form)
        return Example(len(tokens), {"tokens": dict(enumerate(map(self.number, tokens)))})

    def number(self, token: Any) -> int:
        try:
            return self._numbers[token]
        except (KeyError, TypeError):
            known = abridge(list(map(repr, self.tokens)))
            raise InputError(
                f"The model never saw the token {token!r}. It knows {known}."
            ) from None

    def decode(self, state: State) -> list[Any]:
        values, mask = state["tokens"]
        names, join = [*self.tokens, _MASKED], "".join if self.form == "characters" else tuple
        rows = zip(values.tolist(), mask.sum(1).tolist(), strict=True)
        return [join(names[k] for k in row[:size]) for row, size in rows]

    def present(self, decoded: Any) -> Any:
        if self.form == "list":
            return list(decoded)
        return " ".join(decoded) if self.form == "words" else decoded

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {token: k for k, token in enumerate(self.tokens)}


def tokenise(item: Any, form: str) -> Sequence[Any]:
    if isinstance(item, str):
        return item if form == "characters" else item.split()
    if hasattr(item, "tolist"):
        item = item.tolist()
    if not isinstance(item, list | tuple):
        raise InputError(f"A sequence must be text or a list of tokens, not {item!r}.")
    return [token.item() if hasattr(token, "item") else token for token in item]
