/* The activity graph that both Fabric and ADF print. It names connections and never says where
 * they are. Text that starts with @ is a pipeline expression. */
#pragma once

#include "emit/cloud/json.h"
#include "plan/plan.h"

/* What both services allow. */
enum {
    MAX_ACTIVITIES = 120,
    MAX_PIPELINE_BYTES = 200 * 1000,
    MAX_PAYLOAD_BYTES = 896 * 1000,
    MAX_EXPRESSION = 8192,
    MAX_RESULT_ROWS = 5000,
    MAX_PIPELINE_NAME = 140,
    MAX_SWITCH_CASES = 25,
    MAX_PARALLEL = 50
};

typedef enum { AT_QUERY, AT_TABLE, AT_PARQUET, AT_FILE, AT_FOLDER, AT_WEB, AT_DATA } PlaceKind;

/* What an activity reads, writes or looks at. */
typedef struct {
    PlaceKind kind;
    const Connection *connection;
    const char *query;
    const char *schema, *table;
    const char *before;        /* a table as a sink: SQL that runs first */
    const char *folder, *file; /* Parquet without a file is all of the folder */
    const char *url, *added;   /* at a web source: under its root; the Copy's further columns */
    const cJSON *paging;       /* NULL where only the first page is read */
    const FileSet *files;      /* how a file of data is laid out */
    const char *since, *until; /* of a folder: the times of the files that count */
} Place;

typedef enum {
    A_SCRIPT,
    A_LOOKUP,
    A_COPY,
    A_EXISTS,
    A_DELETE,
    A_WEB,
    A_MAIL,
    A_NOTEBOOK, /* the kinds up to here have a policy */
    A_EXECUTE,
    A_FOR_EACH,
    A_IF,
    A_SWITCH,
    A_SET,
    A_APPEND,
    A_FILTER,
    A_WAIT,
    A_FAIL
} ActivityKind;

typedef enum { SUCCEEDED = 1, FAILED = 2, SKIPPED = 4, COMPLETED = SUCCEEDED | FAILED } Outcome;

typedef struct Activity Activity;
typedef struct Flow Flow;

typedef struct {
    const Activity *activity;
    int outcomes; /* any one of them will do */
} Dependency;

/* Sibling activities. `last` is where the main line has got to. */
typedef struct {
    LIST(Activity *) activities;
    const Activity *last;
} Block;

typedef struct {
    const char *value;
    Block block;
} Case;

typedef struct {
    const char *name, *value;
    bool integer;
} Argument;
typedef LIST(Argument) Arguments;

typedef struct {
    const char *timeout, *retries; /* NULL: 12 hours, and none */
    int wait_seconds;
    bool secure; /* its input and output stay out of the run's log */
} Policy;

struct Activity {
    ActivityKind kind;
    const char *name;
    LIST(Dependency) after;
    Policy policy;
    Place place, sink;
    const char *mapping; /* of a Copy; NULL maps by name */
    Strings scripts;     /* each is a batch; only the last takes arguments or returns rows */
    bool returns_rows;
    bool printed; /* the scripts are JSON strings already */
    Arguments arguments;
    const Flow *callee;
    const ThenCall *foreign; /* a notebook or pipeline that the build does not emit */
    const char *url;         /* ADF: what is posted to; or with no expression, a secret to read */
    const char *variable;
    const char *expression; /* the items, condition, value, seconds or message */
    const char *condition;  /* of a filter */
    Strings fields;         /* what A_EXISTS asks for instead */
    int parallel;           /* of a loop; 0 is in order */
    Block body;
    LIST(Case) cases;
};

typedef struct {
    const char *name, *type;
    const cJSON *value;
} Declaration;

/* One pipeline of the service. */
struct Flow {
    const char *name, *description;
    Pos pos;
    const Pipeline *pipeline; /* that it controls or is a round of */
    bool controller, one_at_a_time;
    bool chained;           /* a controller whose schedule belongs to the chain that it starts */
    const Channel *channel; /* that it sends to */
    LIST(Declaration) parameters, variables;
    Block block;
};

/* Adds an activity that waits for nothing and is not on the main line. */
Activity *block_add(Block *, ActivityKind, const char *name);
/* Adds an activity that follows the main line's success, and becomes its end. */
Activity *block_then(Block *, ActivityKind, const char *name);
/* The same for a container or a Fail. */
Activity *block_then_with(Block *, ActivityKind, const char *name, const char *expression);
void block_set(Block *, const char *name, const char *variable, const char *value);
Activity *block_execute(Block *, const char *name, const Flow *callee);
/* Adds a Fail beside the main line. */
void block_fail_after(Block *, const Activity *, int outcomes, const char *message);

void activity_after(Activity *, const Activity *earlier, int outcomes);
void activity_pass(Activity *, const char *name, const char *value);
void activity_pass_integer(Activity *, const char *name, const char *value);
void flow_takes(Flow *, const char *name, const char *type, const cJSON *fallback);

#define PARAMETER(name) "pipeline().parameters." name
#define ROWS_OF(activity) "activity('" activity "').output.resultSets[0].rows"

/* Text as a literal of the expression language. */
const char *expression_text(const char *text);
