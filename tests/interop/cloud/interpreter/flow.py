"""The activities that steer a run and touch no data."""

from .errors import Failure, require, shaped
from .expression import is_expression

VARIABLE_TYPES = {"String": str, "Boolean": bool, "Bool": bool, "Integer": int, "Array": list}
MOST_TURNS = 1000


def initial_variables(declared):
    return {
        name: declaration.get("defaultValue", VARIABLE_TYPES[declaration["type"]]())
        for name, declaration in declared.items()
    }


def computed(scope, expression, kind):
    require(is_expression(expression), f"{expression!r} has to be an Expression object")
    value = scope.value(expression)
    require(type(value) is kind, f"{expression['value']} gave {value!r}")
    return value


def for_each(scope, activity):
    own = shaped(
        activity["typeProperties"], "ForEach", "items activities", "isSequential batchCount"
    )
    items, width = list(computed(scope, own["items"], list)), own.get("batchCount", 20)
    require(type(width) is int and 1 <= width <= 50, f"batchCount is {width!r}")
    require(len(items) <= 100_000, "too many items")
    if not own.get("isSequential"):
        scope.service.random.shuffle(items)
    failed = False
    for item in items:
        try:
            scope.with_item(item).run_body(own["activities"])
        except Failure:
            failed = True
    if failed:
        raise Failure("Activity failed because an inner activity failed", "ActionFailed")
    return {}


def if_condition(scope, activity):
    own = shaped(
        activity["typeProperties"], "If", "expression", "ifTrueActivities ifFalseActivities"
    )
    holds = computed(scope, own["expression"], bool)
    scope.run_body(own.get("ifTrueActivities" if holds else "ifFalseActivities", []))
    return {}


def switch(scope, activity):
    own = shaped(activity["typeProperties"], "Switch", "on cases", "defaultActivities")
    cases = {case["value"]: case["activities"] for case in own["cases"]}
    require(1 <= len(cases) == len(own["cases"]) <= 25, "a Switch takes 1 to 25 distinct cases")
    scope.run_body(cases.get(computed(scope, own["on"], str), own.get("defaultActivities", [])))
    return {}


def until(scope, activity):
    own = shaped(activity["typeProperties"], "Until", "expression activities", "timeout")
    for _ in range(MOST_TURNS):
        scope.run_body(own["activities"])
        if computed(scope, own["expression"], bool):
            return {}
    raise Failure("The Until activity timed out")


def filter_items(scope, activity):
    own = shaped(activity["typeProperties"], "Filter", "items condition")
    items = computed(scope, own["items"], list)
    kept = [item for item in items if computed(scope.with_item(item), own["condition"], bool)]
    return {"ItemsCount": len(items), "FilteredItemsCount": len(kept), "Value": kept}


def set_variable(scope, activity):
    own = shaped(
        activity["typeProperties"], "SetVariable", "variableName value", "setSystemVariable"
    )
    name, value, variables = own["variableName"], scope.value(own["value"]), scope.run.variables
    if own.get("setSystemVariable"):
        require(name == "pipelineReturnValue", f"{name} is not a system variable")
        scope.run.returned = {entry["key"]: entry["value"]["content"] for entry in value}
    else:
        require(name in variables, f"{name} is not declared")
        require(type(value) is type(variables[name]), f"{name} cannot hold {value!r}")
        require(f"variables('{name}')" not in str(own["value"]), f"{name} refers to itself")
        variables[name] = value
    return {"name": name, "value": value}


def append_variable(scope, activity):
    own = scope.value(shaped(activity["typeProperties"], "AppendVariable", "variableName value"))
    name, variables = own["variableName"], scope.run.variables
    require(isinstance(variables.get(name), list), f"{name} is not an array")
    variables[name] = [*variables[name], own["value"]]
    return {}


def fail(scope, activity):
    own = scope.value(shaped(activity["typeProperties"], "Fail", "message errorCode"))
    for text in own.values():
        require(isinstance(text, str) and text.strip(), f"Fail needs text, not {text!r}")
    raise Failure(own["message"], own["errorCode"])


def wait(scope, activity):
    own = scope.value(shaped(activity["typeProperties"], "Wait", "waitTimeInSeconds"))
    require(type(own["waitTimeInSeconds"]) is int, "Wait needs an integer")
    return {}


def execute_pipeline(scope, activity):
    own = shaped(
        activity["typeProperties"], "ExecutePipeline", "pipeline waitOnCompletion", "parameters"
    )
    require(own["waitOnCompletion"] is True, "a child that is not waited for")
    name = scope.service.platform.pipeline_named(own["pipeline"])
    child = scope.call(name, scope.value(own.get("parameters", {})))
    output = {"pipelineName": name, "pipelineRunId": child.id}
    if child.status == "Failed":
        raise Failure(child.error, output=output)
    return output | ({"pipelineReturnValue": child.returned} if child.returned else {})


ACTIVITIES = {
    "ForEach": for_each,
    "IfCondition": if_condition,
    "Switch": switch,
    "Until": until,
    "Filter": filter_items,
    "SetVariable": set_variable,
    "AppendVariable": append_variable,
    "Fail": fail,
    "Wait": wait,
    "ExecutePipeline": execute_pipeline,
}
