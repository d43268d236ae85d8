"""``evoloom export``: a champion as a file that needs no evoloom."""

import argparse

from evoloom.champion.export import export


def main(args: argparse.Namespace) -> int:
    print(f"Wrote {export(args.run, args.to, trust=args.trust)}")
    return 0
