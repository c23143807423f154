"""`python -m eda` is the `depnet` command."""

from eda.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
