"""The tasks, by name. Their data is made up from fixed seeds, so every run of a task meets the same data."""

from importlib import import_module

from benchmarks.trial.task import Task

_SHELL = "failing_tests", "lint", "revert", "stock_import"
_FUNCTION_CALLING = "labels", "invoices", "privacy", "handover", "memory", "broken_build", "expenses"

TASKS: dict[str, Task] = {name: import_module(f"{__name__}.{name}").TASK for name in _SHELL + _FUNCTION_CALLING}
