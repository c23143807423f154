"""Subcommands. Each has a docstring for its help, `add_arguments(parser)` and `run(args)`.

All are imported for every command, so each leaves its heavy imports to `run`.
"""
