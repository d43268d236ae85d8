"""``evoloom new``: a plugin package to start from."""

import argparse
from pathlib import Path

from evoloom.scaffold.package import write_package


def main(args: argparse.Namespace) -> int:
    source, name = write_package(args.role, args.name, Path()), args.name
    print(f"Wrote a working {args.role} in {source}. Next:")
    print(f"  pip install -e ./{name}\n  evoloom check {name}\n  evoloom run experiment={name}")
    return 0
