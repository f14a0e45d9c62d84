"""What the fields of a state mean."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from ..diffusion.state import LABEL, Field, State
from .examples import Example, Examples


class Space(ABC):
    """Turns the user's items into a `State` and back. Subclasses are dataclasses of plain data."""

    kind: ClassVar[str]

    @property
    @abstractmethod
    def classes(self) -> dict[str, list[Any]]:
        """The names of each field's classes."""

    @abstractmethod
    def widths(self, size: Any) -> dict[str, Any]:
        """How many variables each field has, for one size or an array of them."""

    @abstractmethod
    def encode_one(self, item: Any) -> Example: ...

    @abstractmethod
    def decode(self, state: State) -> list[Any]:
        """Each example exactly as drawn."""

    def scored(self, decoded: Any) -> Any:
        """A decoded example as an evaluation takes it."""
        return decoded

    def present(self, decoded: Any) -> Any:
        """A decoded example as the kind of object that the user trained on."""
        return self.scored(decoded)

    def require_size(self, size: int) -> None:  # noqa: B027
        """Refuse a size that no example can have."""

    def encode(self, items: Iterable[Any]) -> Examples:
        return Examples.collect(map(self.encode_one, items), self.classes)

    def variables(self, size: Any) -> Any:
        return sum(self.widths(size).values())

    def blank(self, sizes: Sequence[int] | np.ndarray, labels: np.ndarray | None = None) -> State:
        """A state of class 0 throughout, with the masks of these sizes and these label codes."""
        fields = {}
        for name, widths in self.widths(np.asarray(sizes)).items():
            mask = torch.from_numpy(np.arange(widths.max()) < widths[:, None])
            fields[name] = Field(torch.zeros_like(mask, dtype=torch.long), mask)
        if labels is not None:
            codes = torch.from_numpy(labels).float()[:, None]
            fields[LABEL] = Field(codes.nan_to_num(), ~codes.isnan())
        return State(**fields)

    def collate(self, examples: Examples) -> State:
        """Pad examples to the largest among them."""
        blank = self.blank(examples.sizes, examples.labels)
        return blank.with_values(
            {
                name: torch.from_numpy(examples.dense(name, blank[name].mask.shape[1])).long()
                for name in examples.fields
            }
        )
