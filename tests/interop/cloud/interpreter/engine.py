"""Runs a pipeline: the order of activities, retries, the run's status, the trace and faults."""

import random
import re
import uuid
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from . import copy, data, flow, messages, times
from .errors import Failure, Refused, require, shaped
from .expression import evaluate
from .validate import size_of, validate

# An activity is a function of its Scope and its JSON that returns its output or raises Failure.
ACTIVITIES = {**flow.ACTIVITIES, **data.ACTIVITIES, **copy.ACTIVITIES, **messages.ACTIVITIES}
PARAMETER_TYPES = {
    **{"string": str, "securestring": str, "int": int, "float": float},
    **{"bool": bool, "array": list, "object": dict},
}
LARGEST_PAYLOAD = 896_000


class Cancelled(Exception):
    """Raised by an observer, it ends the run at once and no handler runs."""


@dataclass
class Event:
    """One attempt at an activity."""

    pipeline: str
    parameters: dict
    name: str
    type: str
    attempt: int
    retries: int
    status: str = "InProgress"
    output: object = None
    error: dict | None = None


@dataclass
class Run:
    pipeline: str
    parameters: dict
    trace: list  # shared with the child pipelines' runs
    observer: object
    started: datetime
    parent: str | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    variables: dict = field(default_factory=dict)
    returned: dict | None = None
    status: str = "InProgress"
    error: str = ""


class Service:
    """A workspace or a factory. `platform` finds its pipelines, stores and notebooks."""

    def __init__(self, platform, seed=0):
        self.platform = platform
        self.random = random.Random(seed)
        self.now = lambda: datetime.now(UTC)
        self.running = []
        self.queue = []
        for name, pipeline in platform.pipelines.items():
            validate(name, pipeline)

    def run(self, name, parameters=None, observer=None):
        """Starts a pipeline, and returns its Run: ended, or Queued behind its concurrency limit.

        `observer(moment, event)` is called "before" and "after" each attempt's effect. It may raise
        Failure to fail the attempt, raise Cancelled, or start another run.
        """
        run = Run(name, parameters or {}, [], observer or (lambda *_: None), self.now())
        if self.is_full(name):
            run.status = "Queued"
            self.queue.append(run)
            return run
        self.queue.insert(0, run)
        while ready := next((each for each in self.queue if not self.is_full(each.pipeline)), None):
            self.queue.remove(ready)
            try:
                self.execute(ready)
            except Cancelled:
                ready.status = "Cancelled"
        return run

    def is_full(self, name):
        limit = self.platform.pipelines[name].get("concurrency")
        return limit is not None and self.running.count(name) >= limit

    def execute(self, run):
        pipeline = self.platform.pipelines[run.pipeline]
        run.parameters = bind(run.pipeline, pipeline.get("parameters", {}), run.parameters)
        run.variables = flow.initial_variables(pipeline.get("variables", {}))
        self.running.append(run.pipeline)
        try:
            Scope(self, run).run_body(pipeline["activities"])
            run.status = "Succeeded"
        except Failure as failure:
            run.status, run.error = "Failed", str(failure)
        finally:
            self.running.remove(run.pipeline)


def bind(owner, declared, given):
    """The values of the parameters of a pipeline, a dataset or a linked service."""
    shaped(given, f"the parameters of {owner}", optional=" ".join(declared))
    values = {}
    for name, declaration in declared.items():
        values[name] = given.get(name, declaration.get("defaultValue"))
        kind = PARAMETER_TYPES[declaration["type"].lower()]
        require(type(values[name]) is kind, f"{owner}: {name} is {values[name]!r}")
    return values


@dataclass
class Scope:
    """What one activity can see: the results of its ancestors, and the item of its loop."""

    service: Service
    run: Run
    results: dict = field(default_factory=dict)
    items: tuple = ()

    def roots(self):
        about = {
            "parameters": self.run.parameters,
            "RunId": self.run.id,
            "Pipeline": self.run.pipeline,
            "DataFactory": self.service.platform.name,
            "TriggerTime": times.write(self.run.started),
            **({"TriggeredByPipelineRunId": self.run.parent} if self.run.parent else {}),
        }
        return {
            "pipeline": lambda: about,
            "variables": lambda name: self.run.variables[name],
            "activity": self.result_of,
            "item": lambda: self.items[-1],
            **times.clock_functions(self.service.now),
        }

    def result_of(self, name):
        require(name in self.results, f"{name} is not an ancestor")
        require(self.results[name]["status"] != "Skipped", f"{name} was skipped")
        return self.results[name]

    def value(self, value):
        computed = evaluate(value, self.roots())
        if size_of(computed) > LARGEST_PAYLOAD:
            raise Failure("The payload of the activity is too large")
        return computed

    def with_item(self, item):
        return replace(self, items=(item,))

    def call(self, name, parameters):
        run = self.run
        child = Run(name, parameters, run.trace, run.observer, self.service.now(), parent=run.id)
        self.service.execute(child)
        return child

    def run_body(self, activities):
        """Runs siblings, in any order that their dependencies allow. Fails by the leaf rule."""
        waiting, results, seen = list(activities), {}, {}
        while waiting:
            ready = [each for each in waiting if set(parents(each)) <= set(results)]
            require(ready, f"{self.run.pipeline}: the dependencies form a cycle")
            activity = self.service.random.choice(ready)
            waiting.remove(activity)
            visible = dict(self.results)
            for parent in parents(activity):
                visible |= seen[parent] | {parent: results[parent]}
            seen[activity["name"]] = visible
            results[activity["name"]] = (
                replace(self, results=visible).run_activity(activity)
                if all(is_met(entry, results) for entry in activity.get("dependsOn", []))
                else {"status": "Skipped"}
            )
        for name in deciding(activities, results):
            if error := results[name].get("error"):
                raise Failure(f"Operation on target {name} failed: {error['message']}")

    def run_activity(self, activity):
        try:
            return self.run_with_retries(activity)
        except Refused as refusal:
            refusal.add_note(f"in {activity['name']} of {self.run.pipeline}")
            raise

    def run_with_retries(self, activity):
        common = "dependsOn policy description userProperties"
        references = self.service.platform.activity_references
        shaped(activity, "the activity", "name type typeProperties", f"{common} {references}")
        require(activity["type"] in ACTIVITIES, f"unknown activity type {activity['type']}")
        policy = self.value(activity.get("policy", {}))
        retries, timeout = policy.get("retry", 0), policy.get("timeout", "0.12:00:00")
        require(type(retries) is int and retries >= 0, f"retry is {retries!r}")
        require(re.fullmatch(r"(\d+\.)?[0-2]\d(:[0-5]\d){2}", timeout), f"timeout is {timeout!r}")
        for attempt in range(retries + 1):
            event = self.attempt(activity, attempt, retries)
            if event.status == "Succeeded":
                break
        result = {"status": event.status, "output": event.output, "error": event.error}
        return {key: value for key, value in result.items() if value is not None}

    def attempt(self, activity, number, retries):
        run = self.run
        event = Event(
            run.pipeline, run.parameters, activity["name"], activity["type"], number, retries
        )
        run.trace.append(event)
        try:
            run.observer("before", event)
            event.output = ACTIVITIES[event.type](self, activity)
            run.observer("after", event)
            event.status = "Succeeded"
        except Failure as failure:
            event.status, event.output = "Failed", failure.output
            event.error = {"errorCode": failure.code, "message": str(failure), "target": event.name}
        return event


def parents(activity):
    return [entry["activity"] for entry in activity.get("dependsOn", [])]


def is_met(entry, results):
    status, conditions = results[entry["activity"]]["status"], entry["dependencyConditions"]
    return status in conditions or ("Completed" in conditions and status != "Skipped")


def deciding(activities, results):
    """The leaves, with each skipped one replaced by its parents."""
    by_name = {activity["name"]: activity for activity in activities}
    inner = {parent for activity in activities for parent in parents(activity)}
    pending = [name for name in by_name if name not in inner]
    while pending:
        name = pending.pop(0)
        if results[name]["status"] == "Skipped":
            pending += parents(by_name[name])
        else:
            yield name


@dataclass
class Fault:
    """An observer that fails the attempts that `chooses`, "before" or "after" their effect."""

    chooses: object
    moment: str = "before"
    error: type = Failure
    hits: int = 0

    def __call__(self, moment, event):
        if moment == self.moment and self.chooses(event):
            self.hits += 1
            raise self.error(f'{event.name} was made to fail: it\'s "@{{x}}" {{{{run}}}} \\ \n')
