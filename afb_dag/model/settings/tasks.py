"""Settings for runtimes, grippers, grasps and tasks."""

from afb_dag.model.settings.base import Settings


class Runtime(Settings):
    pass


class Gripper(Settings):
    pass


class GraspSettings(Settings):
    pass


class Task(Settings):
    pass


class Observation(Settings):
    pass


class Tuning(Settings):
    pass


class ScenarioLimits(Settings):
    pass
