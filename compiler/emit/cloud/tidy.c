/* What is removed after a run: the folders that rows landed in, and archives that have expired.
 * Only what the control store has recorded is ever removed. */
#include "base/text.h"
#include "emit/cloud/control.h"

/* One at a time, as a workspace allows few such activities at once and nothing waits for them. */
static void remove_each(const Cloud *cloud, Block *block, const char *what, const char *query,
                        Place place) {
    block->last = NULL;
    const Activity *list = control_query(cloud, block, format("List %ss", what), query);
    Block *body = &block_then_with(block, A_FOR_EACH, format("Each %s", what),
                                   format("@activity('%s').output.resultSets[0].rows", list->name))
                       ->body;
    Activity *find = block_then(body, A_EXISTS, format("Find %s", what));
    Activity *found = block_then_with(body, A_IF, format("If %s found", what),
                                      format("@activity('%s').output.exists", find->name));
    Activity *removal = block_then(&found->body, A_DELETE, format("Delete %s", what));
    find->place = removal->place = place;
    find->policy.retries = removal->policy.retries = "2";
    Activity *note = control_script(cloud, body, format("Forget %s", what), "note_removal");
    activity_pass(note, "run", "@item().run_id");
    activity_pass(note, "load_id", "@item().load_id");
}

const Flow *tidy_flow(Cloud *cloud, const PlanPipeline *plan) {
    const Connection *target = plan->pipeline->target;
    const char *name = cloud_name(cloud, format("tidy_%s", target->name));
    const Flow *known = g_hash_table_lookup(cloud->named, text_fold(name));
    if (known && !known->controller)
        return known;

    Flow *flow = flow_new(name, target->pos,
                          "Removes landed files and expired archives. A controller calls it.");
    flow_takes(flow, "run", "string", NULL);
    const Connection *store = cloud_file_store(cloud, target);
    if (plan->publish != PUBLISH_SQL)
        remove_each(
            cloud, &flow->block, "landing", "spent",
            (Place){AT_FOLDER, store, .folder = "@concat('" LANDING_FOLDER "/',item().run_id)"});
    /* The notebook looks after the archives that it writes. */
    if (plan->publish != PUBLISH_NOTEBOOK && target->kind != C_FILES)
        remove_each(
            cloud, &flow->block, "archive", "expired",
            (Place){AT_FILE, store, .folder = "@item().folder", .file = "@item().file_name"});
    cloud_add(cloud, flow);
    return flow;
}
