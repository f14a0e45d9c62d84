"""Reading what a run has written, and running one in a process of its own."""

import json
import os
import struct
import subprocess
import sys
import time

import torch


def metrics_in(folder):
    return json.loads((folder / "metrics.json").read_text())


def checkpoint_in(folder):
    return torch.load(folder / "checkpoints" / "last.ckpt", weights_only=True)


def assert_same_run(first, second):
    ours, theirs = checkpoint_in(first), checkpoint_in(second)
    assert ours["global_step"] == theirs["global_step"]
    for name, weight in theirs["state_dict"].items():
        assert torch.equal(ours["state_dict"][name], weight), name


def wandb_records(folder):
    """A `.wandb` file is a header and then LevelDB log blocks of protobuf records."""
    from wandb.proto.wandb_internal_pb2 import Record

    for file in sorted(folder.glob("wandb/offline-*/*.wandb")):
        data, at, pending = file.read_bytes(), 7, b""
        while at + 7 <= len(data):
            if (left := 32768 - at % 32768) < 7:
                at += left
                continue
            _, length, kind = struct.unpack_from("<IHB", data, at)
            pending, at = pending + data[at + 7 : at + 7 + length], at + 7 + length
            if kind in (1, 4):
                yield Record.FromString(pending)
                pending = b""


def wandb_parts(folder, kind):
    """The records of one kind, such as `run` or `exit`."""
    return [getattr(record, kind) for record in wandb_records(folder) if record.HasField(kind)]


def start(*arguments, launcher=(), **environment):
    return subprocess.Popen(
        [sys.executable, *launcher, "-m", "catdiff.train", *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def wait_for(condition, seconds=180, pause=0.01):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)
