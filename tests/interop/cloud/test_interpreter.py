"""The interpreter itself, against Microsoft's documented examples and tables."""

import json
from datetime import datetime
from types import SimpleNamespace

import pytest
from interop.cloud.interpreter import arm, times
from interop.cloud.interpreter.engine import Fault, Service
from interop.cloud.interpreter.errors import Refused
from interop.cloud.interpreter.expression import evaluate
from interop.cloud.interpreter.validate import parse_expressions


def test_documented_expressions(reference):
    cases = json.loads((reference / "expression-cases.json").read_text())
    assert len(cases) > 100
    for case in cases:
        roots = {
            "pipeline": lambda case=case: {"parameters": case.get("parameters", {})},
            **times.clock_functions(lambda case=case: datetime.fromisoformat(case["now"])),
        }
        result = evaluate(case["expression"], roots)
        assert result == case["result"], case
        assert isinstance(result, bool) == isinstance(case["result"], bool), case


def test_expressions_of_real_exports_parse(reference):
    files = [*reference.glob("fabric-exports/*/*/pipeline-content.json")]
    files += reference.glob("adf-exports/git/pipeline/*.json")
    assert len(files) > 20
    for file in files:
        parse_expressions(json.loads(file.read_text("utf-8-sig")))


@pytest.mark.parametrize(
    "expression",
    [
        "@if(true, 1, json('{}').missing)",
        "@and(false, json('[]')[0])",
        "@coalesce('a', json('null').b)",
        "@json('{}')?.a.b",
        "@and(true, true, true)",
        "@if('true', 1, 2)",
        "@greater('10', 9)",
        "@replace('a', 'a', null)",
        "@empty(0)",
        "@substring('abc', 2, 2)",
        "@int('')",
        "@sort(createArray(1))",
        "@item()",
        "@concat('a') b",
        "SELECT @@ROWCOUNT",
        "@concat('" + "x" * 8192 + "')",
    ],
    ids=lambda expression: expression[:40],
)
def test_doubtful_expressions_are_refused(expression):
    with pytest.raises(Refused):
        evaluate(expression, {})


def dynamic(text):
    return {"value": text, "type": "Expression"}


def activity(name, kind="Wait", after=None, **own):
    own = (
        own or {"Wait": {"waitTimeInSeconds": 1}, "Fail": {"message": name, "errorCode": "1"}}[kind]
    )
    depends = [{"activity": a, "dependencyConditions": c.split()} for a, c in (after or {}).items()]
    return {"name": name, "type": kind, "dependsOn": depends, "typeProperties": own}


def service(*activities, child=(), **properties):
    pipelines = {"main": {"activities": activities, **properties}, "child": {"activities": child}}
    return Service(
        SimpleNamespace(
            name="test",
            pipelines=pipelines,
            activity_references="",
            pipeline_named=lambda reference: reference["referenceName"],
        )
    )


@pytest.mark.parametrize(
    ("successors", "status", "ran"),
    [
        ({}, "Failed", "A"),
        ({"B": {"A": "Succeeded"}}, "Failed", "A"),
        ({"B": {"A": "Failed"}}, "Succeeded", "AB"),
        ({"B": {"A": "Completed"}}, "Succeeded", "AB"),
        ({"B": {"A": "Succeeded"}, "C": {"A": "Failed"}}, "Failed", "AC"),
        (
            {"B": {"A": "Succeeded"}, "C": {"A": "Failed"}, "D": {"B": "Skipped"}},
            "Succeeded",
            "ACD",
        ),
        ({"B": {"A": "Succeeded"}, "C": {"B": "Completed"}}, "Failed", "A"),
        ({"B": {"A": "Succeeded"}, "C": {"B": "Failed Skipped"}}, "Succeeded", "AC"),
        ({"B": {}, "C": {"A": "Failed", "B": "Failed"}}, "Failed", "AB"),
    ],
)
def test_status_of_a_run_whose_first_activity_fails(successors, status, ran):
    others = [activity(name, after=after) for name, after in successors.items()]
    run = service(activity("A", "Fail"), *others).run("main")
    assert (run.status, "".join(sorted(event.name for event in run.trace))) == (status, ran)


def test_a_failed_iteration_lets_the_others_finish():
    two = dynamic("@equals(item(), 2)")
    body = [activity("If", "IfCondition", expression=two, ifTrueActivities=[activity("F", "Fail")])]
    loop = activity("Each", "ForEach", items=dynamic("@range(1, 3)"), activities=body)
    run = service(loop).run("main")
    assert run.status == "Failed"
    statuses = sorted(event.status for event in run.trace if event.name == "If")
    assert statuses == ["Failed", "Succeeded", "Succeeded"]


def test_variables_loops_and_children():
    def assign(name, variable, text, after=None):
        return activity(name, "SetVariable", after, variableName=variable, value=dynamic(text))

    step = [
        assign("Next", "next", "@add(variables('n'), 1)"),
        assign("Keep", "n", "@variables('next')", {"Next": "Succeeded"}),
    ]
    call = activity(
        "Call",
        "ExecutePipeline",
        pipeline={"referenceName": "child", "type": "PipelineReference"},
        waitOnCompletion=True,
    )
    run = service(
        activity(
            "Loop", "Until", expression=dynamic("@equals(variables('n'), 3)"), activities=step
        ),
        activity(
            "Odd",
            "Filter",
            {"Loop": "Succeeded"},
            items=dynamic("@range(1, variables('n'))"),
            condition=dynamic("@equals(mod(item(), 2), 1)"),
        ),
        activity(
            "Choose",
            "Switch",
            {"Odd": "Succeeded"},
            on=dynamic("@join(activity('Odd').output.value, '-')"),
            cases=[{"value": "1-3", "activities": [call]}],
        ),
        child=[activity("Inner", "Fail")],
        variables={"n": {"type": "Integer"}, "next": {"type": "Integer"}},
    ).run("main")
    assert run.status == "Failed"
    assert run.error.endswith("Operation on target Inner failed: Inner")


@pytest.mark.parametrize(
    "activities",
    [
        [activity("A", "HDInsightHive", script="")],
        [activity("A", waitTimeInSeconds=1, unknown=1)],
        [activity("A"), activity("a")],
        [activity("A.B")],
        [activity("A"), activity("B", "Fail", message="@activity('A').status", errorCode="1")],
        [
            activity("A"),
            activity("B", after={"A": "Failed"}),
            activity("C", "Fail", {"B": "Skipped"}, message="@activity('B').status", errorCode="1"),
        ],
    ],
)
def test_doubtful_pipelines_are_refused(activities):
    with pytest.raises(Refused):
        service(*activities).run("main")


@pytest.mark.parametrize(("limit", "inner"), [({"concurrency": 1}, "Queued"), ({}, "Succeeded")])
def test_concurrency_queues_a_second_run(limit, inner):
    factory, seen = service(activity("A"), **limit), []

    def overlap(moment, event):
        if moment == "before":
            second = factory.run("main")
            seen.append((second, second.status))

    assert factory.run("main", observer=overlap).status == "Succeeded"
    assert [(run.status, then) for run, then in seen] == [("Succeeded", inner)]


@pytest.mark.parametrize(("moment", "value"), [("before", ""), ("after", "set")])
def test_a_fault_comes_before_or_after_the_effect(moment, value):
    factory = service(
        activity("A", "SetVariable", variableName="v", value="set"),
        variables={"v": {"type": "String"}},
    )
    run = factory.run("main", observer=Fault(lambda event: event.name == "A", moment))
    assert (run.status, run.variables["v"]) == ("Failed", value)


def test_arm_escapes():
    assert arm.expand(["[[a].[b]", "[a] b", "[[a] b", "[concat('a''', 'b')]"], {}) == [
        "[a].[b]",
        "[a] b",
        "[[a] b",
        "a'b",
    ]
    with pytest.raises(Refused):
        arm.expand("[a].[b]", {})
