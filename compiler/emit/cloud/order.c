/* What runs after a pipeline's tables: the calls of its `then`, and the pipelines that follow it.
 */
#include "base/text.h"
#include "emit/cloud/control.h"
#include "spec/names.h"

static Activity *call_activity(const Cloud *cloud, Block *block, const char *name,
                               const ThenCall *call) {
    static const ActivityKind kinds[] = {A_SCRIPT, A_NOTEBOOK, A_EXECUTE};
    Activity *activity = block_then(block, kinds[call->kind], name);
    if (call->kind == CALL_PROCEDURE) {
        TableName procedure = table_name_parse(call->name);
        activity->place.connection = call->connection;
        PUSH(activity->scripts,
             format("EXEC %s;", sql_table(D_TSQL, procedure.schema ?: "dbo", procedure.name)));
        return activity;
    }
    activity->foreign = call;
    if (call->kind == CALL_NOTEBOOK && cloud->plan->platform == PLATFORM_ADF)
        diag_error(cloud->diagnostics, E_UNSUPPORTED, call->pos, "ADF cannot run the notebook `%s`",
                   call->name)
            ->help = "call a `pipeline` that runs it, or list only Fabric in `platforms`";
    return activity;
}

/* None is retried, as nothing says that it can be repeated. */
const Flow *then_flow(Cloud *cloud, const Pipeline *pipeline) {
    Flow *flow =
        flow_new(cloud_name(cloud, format("then_%s", pipeline->name)), pipeline->pos,
                 "Makes the calls that follow a run with no failure. A controller calls it.");
    flow_takes(flow, "run", "string", NULL);
    EACH (call, pipeline->then) {
        const char *name = format("Then %d", (int)(call - pipeline->then.v) + 1);
        control_log_failure(cloud, &flow->block, call_activity(cloud, &flow->block, name, call),
                            "@" PARAMETER("run"), "");
    }
    cloud_add(cloud, flow);
    return flow;
}

static bool follows_any(const Pipeline *pipeline, GHashTable *chained) {
    EACH (earlier, pipeline->after)
        if (g_hash_table_contains(chained, earlier->pipeline))
            return true;
    return false;
}

/* A failure stops nothing: each derived table asks for itself how its inputs fared. */
static void add_link(Block *block, const Flow *controller) {
    const Activity *before = block->last;
    Activity *call =
        block_execute(block, format("Run %d", block->activities.n / 2 + 1), controller);
    if (before)
        activity_after(call, before, COMPLETED);
    block_fail_after(
        block, call, FAILED,
        format("@concat('%s: ',activity('%s').error.message)", controller->name, call->name));
}

/* The controllers are in an order that `after` allows. NULL if none follows this one. */
static Flow *chain_from(const Cloud *cloud, int first) {
    const Pipeline *pipeline = cloud->controllers.v[first]->pipeline;
    Flow *flow = flow_new(format("%s_and_after", pipeline->name), pipeline->pos,
                          "Runs a pipeline, and then each that comes after it.");
    flow->pipeline = pipeline;
    flow->controller = flow->one_at_a_time = true;
    g_autoptr(GHashTable) chained = g_hash_table_new(NULL, NULL);
    for (int i = first; i < cloud->controllers.n; i++) {
        const Flow *controller = cloud->controllers.v[i];
        if (i > first && !follows_any(controller->pipeline, chained))
            continue;
        g_hash_table_add(chained, (Pipeline *)controller->pipeline);
        add_link(&flow->block, controller);
    }
    return g_hash_table_size(chained) > 1 ? flow : NULL;
}

void chain_controllers(Cloud *cloud) {
    for (int i = 0; i < cloud->controllers.n; i++) {
        Flow *controller = cloud->controllers.v[i];
        bool starts = !controller->pipeline->after.n || pipeline_is_scheduled(controller->pipeline);
        Flow *chain = starts ? chain_from(cloud, i) : NULL;
        if (!chain)
            continue;
        cloud_add(cloud, chain);
        controller->chained = true;
        cloud->controllers.v[i] = chain;
    }
}
