"""Score anyone's samples against a reference set."""

from typing import Any

import hydra
from omegaconf import DictConfig

from catdiff.runner.jobs import launch, run_command


@hydra.main(config_path="pkg://catdiff.conf", config_name="evaluate", version_base="1.3")
def _job(config: DictConfig) -> Any:
    return run_command("evaluate", config)


def main() -> None:
    launch(_job)


if __name__ == "__main__":
    main()
