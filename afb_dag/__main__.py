"""`python -m afb_dag` is the `afb` command."""

from afb_dag.cli.main import main

main()
