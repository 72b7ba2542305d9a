"""Groups of tasks. Waiting and cancelling are in C; threads, results and exceptions are here."""

import contextvars
import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

from . import _core
from ._errors import Cancelled, QueueClosed
from ._flat import require_function

__all__ = ["TaskGroup"]

# What a thread may raise only because another has stopped.
_CONSEQUENCES = (Cancelled, QueueClosed)
_UNFINISHED = object()


class Task:
    """A function that runs on a thread of its own. `TaskGroup.spawn` makes one."""

    __slots__ = ("_error", "_handle", "_value")

    def __init__(self) -> None:
        self._handle = _core.task()
        self._value: Any = _UNFINISHED
        self._error: BaseException | None = None

    def result(self, timeout: float | None = None) -> Any:
        """Wait for the task, and return what it returned or raise what it raised."""
        _core.await_task(self._handle, timeout)
        if self._error is not None:
            raise self._error
        if self._value is _UNFINISHED:
            raise Cancelled("the task belongs to the process that this one was forked from")
        return self._value

    def done(self) -> bool:
        """Whether the task has ended, in any way."""
        return _core.task_is_done(self._handle)

    def cancel(self) -> None:
        """Make its work and its waits in Lanewise raise `Cancelled`. The other tasks go on."""
        _core.cancel_task(self._handle)


class TaskGroup:
    """Tasks that stop together. The `with` block ends when they all have.

    The first exception, of a task or of the block, cancels the group and is raised from the `with`.
    """

    __module__ = "lanewise"
    __slots__ = ("_errors", "_handle", "_threads")

    def __init__(self) -> None:
        self._handle: object = None
        self._errors: list[BaseException] = []
        self._threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()

    def spawn(self, f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Task:
        """Start `f(*args, **kwargs)` on a new thread, in a copy of the caller's context."""
        require_function("spawn", f)
        group, task = self._entered("spawn"), Task()
        call = functools.partial(contextvars.copy_context().run, f, *args, **kwargs)
        run = functools.partial(self._run, task, call)
        thread = threading.Thread(target=_core.run_task, args=(task._handle, run), daemon=True)
        try:
            _core.join_group(group, task._handle)
            thread.start()
        except BaseException:
            _core.withdraw_task(task._handle)
            raise
        self._threads.add(thread)
        return task

    def cancel(self) -> None:
        """Cancel every task, and close the queues that they and the block wait on."""
        _core.cancel_group(self._entered("cancel"))

    def _entered(self, operation: str) -> object:
        if self._handle is None:
            raise ValueError(f"{operation}: the group is not open; use `with TaskGroup() as group`")
        return self._handle

    def _run(self, task: Task, call: Callable[[], Any]) -> bool:
        """Returns whether the group may go on."""
        try:
            task._value = call()
        except BaseException as error:
            task._error = error
            if not (isinstance(error, _CONSEQUENCES) and _core.is_cancelled()):
                self._errors.append(error)
                return False
        return True

    def __enter__(self) -> Self:
        if self._handle is not None:
            raise ValueError("a TaskGroup can be entered only once; make a new one")
        self._handle = _core.task_group()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        try:
            if error is not None:
                if not (isinstance(error, _CONSEQUENCES) and _core.group_is_stopped(self._handle)):
                    self._errors.append(error)
                self.cancel()
            _core.end_group(self._handle)
        except BaseException:  # Ctrl-C. A second one leaves the tasks behind.
            self.cancel()
            _core.end_group(self._handle)
            raise
        for thread in list(self._threads):
            thread.join()
        if error is not None and not isinstance(error, Exception):
            return False  # the program is on its way out, whatever else has happened
        first = self._take_first_error()
        if first is None:
            if _core.is_cancelled():
                raise Cancelled("the task that made this group was cancelled")
            return True
        if first is error:
            return False
        context = first.__context__
        try:
            raise first
        finally:
            first.__context__ = context  # and not what it caused in the block

    def _take_first_error(self) -> BaseException | None:
        """A task that closes a queue as it fails may be overtaken by another that finds it so."""
        errors, self._errors = self._errors, []
        return min(errors, key=lambda error: isinstance(error, _CONSEQUENCES), default=None)
