#include "app/session/crash_fetcher.h"

#include "app/session/last_words.h"
#include "model/redact/crash_log.h"

enum {
    MOST_AT_ONCE = 8,
    /* Logs that nobody is looking at leave room for those that somebody is. */
    BACKGROUND_AT_ONCE = 4,
    BACKGROUND_BURST = 20, /* After which one more is allowed each second. */
};

struct CrashFetcher {
    KubeClient *client;
    Model *model;
    FetchedFunc fetched;
    void *data;
    GQueue wanted;        /* Pod */
    GPtrArray *in_flight; /* LastWords */
    bool wants_all;
    int allowance;
    guint timer; /* Runs while the allowance is not full. */
};

static void send_next(CrashFetcher *fetcher);

static void on_last_words(LastWords *words, const Pod *pod, const char *text, void *data)
{
    CrashFetcher *fetcher = data;
    g_autoptr(json_object) answer = redact_crash_log(&pod->meta, text);
    fetcher->fetched(&pod->meta, answer, fetcher->data);
    g_ptr_array_remove_fast(fetcher->in_flight, words);
    send_next(fetcher);
}

static gboolean refill(gpointer data)
{
    CrashFetcher *fetcher = data;
    fetcher->allowance++;
    send_next(fetcher);
    if (fetcher->allowance < BACKGROUND_BURST)
        return G_SOURCE_CONTINUE;
    fetcher->timer = 0;
    return G_SOURCE_REMOVE;
}

static Pod *next_pod(CrashFetcher *fetcher)
{
    if (fetcher->wanted.length)
        return fetcher->in_flight->len < MOST_AT_ONCE ? g_queue_pop_head(&fetcher->wanted) : NULL;
    if (!fetcher->wants_all || !fetcher->allowance || fetcher->in_flight->len >= BACKGROUND_AT_ONCE)
        return NULL;
    Pod *pod = model_take_crash_log_request(fetcher->model, NULL);
    fetcher->allowance -= pod != NULL;
    if (pod && !fetcher->timer)
        fetcher->timer = g_timeout_add_seconds(1, refill, fetcher);
    return pod;
}

static void send_next(CrashFetcher *fetcher)
{
    for (Pod *pod; (pod = next_pod(fetcher));)
        g_ptr_array_add(fetcher->in_flight,
                        last_words_new(fetcher->client, pod, on_last_words, fetcher));
}

void crash_fetcher_want(CrashFetcher *fetcher, const Workload *workload)
{
    EACH (const Finding, finding, workload->findings) {
        const char *uid = finding->awaited_log;
        Pod *pod = uid ? model_take_crash_log_request(fetcher->model, uid) : NULL;
        if (pod)
            g_queue_push_tail(&fetcher->wanted, pod);
    }
    send_next(fetcher);
}

void crash_fetcher_want_all(CrashFetcher *fetcher)
{
    fetcher->wants_all = true;
    send_next(fetcher);
}

CrashFetcher *crash_fetcher_new(KubeClient *client, Model *model, FetchedFunc fetched, void *data)
{
    CrashFetcher *fetcher = g_new(CrashFetcher, 1);
    *fetcher = (CrashFetcher){client, model, fetched, data, .allowance = BACKGROUND_BURST};
    fetcher->in_flight = g_ptr_array_new_with_free_func((GDestroyNotify)last_words_free);
    return fetcher;
}

void crash_fetcher_free(CrashFetcher *fetcher)
{
    g_clear_handle_id(&fetcher->timer, g_source_remove);
    g_ptr_array_unref(fetcher->in_flight);
    g_queue_clear_full(&fetcher->wanted, object_unref);
    g_free(fetcher);
}
