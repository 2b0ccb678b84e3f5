/* Alerts: a pipeline that finds a run's in the control store, and one for each channel that sends
 * them. The control store escapes each message, so an expression only puts pieces together. */
#include "base/text.h"
#include "emit/cloud/control.h"
#include "plan/alerts.h"

/* A TextRun, unlike a TextBlock, reads no Markdown. */
#define CARD_START "{\"type\":\"RichTextBlock\",\"inlines\":[{\"type\":\"TextRun\",\"text\":\""
#define CARD_END "\"}]}"
#define UNREAD "the alerts of the run could not be read from the control store"

#define FOUND(member) "json(" PARAMETER("found") ")." member
#define HEADLINE                                                                                   \
    PARAMETER("title")                                                                             \
    ",': '," FOUND("total") ",if(equals(" FOUND(                                                   \
        "total") ",'1'),"                                                                          \
                 "' alert',' alerts'),' in run '," PARAMETER("run")

static const char *body_for(const Cloud *cloud, const Channel *channel) {
    if (channel->kind == CHANNEL_TEAMS)
        return "@concat('{\"type\":\"message\",\"attachments\":[{\"contentType\":"
               "\"application/vnd.microsoft.card.adaptive\",\"content\":{\"type\":\"AdaptiveCard\","
               "\"version\":\"1.2\",\"body\":[" CARD_START "'," HEADLINE ",'" CARD_END
               ",'," FOUND("card") ",']}}]}')";
    if (channel->kind == CHANNEL_WEBHOOK)
        return "@concat('{\"text\":\"'," HEADLINE
               ",'\",\"pipeline\":\"'," PARAMETER("title") ",'\",\"run\":\"'," PARAMETER(
                   "run") ",'\",\"count\":'," FOUND("total") ",',\"alerts\":['," FOUND("items") ",']}')";
    if (cloud->plan->platform == PLATFORM_FABRIC)
        return "@" FOUND("html");
    /* The text of an array of one string, less its brackets, is that string as JSON. */
    const char *html = "string(createArray(" FOUND("html") "))";
    return format("@concat('{\"to\":',%s,',\"subject\":\"'," HEADLINE
                  ",'\",\"body\":',substring(%s,1,sub(length(%s),2)),'}')",
                  expression_text(json_line(json_text(channel->to))), html, html);
}

/* On Fabric a connection holds the URL. On ADF a Key Vault does, and no log may show it. */
static const Flow *send_flow(Cloud *cloud, const Channel *channel) {
    const Connection *connection = &channel->connection;
    const char *name = cloud_name(cloud, format("send_%s", connection->name));
    const Flow *known = g_hash_table_lookup(cloud->named, text_fold(name));
    if (known && known->channel == channel)
        return known;
    Flow *flow = flow_new(name, connection->pos, "Sends a run's alerts to one channel.");
    flow->channel = channel;
    flow_takes(flow, "run", "string", NULL);
    flow_takes(flow, "title", "string", NULL);
    flow_takes(flow, "found", "string", NULL);
    bool adf = cloud->plan->platform == PLATFORM_ADF;
    if (adf) {
        Activity *secret = block_then(&flow->block, A_WEB, "Read URL");
        secret->url = "@concat(" PARAMETER("secret") ",'?api-version=7.4')";
        secret->policy = (Policy){.timeout = "0.00:10:00", .retries = "2", .secure = true};
    }
    Activity *send =
        block_then_with(&flow->block, !adf && channel->kind == CHANNEL_MAIL ? A_MAIL : A_WEB,
                        "Send", body_for(cloud, channel));
    send->place.connection = connection;
    send->url = adf ? "@activity('Read URL').output.value" : NULL;
    send->policy = (Policy){.timeout = "0.00:10:00", .retries = "2", .secure = adf};
    if (send->kind == A_MAIL) {
        activity_pass(send, "to", channel->to);
        activity_pass(send, "subject", "@concat(" HEADLINE ")");
    }
    /* The service's own message may repeat the URL. */
    block_fail_after(&flow->block, send, FAILED | SKIPPED,
                     format("The alerts could not be sent to %s.", connection->name));
    cloud_add(cloud, flow);
    return flow;
}

static const char *alerts_query(const Cloud *cloud, const Pipeline *pipeline) {
    const char *sql = control_sql(cloud->project, cloud->control, "alerts");
    sql = text_replace(sql, "{{card_start}}", CARD_START);
    sql = text_replace(sql, "{{card_end}}", CARD_END);
    sql = text_replace(sql, "{{on_failure}}", pipeline->notify.when[ALERT_FAILURE] ? "1" : "0");
    return text_replace(sql, "{{alerts}}", control_fill(cloud, alerts_sql(pipeline, LOG_CONTROL)));
}

static const char *when_unread(void) {
    return json_line(
        JSON_OBJECT("total", json_text("1"), "items",
                    json_text("{\"kind\":\"failure\",\"table\":\"\",\"message\":\"" UNREAD "\"}"),
                    "card", json_text(CARD_START "failure: " UNREAD CARD_END), "html",
                    json_text("<p>failure: " UNREAD "</p>")));
}

const Flow *notify_flow(Cloud *cloud, const Pipeline *pipeline) {
    Flow *flow = flow_new(cloud_name(cloud, format("notify_%s", pipeline->name)), pipeline->pos,
                          "Finds a run's alerts, and sends them. A controller calls it.");
    flow_takes(flow, "run", "string", NULL);
    PUSH(flow->variables, (Declaration){"found", "String", json_text(when_unread())});
    Block *block = &flow->block;
    Activity *find = control_query(cloud, block, "Find", "alerts");
    find->scripts.v[0] = alerts_query(cloud, pipeline);
    block_fail_after(block, find, FAILED, "@activity('Find').error.message");
    block_set(block, "Keep Find", "found", "@string(" ROWS_OF("Find") "[0])");

    const Activity *kept = block->last;
    Activity *any =
        block_then_with(block, A_IF, "If any", "@not(equals(json(variables('found')).total,'0'))");
    activity_after(any, kept, SUCCEEDED | SKIPPED);
    EACH (channel, pipeline->notify.channels) {
        Activity *send =
            block_add(&any->body, A_EXECUTE, format("Send %d", any->body.activities.n + 1));
        send->callee = send_flow(cloud, *channel);
        activity_pass(send, "run", "@" PARAMETER("run"));
        activity_pass(send, "title", format("%s/%s", cloud->project->name, pipeline->name));
        activity_pass(send, "found", "@variables('found')");
    }
    cloud_add(cloud, flow);
    return flow;
}
