/* `rollscope timeline` */
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/interrupt.h"
#include "app/common/output.h"
#include "app/session/timeline_stream.h"

#include "app/alerts/notifier.h"
#include <stdio.h>

typedef struct {
    const Invocation *invocation;
    Session *session;
    bool in_gap;
    bool closed;
} Printer;

static void print_entry(const Entry *entry, G_GNUC_UNUSED const Workload *workload, void *data)
{
    Printer *printer = data;
    const Invocation *invocation = printer->invocation;
    if (invocation->options.output == OUTPUT_JSON) {
        g_autoptr(json_object) object = output_entry_json(entry);
        output_json(object, true);
    } else {
        g_autofree char *line =
            output_entry_text(invocation->settings, entry, !invocation->arguments[0]);
        puts(line);
    }
    printer->closed |= !output_flush();
}

/* Prints a line when a gap ends. The model has an entry only for the start of a gap. */
static void mark_gap_end(void *data)
{
    Printer *printer = data;
    const Entry *gap = each_last(model_gaps(session_model(printer->session)));
    if (printer->in_gap && gap && gap->until &&
        printer->invocation->options.output == OUTPUT_TEXT) {
        g_autofree char *summary = g_strconcat("live again; it was ", gap->summary, NULL);
        Entry end = *gap;
        end.time = gap->until;
        end.summary = summary;
        if (end.time >= session_since(printer->session))
            print_entry(&end, NULL, printer);
    }
    printer->in_gap = gap && !gap->until;
}

ExitCode timeline_run(const Invocation *invocation)
{
    bool follow = invocation->options.follow;
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session =
        invocation_open_session(invocation, follow ? SESSION_FOLLOW : SESSION_ONCE, &error);
    if (!session)
        return error_report(error);

    Printer printer = {invocation, session};
    g_autoptr(TimelineStream) stream =
        timeline_stream_new(session, invocation->arguments[0], print_entry, &printer);
    session_add_listener(session, &(SessionListener){.changed = mark_gap_end, .data = &printer});
    g_autoptr(Notifier) notifier =
        notifier_new(session, invocation->arguments[0], invocation->options.notify);
    if (!timeline_stream_load(stream, &error))
        return error_report(error);
    sources_print_notes(session, invocation->settings);
    if (!follow)
        return sources_failed(session, true) ? EXIT_UNAVAILABLE : EXIT_DONE;

    g_autoptr(Interrupt) interrupt = interrupt_new();
    guint watch = output_watch(&printer.closed);
    while (!printer.closed && !interrupt->received)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(watch);
    return EXIT_DONE;
}
