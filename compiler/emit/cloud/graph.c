#include "emit/cloud/graph.h"

#include "base/text.h"

Activity *block_add(Block *block, ActivityKind kind, const char *name) {
    Activity *activity = NEW(Activity);
    activity->kind = kind;
    activity->name = name;
    PUSH(block->activities, activity);
    return activity;
}

Activity *block_then(Block *block, ActivityKind kind, const char *name) {
    Activity *activity = block_add(block, kind, name);
    if (block->last)
        activity_after(activity, block->last, SUCCEEDED);
    block->last = activity;
    return activity;
}

Activity *block_then_with(Block *block, ActivityKind kind, const char *name,
                          const char *expression) {
    Activity *activity = block_then(block, kind, name);
    activity->expression = expression;
    return activity;
}

void block_set(Block *block, const char *name, const char *variable, const char *value) {
    block_then_with(block, A_SET, name, value)->variable = variable;
}

Activity *block_execute(Block *block, const char *name, const Flow *callee) {
    Activity *call = block_then(block, A_EXECUTE, name);
    call->callee = callee;
    return call;
}

void block_fail_after(Block *block, const Activity *earlier, int outcomes, const char *message) {
    Activity *fail = block_add(block, A_FAIL, format("Stop after %s", earlier->name));
    fail->expression = message;
    activity_after(fail, earlier, outcomes);
}

void activity_after(Activity *activity, const Activity *earlier, int outcomes) {
    EACH (dependency, activity->after)
        if (dependency->activity == earlier) {
            dependency->outcomes = outcomes;
            return;
        }
    PUSH(activity->after, (Dependency){earlier, outcomes});
}

void activity_pass(Activity *activity, const char *name, const char *value) {
    PUSH(activity->arguments, (Argument){name, value, false});
}

void activity_pass_integer(Activity *activity, const char *name, const char *value) {
    PUSH(activity->arguments, (Argument){name, value, true});
}

void flow_takes(Flow *flow, const char *name, const char *type, const cJSON *fallback) {
    PUSH(flow->parameters, (Declaration){name, type, fallback});
}

const char *expression_text(const char *text) {
    return format("'%s'", text_replace(text, "'", "''"));
}
