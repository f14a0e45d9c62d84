"""Molecules as graphs of heavy atoms and kekulised bonds."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import networkx as nx
from rdkit import Chem, rdBase

from ..diffusion.errors import InputError
from .graph_space import GraphSpace

_BONDS = {
    1: Chem.BondType.SINGLE,
    2: Chem.BondType.DOUBLE,
    3: Chem.BondType.TRIPLE,
    4: Chem.BondType.QUADRUPLE,
}
_ORDERS = {kind: order for order, kind in _BONDS.items()} | {Chem.BondType.DATIVE: 1}
# RDKit's clean-up step would repair some five-valent nitrogens by adding charges.
_AS_DRAWN = Chem.SANITIZE_ALL ^ Chem.SANITIZE_CLEANUP

_MAX_VALENCE = 12

Atoms = list[str]
Bonds = list[tuple[int, int, int]]


@dataclass(frozen=True)
class MoleculeSpace(GraphSpace):
    """A node's `atom` is its element, charge and one dot for each radical electron, such as `N+`,
    `Ca+2` or `O.`. An edge's `bond` is its order. Hydrogens are implied."""

    kind: ClassVar[str] = "molecules"

    def as_graph(self, item: Any) -> nx.Graph:
        if isinstance(item, nx.Graph):
            return super().as_graph(item)
        mol = parse_smiles(item) if isinstance(item, str) else None
        parts = None if mol is None else take_apart(simplify(mol))
        if parts is None:
            raise InputError(f"RDKit cannot read {item!r} as a molecule.")
        graph = nx.Graph()
        graph.add_nodes_from(enumerate({"atom": atom} for atom in parts[0]))
        graph.add_weighted_edges_from(parts[1], weight="bond")
        return graph

    def valences(self) -> list[int]:
        """For each atom class, how many single bonds RDKit accepts on it."""

        def accepts(atom: str, bonds: int) -> bool:
            star = [(0, index + 1, 1) for index in range(bonds)]
            return to_smiles([atom, *["C"] * bonds], star) is not None

        return [
            next((n for n in range(_MAX_VALENCE) if not accepts(atom, n + 1)), _MAX_VALENCE)
            for atom in self.node_classes
        ]

    def scored(self, decoded: nx.Graph) -> str | None:
        """Canonical SMILES, or `None` if RDKit does not accept the graph as drawn."""
        return to_smiles([a for _, a in decoded.nodes(data="atom")], decoded.edges(data="bond"))


def parse_smiles(text: str) -> Any:
    """An RDKit molecule or `None`. RDKit alone would read `C is for carbon` as methane."""
    text = text.strip().partition(" |")[0]
    if not re.fullmatch(r"[!-~]+", text):
        return None
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(text)


def simplify(mol: Any) -> Any:
    """The molecule without stereochemistry, isotopes, atom maps and explicit hydrogens."""
    mol = Chem.Mol(mol)
    Chem.RemoveStereochemistry(mol)
    for atom in mol.GetAtoms():
        atom.SetIsotope(0)
        atom.SetAtomMapNum(0)
    with rdBase.BlockLogs():
        return Chem.RemoveHs(mol)


def take_apart(mol: Any) -> tuple[Atoms, Bonds] | None:
    """Atom classes and `(atom, atom, order)`, or `None` if a bond has no order. Kekulises `mol`."""
    Chem.Kekulize(mol, clearAromaticFlags=True)
    atoms = [
        _atom_name(atom.GetSymbol(), atom.GetFormalCharge(), atom.GetNumRadicalElectrons())
        for atom in map(mol.GetAtomWithIdx, range(mol.GetNumAtoms()))
    ]
    bonds = [
        (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), _ORDERS.get(bond.GetBondType(), 0))
        for bond in map(mol.GetBondWithIdx, range(mol.GetNumBonds()))
    ]
    return (atoms, bonds) if all(order for _, _, order in bonds) else None


def to_smiles(atoms: Atoms, bonds: Bonds) -> str | None:
    mol = Chem.RWMol()
    for name in atoms:
        mol.AddAtom(_atom(name))
    for u, v, order in bonds:
        mol.AddBond(u, v, _BONDS[order])
    with rdBase.BlockLogs():
        if Chem.SanitizeMol(mol, _AS_DRAWN, catchErrors=True):
            return None
    reread = parse_smiles(Chem.MolToSmiles(mol))
    return None if reread is None else Chem.MolToSmiles(reread)


@cache
def _atom_name(element: str, charge: int, radicals: int) -> str:
    return element + {0: "", 1: "+", -1: "-"}.get(charge, f"{charge:+d}") + "." * radicals


@cache
def _atom(name: str) -> Any:
    element, sign, size = re.findall(r"([A-Za-z*]+)([+-]?)(\d*)", name)[0]
    atom = Chem.Atom(element)
    atom.SetFormalCharge(int(sign + (size or "1")) if sign else 0)
    atom.SetNumRadicalElectrons(name.count("."))
    return atom
