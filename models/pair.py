"""A permutation-equivariant denoiser that keeps a vector for each pair of nodes and each node."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..datamodules.graph_space import GraphSpace
from ..datamodules.info import DataInfo
from ..diffusion.errors import InputError, require_flag, require_int, require_number
from ..diffusion.state import State, Time
from .graph_features import NODE_FEATURES, PAIR_FEATURES, structural_features
from .heads import frequency_head
from .label_embedding import LabelEmbedding
from .pair_layout import PairLayout, pair_layout


class PairDenoiser(nn.Module):
    """Blocks of triangle updates (after Jumper et al. 2021) and pair and node MLPs.

    Args:
        hidden: The width inside a pair's MLP.
        triangles: The channels of the triangle update, or 0 for none.
        features: Whether structural features of the noisy graph are an input.
        leak: The smaller it is, the further the resistance feature reaches.
    """

    residual = True
    reads_labels = True

    def __init__(
        self,
        info: DataInfo,
        blocks: int = 8,
        pair_width: int = 32,
        node_width: int = 64,
        hidden: int = 64,
        triangles: int = 16,
        features: bool = True,
        leak: float = 0.01,
    ) -> None:
        super().__init__()
        if not isinstance(info.space, GraphSpace):
            raise InputError("model=pair is for graphs.")
        sizes = {
            "blocks": blocks,
            "pair_width": pair_width,
            "node_width": node_width,
            "hidden": hidden,
        }
        for key, value in sizes.items():
            require_int(f"model.{key}", value, 1)
        require_int("model.triangles", triangles, 0)
        require_flag("model.features", features)
        require_number("model.leak", leak, "[0.001, 1]")
        self.directed, self.features, self.leak = info.space.directed, features, leak
        self.edge_classes, self.node_classes = len(info.counts["edges"]), len(info.counts["nodes"])
        roles = 2 if self.directed else 1
        self.pair_in = nn.Linear(roles * self.edge_classes + features * PAIR_FEATURES, pair_width)
        node_inputs = self.node_classes + 1 + roles * self.edge_classes + features * NODE_FEATURES
        self.node_in = nn.Linear(node_inputs, node_width)
        self.clock = nn.Sequential(
            nn.Linear(3, node_width), nn.SiLU(), nn.Linear(node_width, pair_width + node_width)
        )
        self.blocks = nn.ModuleList(
            _Block(
                pair_width,
                node_width,
                hidden,
                triangles,
                roles,
                index < blocks - 1 or self.node_classes > 1,
            )
            for index in range(blocks)
        )
        self.edge_out = frequency_head(pair_width, info.counts["edges"])
        self.node_out = (
            frequency_head(node_width, info.counts["nodes"]) if self.node_classes > 1 else None
        )
        self.label = LabelEmbedding(info.labels, node_width)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.blocks.parameters() if weight.ndim == 2]

    def forward(self, state: State, time: Time) -> dict[str, Tensor]:
        (atoms, real), edges = state["nodes"], state["edges"].values
        batch, given = atoms.shape
        if given == 1:  # give the layout a pair to work on
            atoms, real = F.pad(atoms, (0, 1)), F.pad(real, (0, 1))
            edges = edges.new_zeros(batch, 1 + self.directed)
        else:
            edges = edges * state["edges"].mask
        layout = pair_layout(batch, real.shape[1], self.directed, real.device)
        pairs, nodes = self._embed(edges, atoms, real, time, self.label(state), layout)
        # 0 on padding, and elsewhere what keeps a sum over n paths of order 1.
        scale = (4 / real.sum(1, keepdim=True)).to(pairs.dtype) ** 0.25
        weights = (scale * (real[:, layout.source] & real[:, layout.target])).flatten()
        padding = ~real.reshape(-1, 1)
        for block in self.blocks:
            pairs, nodes = block(pairs, nodes, weights, padding, layout)

        by_class = _by_channel(self.edge_out, _norm(pairs)).view(self.edge_classes, batch, -1)
        logits = {"edges": by_class.permute(1, 2, 0)[:, : state["edges"].values.shape[1]]}
        if self.node_out is not None:
            logits["nodes"] = self.node_out(_norm(nodes)).unflatten(0, (batch, -1))[:, :given]
        return logits

    def _embed(
        self,
        edges: Tensor,
        atoms: Tensor,
        real: Tensor,
        time: Time,
        label: Tensor,
        layout: PairLayout,
    ) -> tuple[Tensor, Tensor]:
        dtype, sizes = self.pair_in.weight.dtype, real.sum(1)
        # Every edge class but "no edge", and then the mask of absorbing noise.
        classes = torch.arange(1, self.edge_classes + 1, device=edges.device)
        kinds = (edges == classes[:, None, None]).to(dtype)
        pair_inputs = [2 * kinds]
        if self.directed:
            pair_inputs.append(2 * kinds.unflatten(2, (-1, 2)).flip(3).flatten(2))
        degrees = layout.collect(kinds.flatten(1).T.contiguous()).T.unflatten(1, real.shape)
        node_inputs = [
            2 * F.one_hot(atoms, self.node_classes + 1).permute(2, 0, 1).to(dtype),
            # Linear while small, so that a valence is a linear function of them.
            degrees.clamp(max=8) / 2 + (degrees.clamp(min=8) / 8).log(),
        ]
        if self.features:
            with torch.autocast("cuda" if edges.is_cuda else "cpu", enabled=False):
                present = kinds[:-1].sum(0)
                of_pairs, of_nodes = structural_features(present, sizes, layout, self.leak)
            pair_inputs.append(of_pairs)
            node_inputs.append(of_nodes)
        clock = [1 - 2 * time.noise, (time.noise + 0.001).log() / 3, sizes.log() / 2 - 2]
        widths = [self.pair_in.out_features, self.node_in.out_features]
        condition = self.clock[0](torch.stack(clock, dim=1).to(dtype)) + label
        shifts = self.clock[1:](condition).split(widths, dim=1)
        pairs, nodes = (
            (layer(torch.cat(inputs).flatten(1).T).unflatten(0, (len(real), -1)) + shift[:, None])
            for layer, inputs, shift in zip(
                (self.pair_in, self.node_in), (pair_inputs, node_inputs), shifts, strict=True
            )
        )
        return pairs.flatten(0, 1), nodes.flatten(0, 1)


class _Block(nn.Module):
    """Updates pairs `(B·P, H)` and nodes `(B·N, W)`, with no pass over the pairs to spare."""

    def __init__(
        self, width: int, node_width: int, hidden: int, triangles: int, roles: int, to_nodes: bool
    ) -> None:
        super().__init__()
        self.from_nodes = nn.Linear(node_width, roles * hidden)
        self.from_pair = nn.Linear(roles * width, hidden, bias=False)
        self.out = nn.Linear(hidden, width, bias=False)
        nn.init.zeros_(self.out.weight)
        self.sides = nn.Linear(width, 2 * triangles) if triangles else None
        if self.sides is not None:
            nn.init.constant_(self.sides.bias[triangles:], -1)
            self.from_triangles = nn.Linear(triangles, hidden, bias=False)
        self.node_mlp = None
        if to_nodes:
            last = nn.Linear(2 * node_width, node_width)
            nn.init.zeros_(last.weight)
            first = nn.Linear(node_width + roles * hidden, 2 * node_width)
            self.node_mlp = nn.Sequential(first, nn.SiLU(), last)

    def forward(
        self, pairs: Tensor, nodes: Tensor, weights: Tensor, padding: Tensor, layout: PairLayout
    ) -> tuple[Tensor, Tensor]:
        x, own = _norm(pairs), _norm(nodes)
        # The ReLU turns −inf into 0, which silences every pair with a padded end at no cost.
        hidden = layout.spread(self.from_nodes(own).masked_fill(padding, -math.inf))
        both = x
        if layout.directed:
            both = torch.cat([x, x.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)], dim=1)
        hidden = _add_product(hidden, both, self.from_pair)
        if self.sides is not None:
            paths = layout.triangles(F.glu(_by_channel(self.sides, x), dim=0) * weights)
            hidden = _add_product(hidden, paths.T, self.from_triangles)
        hidden = hidden.relu_()
        if self.node_mlp is not None:
            nodes = nodes + self.node_mlp(torch.cat([own, _norm(layout.collect(hidden))], dim=1))
        return torch.addmm(pairs, hidden, self.out.weight.T), nodes


def _norm(rows: Tensor) -> Tensor:
    return F.layer_norm(rows, rows.shape[-1:])


def _add_product(total: Tensor, rows: Tensor, layer: nn.Linear) -> Tensor:
    """`total += layer(rows)`. Autocast passes over operations in place, so this casts by itself."""
    return total.addmm_(rows.to(total.dtype), layer.weight.T.to(total.dtype))


def _by_channel(layer: nn.Linear, rows: Tensor) -> Tensor:
    """`layer(rows).T`, computed straight into that order."""
    return torch.addmm(layer.bias[:, None], layer.weight, rows.T)
