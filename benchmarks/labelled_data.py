"""Labelled forms of the public data: `python benchmarks/labelled_data.py DATA OUT`.

Writes OUT/kinds (Planar and Tree together, labelled `kind`) and OUT/qm9_logp.csv.
"""

import csv
import json
import sys
from pathlib import Path

import networkx as nx
from rdkit import Chem
from rdkit.Chem import Crippen


def write_kinds(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for split in ("train", "val", "test"):
        with (out / f"{split}.jsonl").open("w") as file:
            for kind in ("planar", "tree"):
                for graph in nx.read_graph6(data / kind / f"{split}.g6"):
                    graph.graph["kind"] = kind
                    print(json.dumps(nx.node_link_data(graph, edges="edges")), file=file)


def write_logp(source: Path, out: Path) -> None:
    with source.open() as rows, out.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["smiles", "logp"])
        for row in csv.DictReader(rows):
            logp = Crippen.MolLogP(Chem.MolFromSmiles(row["smiles"]))
            writer.writerow([row["smiles"], round(logp, 4)])


if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:])
    write_kinds(data, out / "kinds")
    write_logp(data / "molecules" / "qm9.csv", out / "qm9_logp.csv")
