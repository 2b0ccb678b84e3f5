#include "source/tds/config.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sybdb.h>
#include <sys/mman.h>
#include <unistd.h>

static GMutex lock;
static GCond vacated;
static struct {
    guint users;
    char *key;
    int file, ca_file;
} current = {.file = -1, .ca_file = -1};

/* These override the file: they would send the password to another host, or log every row. They go
 * when the library is loaded, as the environment cannot safely change once there are threads. */
__attribute__((constructor)) static void forget_overrides(void) {
    const char *names[] = {"TDSHOST", "TDSPORT", "TDSVER", "TDSDUMP", "TDSDUMPCONFIG"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        unsetenv(names[i]);
}

static char *settings(const Server *server) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "[%s]\nhost = %s\ntds version = 7.4\nencryption = %s\n", server->name,
                    server->host, server->encrypt == MDPC_ENCRYPT_OFF ? "off" : "require");
    if (server->instance)
        g_string_append_printf(text, "instance = %s\n", server->instance);
    else
        g_string_append_printf(text, "port = %u\n", server->port);
    if (server->encrypt == MDPC_ENCRYPT_VERIFY) {
        g_string_append(text, "check certificate hostname = yes\n");
        /* By its descriptor, as the file's syntax cannot hold every path. */
        if (server->ca_file)
            g_string_append_printf(text, "ca file = /proc/self/fd/%d\n", current.ca_file);
        else
            g_string_append(text, "ca file = system\n");
    }
    return g_string_free(text, FALSE);
}

static bool install(const Server *server, GError **error) {
    if (server->encrypt == MDPC_ENCRYPT_VERIFY && server->ca_file &&
        (current.ca_file = open(server->ca_file, O_RDONLY | O_CLOEXEC)) < 0)
        return fail_errno(error, "read the ca_file", server->ca_file);

    g_autofree char *text = settings(server);
    current.file = memfd_create("freetds.conf", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", current.file);
    if (current.file < 0 || dprintf(current.file, "%s", text) < 0 || access(path, R_OK) != 0)
        return fail_errno(error, "keep FreeTDS's settings in", path);
    dbsetifile(path);
    return true;
}

static void uninstall(void) {
    if (current.file >= 0)
        close(current.file);
    if (current.ca_file >= 0)
        close(current.ca_file);
    current.file = current.ca_file = -1;
    g_clear_pointer(&current.key, g_free);
    g_cond_broadcast(&vacated);
}

bool config_enter(const Server *server, GError **error) {
    g_autofree char *key = g_strdup_printf("%s %d %s", server->name, server->encrypt,
                                           server->ca_file ? server->ca_file : "");
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    while (current.users && !g_str_equal(current.key, key))
        g_cond_wait(&vacated, &lock);
    if (!current.users) {
        current.key = g_steal_pointer(&key);
        if (!install(server, error)) {
            uninstall();
            return false;
        }
    }
    current.users++;
    return true;
}

void config_leave(void) {
    g_mutex_lock(&lock);
    if (--current.users == 0)
        uninstall();
    g_mutex_unlock(&lock);
}
