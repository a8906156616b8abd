"""An analysis whose slow work runs in the background."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeVar

from upliftcore.analysis.analysis import Task
from upliftcore.analysis.settings import Costs, Fitting, Settings
from upliftcore.data.campaign import Campaign
from upliftcore.data.exports.assembling import Exports
from upliftcore.data.trial import NoTreatment
from upliftcore.errors import InputError, Question
from upliftcore.evaluation.comparison import Comparison
from upliftcore.models.workers import Progress
from upliftcore.reading import Source
from upliftcore.report.units import Units
from upliftcore.ui.session.jobs import Job
from upliftcore.ui.session.shelf import STARTING_SETTINGS, Upload

T = TypeVar("T")
_ABOUT_THE_ARMS = ("treatment", "control", "bands")
_ABOUT_THE_OUTCOME = ("success", "blank_outcome", "lower_is_better", "money", "all_customers")


class Dataset(Upload):
    interactive = True

    def __init__(self, name: str, source: Source | Exports, settings: Settings = STARTING_SETTINGS) -> None:
        super().__init__(name, source, settings)
        self.jobs: dict[str, Job[Any]] = {}
        self.simulated = False
        self.inheritance: str | None = None
        """Says which file's settings this one started with, and which of them did not fit."""

    @property
    def has_work(self) -> bool:
        """Whether the analyst has done anything with it."""
        return bool(self.jobs) or self.settings != STARTING_SETTINGS

    def start_afresh(self) -> None:
        """Drop every setting."""
        self.settings, self.inheritance = STARTING_SETTINGS, None

    def choose_outcome(self, outcome: str | None) -> None:
        """Each outcome has its own answers and costs, which come back with it."""
        now = self.settings
        self.view(f"outcome.{self.guess().outcome}", now).set(now)
        earlier = self.view(f"outcome.{outcome}", Settings(costs=Costs(currency=now.costs.currency))).get()
        answers = {name: getattr(earlier.roles, name) for name in _ABOUT_THE_OUTCOME}
        same_arms = all(getattr(earlier.roles, name) == getattr(now.roles, name) for name in _ABOUT_THE_ARMS)
        costs = earlier.costs if same_arms else replace(earlier.costs, offers={})
        self.settings = replace(now, roles=replace(now.roles, outcome=outcome, **answers), costs=costs)
        self.forget("plan.")

    def job(self, task: Task[T]) -> Job[T] | None:
        """The task's job, only if it was started with the same key: results from other roles are never handed out."""
        job = self.jobs.get(task.name)
        if job is not None and job.key != task.key:
            job.cancel()
            return None
        return job

    def start(self, task: Task[Any]) -> None:
        if (earlier := self.job(task)) is not None:
            earlier.cancel()
        # Plotly and Streamlit use pandas if it is in `sys.modules`, even while a job's thread is half-way through it.
        import_module("pandas")
        self.jobs[task.name] = Job(task.key, task.run, earlier.result if earlier else None)

    def started(self, task: Task[T]) -> Job[T]:
        """The task's job, started now if there is none."""
        if self.job(task) is None:
            self.start(task)
        return self.jobs[task.name]

    def result(self, task: Task[T]) -> T:
        job = self.job(task)
        if job is None or job.result is None:
            raise InputError("The models are not fitted yet.")
        return job.result

    def fit(self, fitting: Fitting | None = None) -> None:
        """Other fitting options become the settings only once their results are in."""
        task = self.models_task(fitting)

        def run(progress: Progress) -> Iterator[Comparison]:
            for comparison in task.run(progress):
                _ = comparison.leaderboard, comparison.deciles, comparison.verdict  # so that no page waits
                yield comparison
            self.settings = replace(self.settings, fitting=fitting or self.settings.fitting)

        self.start(replace(task, run=run))

    @property
    def nbytes(self) -> int:
        """With its waves."""
        return super().nbytes + sum(wave.nbytes for wave in self.waves)

    def drop_jobs(self) -> None:
        """Stop any fitting, and forget what was fitted."""
        while self.jobs:
            self.jobs.popitem()[1].discard()

    def discard(self) -> None:
        self.drop_jobs()
        super().discard()

    def settled_campaign(self) -> Campaign:
        """The file's own campaign, unless fitting it has brought a question to light."""
        campaign, job = self.first_campaign(), self.job(self.models_task())
        if job is not None and isinstance(job.error, Question) and job.error.column not in campaign.answers:
            raise job.error.with_traceback(None)
        return campaign

    def lacks_treatment(self) -> bool:
        """Whether the file shows no control group, and so suits only gains and lift."""
        self.table()
        try:
            self.trial()
        except InputError as error:
            return isinstance(error, NoTreatment)
        return False

    def units(self) -> Units:
        return Units.of(self.trial(), self.currency())
