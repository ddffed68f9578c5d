"""Runs a build that the command line or Python has planned, as a Dagster run in this process."""

import sqlite3
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from afb_dag.assets.items import JOB_NAME, build_job, item_assets, run_config
from afb_dag.assets.reporter import unreported
from afb_dag.engine.build import Build
from afb_dag.engine.catalog import states_version
from afb_dag.engine.disk import write_json
from afb_dag.io_managers.records import IO_MANAGER_KEY, RecordIOManager
from afb_dag.model.errors import UsageError
from afb_dag.resources.instance import open_instance
from afb_dag.resources.library import RESOURCE_KEY
from afb_dag.resources.liveness import unfinished_runs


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
        unfinished_runs(instance, JOB_NAME)
        unknown = set(unreported(instance, plan.states)).intersection(build.names)
        if build.has_work or unknown:
            assets = item_assets(plan.code)
            records = RecordIOManager(library=plan.library.root, out=str(plan.layout.out))
            resources = {RESOURCE_KEY: _StartedBuild(build), IO_MANAGER_KEY: records}
            job = dg.Definitions([assets], jobs=[build_job(assets)], resources=resources).resolve_job_def(JOB_NAME)
            quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
            config = run_config(sorted(build.due | unknown), build.assets) | quiet
            result = job.execute_in_process(
                config, instance, raise_on_error=False, tags={"afb/started_by": "afb build"}
            )
            if problem := _own_failure(result):
                return problem
        if len(build.names) == len(plan.items) or not unreported(instance, plan.states):
            write_json(plan.layout.dagster_marker, states_version(plan.states))
    return None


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
