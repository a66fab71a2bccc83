#include "model/workload/crash_logs.h"

#include "model/redact/crash_log.h"
#include "model/store/store_private.h"
#include "util/json_path.h"

static void crash_log_free(gpointer data)
{
    CrashLog *log = data;
    object_unref(log->pod);
    g_strfreev(log->lines);
    g_free(log);
}

static CrashLog *find(const Store *store, const char *uid)
{
    return store->crash_logs ? g_hash_table_lookup(store->crash_logs, uid) : NULL;
}

const CrashLog *crash_logs_find(const Store *store, const char *uid)
{
    return find(store, uid);
}

static CrashLog *find_or_add(Store *store, const char *uid)
{
    if (!store->crash_logs)
        store->crash_logs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, crash_log_free);
    if (!find(store, uid))
        g_hash_table_insert(store->crash_logs, g_strdup(uid), g_new0(CrashLog, 1));
    return find(store, uid);
}

/* The restart count cannot tell crashes apart: it rises when the next instance starts. */
static bool is_same_crash(const Pod *one, const Pod *other)
{
    return one->trouble->last_exit->container == other->trouble->last_exit->container &&
           one->trouble->last_exit->finished == other->trouble->last_exit->finished;
}

const CrashLog *crash_logs_ask(Store *store, const Pod *pod)
{
    CrashLog *log = find_or_add(store, pod->meta.uid);
    if (log->pod && is_same_crash(log->pod, pod) && !log->in_queue.data)
        return log;
    Pod *before = log->pod;
    log->pod = object_ref((Pod *)pod);
    object_unref(before);
    log->awaited = true;
    if (!log->in_queue.data) {
        log->in_queue.data = log;
        g_queue_push_tail_link(&store->crash_log_requests, &log->in_queue);
    }
    return log;
}

static bool dequeue(Store *store, CrashLog *log)
{
    if (!log || !log->in_queue.data)
        return false;
    g_queue_unlink(&store->crash_log_requests, &log->in_queue);
    log->in_queue.data = NULL;
    return true;
}

Pod *crash_logs_take(Store *store, const char *uid)
{
    CrashLog *log = uid ? find(store, uid) : g_queue_peek_head(&store->crash_log_requests);
    return dequeue(store, log) ? object_ref(log->pod) : NULL;
}

void crash_logs_answer(Store *store, const Object *pod, json_object *answer)
{
    if (!pod || !lookup_is(answer, "metadata.uid", pod->uid))
        return;
    CrashLog *log = find_or_add(store, pod->uid);
    log->answered = store->now;
    log->awaited = log->in_queue.data != NULL;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    guint count = 0;
    EACH_ITEM (line, lookup(answer, "log"))
        if (lookup_text(line, NULL) && count++ < CRASH_LOG_LINES)
            g_strv_builder_add(lines, lookup_text(line, NULL));
    /* A fetch that failed leaves the lines of the crash before. */
    if (count) {
        g_strfreev(log->lines);
        log->lines = g_strv_builder_end(lines);
    }
    store_touch(store, pod);
}

void crash_logs_forget(Store *store, const Object *pod)
{
    CrashLog *log = find(store, pod->uid);
    dequeue(store, log);
    if (log)
        g_hash_table_remove(store->crash_logs, pod->uid);
}
