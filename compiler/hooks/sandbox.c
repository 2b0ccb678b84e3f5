/* The limits of a hook. Passing one jumps out past Lua, where no pcall() can catch it, and the
 * state is never touched again. */
#include "hooks/sandbox.h"

#include <locale.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum {
    INSTRUCTIONS = 20000000,
    INSTRUCTIONS_PER_TABLE = 100000,
    INSTRUCTIONS_PER_COUNT = 1000,
    MEGABYTES = 256,
    BYTES_PER_TABLE = 32 << 10,
    SECONDS_PER_CALL = 3,
    TABLES_PER_SECOND = 500,
    GRACE_MICROSECONDS = 200000
};

typedef enum { WITHIN_LIMITS, PAST_INSTRUCTIONS, PAST_MEMORY, PAST_TIME } Limit;

static sigjmp_buf escape;
static volatile sig_atomic_t overdue;

Sandbox *sandbox_of(lua_State *lua) {
    void *sandbox = NULL;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

/* One pattern match is one instruction, however long it backtracks, so a clock stands behind the
 * count. Its first signal asks for a stop at the next line or allocation. If none has come by the
 * second, Lua is in a loop of its own that holds no lock of the C library, and can be left. */
static void on_timer(int number) {
    (void)number;
    if (overdue)
        siglongjmp(escape, PAST_TIME);
    overdue = true;
}

static void charge(Sandbox *sandbox, size_t bytes) {
    if (overdue)
        siglongjmp(escape, PAST_TIME);
    if (bytes > sandbox->memory)
        siglongjmp(escape, PAST_MEMORY);
    sandbox->memory -= bytes;
}

void sandbox_charge(lua_State *lua, size_t bytes) {
    charge(sandbox_of(lua), bytes);
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    Sandbox *sandbox = context;
    sandbox->memory += block ? old_size : 0;
    if (size)
        charge(sandbox, size);
    return g_realloc(block, size);
}

static void on_progress(lua_State *lua, lua_Debug *event) {
    Sandbox *sandbox = sandbox_of(lua);
    if (event->event == LUA_HOOKLINE)
        sandbox->line = event->currentline;
    else if ((sandbox->instructions -= INSTRUCTIONS_PER_COUNT) < 0)
        siglongjmp(escape, PAST_INSTRUCTIONS);
    if (overdue)
        siglongjmp(escape, PAST_TIME);
}

Sandbox *sandbox_new(Diagnostics *diags, const char *file) {
    Sandbox *sandbox = NEW(Sandbox);
    *sandbox = (Sandbox){
        .diags = diags, .file = file, .instructions = INSTRUCTIONS, .memory = MEGABYTES << 20};
    sandbox->lua = lua_newstate(allocate, sandbox);
    library_open(sandbox->lua);
    lua_sethook(sandbox->lua, on_progress, LUA_MASKLINE | LUA_MASKCOUNT, INSTRUCTIONS_PER_COUNT);
    return sandbox;
}

Pos sandbox_caller(lua_State *lua) {
    const Sandbox *sandbox = sandbox_of(lua);
    lua_Debug frame;
    for (int level = 0; lua_getstack(lua, level, &frame); level++)
        if (lua_getinfo(lua, "l", &frame) && frame.currentline > 0)
            return (Pos){sandbox->file, frame.currentline, 0};
    return (Pos){sandbox->file, sandbox->line, 0};
}

static int on_error(lua_State *lua) {
    sandbox_of(lua)->line = sandbox_caller(lua).line;
    return 1;
}

static void report_error(const Sandbox *sandbox) {
    const char *message = lua_type(sandbox->lua, -1) == LUA_TSTRING ? lua_tostring(sandbox->lua, -1)
                                                                    : "the hook raised an error";
    Pos pos = {sandbox->file, sandbox->line, 0};
    if (g_str_has_prefix(message, CHUNK_NAME ":")) {
        char *rest = NULL;
        pos.line = (int)strtol(message + strlen(CHUNK_NAME ":"), &rest, 10);
        message = rest + strspn(rest, ": ");
    }
    diag_error(sandbox->diags, E_HOOK, pos, "%.1000s", message);
}

static void report_limit(const Sandbox *sandbox, Limit limit) {
    Pos pos = {sandbox->file, sandbox->line, 0};
    if (limit == PAST_MEMORY)
        diag_error(sandbox->diags, E_HOOK_LIMIT, pos, "the hook takes more than %d MB of memory",
                   MEGABYTES);
    else if (limit == PAST_INSTRUCTIONS)
        diag_error(sandbox->diags, E_HOOK_LIMIT, pos, "the hook runs too many instructions")->help =
            "look for a loop that does not end";
    else
        diag_error(sandbox->diags, E_HOOK_LIMIT, pos, "the hook takes too long")->help =
            "look for a pattern with many repeats, or for very long strings";
}

static Limit call_within_limits(const Sandbox *sandbox, int seconds, int *status) {
    switch (sigsetjmp(escape, false)) {
    case WITHIN_LIMITS:
        break;
    case PAST_INSTRUCTIONS:
        return PAST_INSTRUCTIONS;
    case PAST_MEMORY:
        return PAST_MEMORY;
    default:
        return PAST_TIME;
    }
    struct itimerval timer = {.it_value.tv_sec = seconds,
                              .it_interval.tv_usec = GRACE_MICROSECONDS};
    setitimer(ITIMER_VIRTUAL, &timer, NULL);
    *status = lua_pcall(sandbox->lua, 1, 0, 1);
    return WITHIN_LIMITS;
}

bool sandbox_run(Sandbox *sandbox, lua_CFunction body, void *context, int tables) {
    static locale_t plain; /* Lua compares text and prints numbers by the locale */
    if (sandbox->broken)
        return false;
    if (!plain) {
        plain = newlocale(LC_ALL_MASK, "C", NULL);
        sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_NODEFER},
                  NULL);
    }
    sandbox->instructions += (int64_t)tables * INSTRUCTIONS_PER_TABLE;
    sandbox->memory += (size_t)tables * BYTES_PER_TABLE;
    lua_settop(sandbox->lua, 0);
    lua_pushcfunction(sandbox->lua, on_error);
    lua_pushcfunction(sandbox->lua, body);
    lua_pushlightuserdata(sandbox->lua, context);

    int status = LUA_OK;
    locale_t outer = uselocale(plain);
    Limit limit =
        call_within_limits(sandbox, SECONDS_PER_CALL + tables / TABLES_PER_SECOND, &status);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    overdue = false;
    uselocale(outer);

    if (limit != WITHIN_LIMITS)
        report_limit(sandbox, limit);
    else if (status != LUA_OK)
        report_error(sandbox);
    sandbox->broken = limit != WITHIN_LIMITS || status != LUA_OK;
    return !sandbox->broken;
}
