"""The options and the reports that the comparisons share."""

import argparse
import json

import squall as sq

FORMAT_VERSION = 1


def make_parser(description: str | None, *, has_device: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if has_device:
        parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu" if sq.gpu_count() else "cpu")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    return parser


def print_json(**parts: object) -> None:
    print(json.dumps({"format_version": FORMAT_VERSION, **parts}, indent=2))
