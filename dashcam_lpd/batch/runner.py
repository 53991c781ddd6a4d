"""The one runner of many files. Results are taken in order, whether they are new or an interrupted run's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Generic

from ..base.errors import FileFailed, UserError
from ..base.threads import started_ahead
from ..files.paths import has_gone, is_there
from ..files.writing import remove_drafts
from .executor import Executor, WorkerCrashed
from .outcome import Outcome
from .progress import showing_progress
from .resume import ResumeStore
from .tasks import Result, Task
from .workers import count_progress

_AHEAD = 4  # jobs for each worker; it bounds the results that wait their turn


class Runner(Generic[Result]):
    """A bad file is noted and the rest go on. A file that has gone since the start stops the run: its card is out."""

    def __init__(
        self, tasks: Sequence[Task[Result]], executor: Executor, store: ResumeStore[Result], verb: str
    ) -> None:
        self._tasks, self._executor, self._store, self._verb = tasks, executor, store, verb
        self._present = {task.path for task in tasks if is_there(task.path)}
        self._unfinished: set[Path] = set()
        """The outputs of the jobs that were sent off and have given no result."""
        self._early: dict[Path, Callable[[], Result]] = {}
        self._outcome = Outcome()

    def run(self, first: Mapping[Path, Callable[[Result], None]] | None = None) -> Outcome:
        """Side by side, in workers. A lone file has no others to be kept from, and is done here.

        The `first` files are done before the rest, and shown to their functions. They are still taken in their turn.
        """
        if len(self._tasks) == 1 and not self._executor.is_remote:
            return self.run_here()
        with self._running() as slots:
            self._preview(first or {})
            for task, finish in started_ahead(((task, self._start(task)) for task in self._tasks), _AHEAD * slots):
                with self._noting_failure(task):
                    finish()
        return self._outcome

    def run_here(self) -> Outcome:
        """In turn and in this process, for tasks that depend on the ones before."""
        with self._running():
            entry = None
            for task in self._tasks:
                entry = self._store.entry(task, after=entry)
                with self._noting_failure(task):
                    if stored := self._store.load(entry, task):
                        self._resume(task, stored)
                    else:
                        self._do_here(task, entry)
        return self._outcome

    @contextmanager
    def _running(self) -> Iterator[int]:
        total, counts, outcome = len(self._tasks), count_progress(), self._outcome
        try:
            with (
                self._executor.running(total, counts) as slots,
                showing_progress(self._verb, total, outcome, counts),
            ):
                yield slots
        finally:
            remove_drafts(self._unfinished)
        if outcome.errors and not outcome.files:  # with nothing to show, an older output is better left as it is
            raise UserError("\n".join(outcome.errors))

    def _preview(self, first: Mapping[Path, Callable[[Result], None]]) -> None:
        tasks = {task.path: task for task in self._tasks}
        stored = {path: self._store.load(self._store.entry(tasks[path]), tasks[path]) for path in first}
        self._early = {path: self._submit(tasks[path]) for path in first if not stored[path]}
        for path, show in first.items():
            with suppress(FileFailed, WorkerCrashed):  # it is noted in its turn
                show(stored[path] or self._early[path]())

    def _start(self, task: Task[Result]) -> Callable[[], None]:
        """Gives what finishes the task when its turn comes."""
        entry = self._store.entry(task)
        if stored := self._store.load(entry, task):
            return partial(self._resume, task, stored)
        wait = self._early.pop(task.path) if task.path in self._early else self._submit(task)
        return partial(self._collect, task, entry, wait)

    def _submit(self, task: Task[Result]) -> Callable[[], Result]:
        remove_drafts(task.outputs)
        self._unfinished.update(task.outputs)
        return self._executor.submit(task.job)

    def _resume(self, task: Task[Result], result: Result) -> None:
        task.take(result)
        self._outcome.add(task.path, result.frames, result.notes, resumed=True)

    def _collect(self, task: Task[Result], entry: Path | None, wait: Callable[[], Result]) -> None:
        result = wait()
        self._unfinished.difference_update(task.outputs)
        self._store.save(entry, task, result)
        task.take(result)
        self._outcome.add(task.path, result.frames, result.notes)

    def _do_here(self, task: Task[Result], entry: Path | None) -> None:
        if self._store.was_fatal(entry):  # an earlier run died on this file, so a worker goes first
            self._submit(task)()
        remove_drafts(task.outputs)
        with self._store.attempting(entry):
            result = (task.streamed or task.job)()
        if not task.streamed:
            task.take(result)
        self._store.save(entry, task, result)
        self._outcome.add(task.path, result.frames, result.notes)

    @contextmanager
    def _noting_failure(self, task: Task[Result]) -> Iterator[None]:
        try:
            yield
        except (FileFailed, WorkerCrashed, OSError) as error:
            if task.path in self._present and has_gone(task.path):
                raise UserError(
                    f"{task.path} is no longer there; if its card was unplugged, put it back and run the same command"
                ) from None
            if isinstance(error, OSError):  # such as a full disk, which is the whole run's problem
                raise
            crashed = f"{task.path}: the decoder crashed, or the machine ran out of memory"
            # Workers know files by their absolute paths, and users by the ones they typed.
            message = str(error).replace(str(task.path.absolute()), str(task.path), 1)
            self._outcome.errors.append(message if isinstance(error, FileFailed) else crashed)
