"""The command line, run in this process."""

from typer.testing import CliRunner

from afb_dag.cli.main import make_app


def run(*arguments, answers=None):
    """Our own errors are raised, as `afb_dag.cli.main.main` would meet them."""
    return CliRunner().invoke(make_app(), list(map(str, arguments)), input=answers, catch_exceptions=False)
