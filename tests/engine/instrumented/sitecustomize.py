"""Loaded by the workers of a test. It logs each call of a stage or of a memoised function, apart from the engine."""

import functools
import importlib
import os

_import_module = importlib.import_module


def _logged(function, label):
    @functools.wraps(function)
    def call(*arguments, **keywords):
        with open(os.environ["EXECUTION_LOG"], "a") as log:
            print(label, file=log)
        if os.environ.get("FAILING_STAGE") == label:
            raise RuntimeError("a planted fault")
        if memo := keywords.get("memo"):
            keywords["memo"] = lambda work, *rest, **more: memo(_logged(work, f"{label}:work"), *rest, **more)
        return function(*arguments, **keywords)

    return call


def _import_and_wrap(name, package=None):
    module = _import_module(name, package)
    parent, _, stage = name.rpartition(".")
    if parent == "afb_dag.stages" and hasattr(module, stage) and not hasattr(getattr(module, stage), "__wrapped__"):
        setattr(module, stage, _logged(getattr(module, stage), stage))
    return module


importlib.import_module = _import_and_wrap
