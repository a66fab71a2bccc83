#include "app/alerts/notifier.h"

#include "app/alerts/shell_queue.h"
#include "app/common/output.h"

enum {
    TIMEOUT_MILLIS = 30 * 1000,
    LAST_MILLIS = 2000, /* How long the program's exit waits for the queue. */
    MOST_WAITING = 1000,
    LONGEST_TEXT = 500,
};

struct Notifier {
    Session *session;
    Alerts *alerts;
    ShellQueue *queue;
};

static char *sentence(const Alert *alert)
{
    TextSpan lasted = text_span(MAX(alert->lasted, 0));
    const char *in = *alert->context ? " in " : "";
    switch (alert->event) {
    case ALERT_RAISED:
        return g_strdup_printf("%s%s%s: %s", severity_name(alert->severity), in, alert->context,
                               alert->summary);
    case ALERT_RESOLVED:
        return g_strdup_printf("resolved%s%s after %s: %s", in, alert->context, lasted.text,
                               alert->summary);
    case ALERT_BLIND:
        return g_strdup_printf("not live%s%s, so trouble goes unreported: %s", in, alert->context,
                               alert->summary);
    default:
        return g_strdup_printf("live again%s%s after %s", in, alert->context, lasted.text);
    }
}

/* Slack reads <!channel> as a mention and <URL|text> as a link, and desktops read <b> as markup. */
static char *alert_text(const Alert *alert)
{
    g_autofree char *raw = sentence(alert);
    g_autofree char *clean = text_clean(raw, -1);
    g_autofree char *brief = text_shorten(clean, LONGEST_TEXT);
    GString *text = g_string_new(brief);
    g_string_replace(text, "<", "‹", 0);
    g_string_replace(text, ">", "›", 0);
    return g_string_free(text, FALSE);
}

char *notifier_line(const Alert *alert)
{
    static const char *const events[] = {[ALERT_RAISED] = "raised",
                                         [ALERT_RESOLVED] = "resolved",
                                         [ALERT_BLIND] = "blind",
                                         [ALERT_SEEING] = "seeing"};
    json_object *workloads = json_object_new_array();
    EACH (const char, name, alert->workloads)
        json_object_array_add(workloads, json_object_new_string(name));

    g_autofree char *text = alert_text(alert);
    g_autoptr(json_object) object = json_object_new_object();
    output_add_text(object, "event", events[alert->event]);
    output_add_text(object, "id", alert->id);
    output_add_time(object, "time", alert->time);
    output_add_context(object, alert->context);
    output_add_text(object, "severity", severity_name(alert->severity));
    output_add_text(object, "text", text);
    json_object_object_add(object, "workloads", workloads);
    int layout = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    return g_strconcat(json_object_to_json_string_ext(object, layout), "\n", NULL);
}

static void on_alert(const Alert *alert, void *data)
{
    const Notifier *notifier = data;
    g_autofree char *line = notifier_line(alert);
    shell_queue_add(notifier->queue, line);
}

/* The command itself is not quoted, since a webhook's address is a secret. */
static void on_failed(const char *problem, void *data)
{
    const Notifier *notifier = data;
    g_autofree char *text = g_strconcat("the --notify command ", problem, NULL);
    session_notice(notifier->session, text);
}

Notifier *notifier_new(Session *session, const char *name, const char *command)
{
    if (!command)
        return NULL;
    Notifier *notifier = g_new(Notifier, 1);
    ShellQueueSpec spec = {command, TIMEOUT_MILLIS, MOST_WAITING, on_failed, notifier};
    *notifier =
        (Notifier){session, alerts_new(session, name, on_alert, notifier), shell_queue_new(&spec)};
    return notifier;
}

static gboolean set_late(gpointer late)
{
    *(bool *)late = true;
    return G_SOURCE_CONTINUE;
}

void notifier_free(Notifier *notifier)
{
    alerts_free(notifier->alerts);
    bool late = false;
    guint timer = g_timeout_add(LAST_MILLIS, set_late, &late);
    while (!late && shell_queue_length(notifier->queue))
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);

    guint left = shell_queue_length(notifier->queue);
    g_autofree char *problem =
        g_strdup_printf("was stopped at exit, with %u notice%s unsent", left, text_plural(left));
    if (left)
        on_failed(problem, notifier);
    shell_queue_free(notifier->queue);
    g_free(notifier);
}
