"""A stand-in for lm_eval. Its score is the share of its requests that were answered."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from ..serving import request


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ("model", "tasks", "model_args", "output_path"):
        parser.add_argument(f"--{name}", required=True)
    for name in ("log_samples", "trust_remote_code", "apply_chat_template"):
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("--include_path")
    options = parser.parse_args(arguments)
    url = dict(item.split("=", 1) for item in options.model_args.split(","))["base_url"]
    score = sum(request(url, b"{}") == 200 for _ in range(4)) / 4
    (directory := Path(options.output_path, "model")).mkdir(parents=True)
    (directory / "results_1.json").write_text(json.dumps({"results": {options.tasks: {"exact_match,none": score}}}))
    return 0
