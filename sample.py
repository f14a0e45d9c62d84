"""Draw samples from a checkpoint alone."""

from typing import Any

import hydra
from omegaconf import DictConfig

from catdiff.runner.jobs import launch, run_command


@hydra.main(config_path="pkg://catdiff.conf", config_name="sample", version_base="1.3")
def _job(config: DictConfig) -> Any:
    return run_command("sample", config)


def main() -> None:
    launch(_job)


if __name__ == "__main__":
    main()
