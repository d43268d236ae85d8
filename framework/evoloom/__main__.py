"""``python -m evoloom`` is the ``evoloom`` command."""

from evoloom.cli.main import main

if __name__ == "__main__":
    main()
