"""The run launcher for many machines. It needs the extra `cluster`."""

from dagster_celery.launcher import CeleryRunLauncher

from afb_dag.resources.dagster_internals import announce_cancellation


class CancellingLauncher(CeleryRunLauncher):
    """Celery's own launcher stops a task without telling Dagster, which then takes Terminate for a crash."""

    def terminate(self, run_id: str) -> bool:
        announce_cancellation(self, run_id)
        return bool(super().terminate(run_id))
