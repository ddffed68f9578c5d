"""Runs a build that the command line or Python has planned, as a Dagster run in this process."""

import sqlite3
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext, suppress

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from afb_dag.assets.items import build_job, run_config
from afb_dag.assets.ledger import Ledger
from afb_dag.assets.names import Names
from afb_dag.engine.build import Build
from afb_dag.engine.catalog import states_version
from afb_dag.engine.disk import write_json
from afb_dag.engine.graph import WHOLE_CATALOG, WHOLE_REPORT
from afb_dag.model.errors import UsageError
from afb_dag.report.site import Site
from afb_dag.resources.dagster_internals import version_tags
from afb_dag.resources.instance import open_instance
from afb_dag.resources.liveness import fail_dead_runs


class _StartedBuild:
    """Stands in for the library resource, since the workers began while Dagster was still being imported."""

    def __init__(self, build: Build) -> None:
        self._build = build

    def build(self, names: Collection[str], assets: Collection[str], rehash: bool) -> AbstractContextManager[Build]:
        return nullcontext(self._build)


def run_locally(build: Build) -> str | None:
    """Returns what went wrong in Dagster itself, if anything did. The packages do not depend on it."""
    try:
        return _run(build)
    except UsageError as error:
        return error.finding.message.removesuffix(".")
    except (OSError, sqlite3.Error, SQLAlchemyError) as error:
        return str(getattr(error, "orig", error))


def _run(build: Build) -> str | None:
    plan = build.plan
    with open_instance(plan.layout) as instance:
        names = Names()
        ledger = Ledger(instance, names)
        fail_dead_runs(instance, names.built, names.job)
        unknown = set(ledger.unreported(plan.states)).intersection(build.names)
        if build.has_work or unknown:
            quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
            config = run_config(names, sorted(build.due | unknown), build.assets) | quiet
            result = build_job(names).execute_in_process(
                config,
                instance,
                raise_on_error=False,
                tags={"afb/started_by": "afb build"},
                resources={names.library: _StartedBuild(build)},
            )
            if problem := _own_failure(result):
                return problem
        if len(build.names) == len(plan.items) or not ledger.unreported(plan.states):
            write_json(plan.layout.dagster_marker, states_version(plan.states))
    return None


def record_report(site: Site) -> None:
    """Tells Dagster of a report that `afb report` wrote. The next build says so if the instance is damaged."""
    names = Names()
    with suppress(UsageError, OSError, sqlite3.Error, SQLAlchemyError), open_instance(site.layout) as instance:
        tags = version_tags(instance, site.version, "", {names.key(WHOLE_CATALOG): site.catalog_version})
        instance.report_runless_asset_event(dg.AssetMaterialization(WHOLE_REPORT, metadata=site.metadata, tags=tags))


def _own_failure(result: dg.ExecuteInProcessResult) -> str | None:
    """Why the run failed, unless that was only because an item did. Dagster makes a failure of Ctrl-C too."""
    for event in result.all_events:
        error = getattr(event.event_specific_data, "error", None)
        if error and not getattr(event.event_specific_data, "user_failure_data", None):
            cause = error.cause or error
            if {error.cls_name, cause.cls_name} & {"DagsterExecutionInterruptedError", "KeyboardInterrupt"}:
                raise KeyboardInterrupt
            if event.is_step_failure:
                return str(cause.message).strip()
    return None
