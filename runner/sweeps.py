"""A sweep's summary: a row for each setting, with the mean and spread over its seeds."""

import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..datamodules.files import write_text
from ..datamodules.tables import format_rows
from ..evaluation import plots, report
from .jobs import RECORD


def summarise(folder: Path) -> str | None:
    """Write `summary.csv` and `summary.html`. Returns a complaint if any job has not finished."""
    paths = sorted(folder.rglob(RECORD), key=lambda path: (len(str(path)), path))
    jobs = [json.loads(path.read_text()) | {"folder": path.parent} for path in paths]
    if not jobs:
        return None
    settings = [dict(each.partition("=")[::2] for each in job["overrides"]) for job in jobs]
    keys = [
        key
        for key in dict.fromkeys(key for setting in settings for key in setting)
        if key not in ("seed", "launcher") and len({each.get(key) for each in settings}) > 1
    ]
    groups = defaultdict(list)
    for job, setting in zip(jobs, settings, strict=True):
        groups[tuple(setting.get(key, "") for key in keys)].append(job)
    rows = [_row(values, group, folder) for values, group in groups.items()]
    names = list(dict.fromkeys(name for row in rows for name in row["metrics"]))
    keys = [key.lstrip("+") for key in keys]

    figures = [f"{name}_{part}" for name in names for part in ("mean", "std")]
    table: list[list[Any]] = [
        [*keys, "jobs", "failed", *figures, "constraints", "folders", "errors"]
    ]
    for row in rows:
        cells = [cell for name in names for cell in row["metrics"].get(name, (None, None))]
        notes = [row["constraints"], row["folders"], " | ".join(row["errors"])]
        table.append([*row["setting"], row["jobs"], len(row["errors"]), *cells, *notes])
    write_text(folder / "summary.csv", format_rows(table, ","))

    picture = None
    if names:
        labels = [" ".join(row["setting"]) or "all" for row in rows]
        spreads = {name: [row["metrics"].get(name) for row in rows] for name in names}
        picture = plots.spreads(labels, spreads, folder / "summary.png")
    write_text(
        folder / "summary.html", report.sweep_as_html(folder.name, keys, names, rows, picture)
    )
    print(f"The sweep's summary is {folder / 'summary.html'}, and summary.csv beside it.")
    failed = sum(len(row["errors"]) for row in rows)
    return f"{failed} of {len(jobs)} jobs did not finish." if failed else None


def _row(setting: tuple[str, ...], jobs: list[dict[str, Any]], sweep: Path) -> dict[str, Any]:
    values, errors, constraints = defaultdict(list), [], []
    for job in jobs:
        file = job["folder"] / "metrics.json"
        if job["status"] != "finished":
            errors.append(f"{job['folder'].name}: {job.get('error', 'stopped before its end')}")
        elif file.exists():
            metrics = json.loads(file.read_text())
            constraints = metrics.get("constraints", {}).get("names", [])
            for name, value in report.headline(metrics).items():
                values[name].append(value)
    return {
        "setting": setting,
        "jobs": len(jobs),
        "errors": errors,
        "constraints": " ".join(constraints),
        "folders": " ".join(str(job["folder"].relative_to(sweep)) for job in jobs),
        "metrics": {
            name: (statistics.fmean(each), statistics.stdev(each) if len(each) > 1 else None)
            for name, each in values.items()
        },
    }
