/* `rollscope timeline` */
#include "app/alerts/notifier.h"
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/interrupt.h"
#include "app/common/output.h"
#include "app/session/session_set.h"
#include "app/session/timeline_stream.h"
#include "util/print.h"

typedef struct {
    const Invocation *invocation;
    int context_width;
    GPtrArray *held; /* Line: the past of several contexts, until all of it can be sorted. */
    bool closed;
} Output;

/* One context's part of the timeline. */
typedef struct {
    Output *output;
    Session *session;
    TimelineStream *stream;
    Notifier *notifier;
    SessionListener *listener;
    bool in_gap;
    bool failed;
} Printer;

typedef struct {
    const Printer *printer;
    Time time;
    char *text;
} Line;

static void line_free(gpointer data)
{
    Line *line = data;
    g_free(line->text);
    g_free(line);
}

static char *entry_line(const Printer *printer, const Entry *entry)
{
    const Invocation *invocation = printer->output->invocation;
    const char *label = session_label(printer->session);
    if (invocation->options.output == OUTPUT_JSON) {
        g_autoptr(json_object) object = output_entry_json(entry);
        json_add_context(object, session_context(printer->session));
        return g_strdup(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN |
                                                                   JSON_C_TO_STRING_NOSLASHESCAPE));
    }
    g_autofree char *text =
        output_entry_text(invocation->settings, entry, !invocation->arguments[0]);
    return label ? g_strdup_printf("%-*s  %s", printer->output->context_width, label, text)
                 : g_steal_pointer(&text);
}

static void print_line(Output *output, const char *text)
{
    output->closed = output->closed || print(stdout, "%s\n", text) < 0 || !output_flush();
}

static void print_entry(const Entry *entry, G_GNUC_UNUSED const Workload *workload, void *data)
{
    const Printer *printer = data;
    Output *output = printer->output;
    g_autofree char *text = entry_line(printer, entry);
    if (output->held) {
        Line line = {printer, entry->time, g_steal_pointer(&text)};
        g_ptr_array_add(output->held, g_memdup2(&line, sizeof line));
        return;
    }
    print_line(output, text);
}

static int by_time(gconstpointer one, gconstpointer other)
{
    Time a = (*(Line *const *)one)->time, b = (*(Line *const *)other)->time;
    return (a > b) - (a < b);
}

static void print_held(Output *output)
{
    g_autoptr(GPtrArray) lines = g_steal_pointer(&output->held);
    if (!lines)
        return;
    g_ptr_array_sort(lines, by_time);
    EACH (const Line, line, lines)
        if (!line->printer->failed)
            print_line(output, line->text);
}

/* Prints a line when a gap ends. The model has an entry only for the start of a gap. */
static void mark_gap_end(void *data)
{
    Printer *printer = data;
    const Entry *gap = each_last(model_gaps(session_model(printer->session)));
    if (printer->in_gap && gap && gap->until &&
        printer->output->invocation->options.output == OUTPUT_TEXT) {
        g_autofree char *summary = g_strconcat("live again; it was ", gap->summary, NULL);
        Entry end = *gap;
        end.time = gap->until;
        end.summary = summary;
        if (end.time >= session_since(printer->session))
            print_entry(&end, NULL, printer);
    }
    printer->in_gap = gap && !gap->until;
}

static Printer *printer_new(Output *output, Session *session)
{
    const Invocation *invocation = output->invocation;
    const char *name = invocation->arguments[0];
    Printer *printer = g_new(Printer, 1);
    *printer = (Printer){output, session, timeline_stream_new(session, name, print_entry, printer)};
    printer->listener =
        session_add_listener(session, &(SessionListener){.changed = mark_gap_end, .data = printer});
    printer->notifier = notifier_new(session, name, invocation->options.notify);
    return printer;
}

static void printer_free(gpointer data)
{
    Printer *printer = data;
    timeline_stream_free(printer->stream);
    session_remove_listener(printer->session, printer->listener);
    g_clear_pointer(&printer->notifier, notifier_free);
    g_free(printer);
}

/* From here on, a signal lets the sessions close their recordings and send their notices. */
static Interrupt *take_signals(const GPtrArray *sessions)
{
    Interrupt *interrupt = interrupt_new();
    interrupt_add_hangup(interrupt);
    interrupt_drop_output();
    EACH (Session, session, sessions)
        session_set_interrupt(session, interrupt);
    return interrupt;
}

static void follow_until_stopped(Output *output, const Interrupt *interrupt)
{
    guint watch = output_watch(&output->closed);
    while (!output->closed && !interrupt->received)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(watch);
}

ExitCode timeline_run(const Invocation *invocation)
{
    bool follow = invocation->options.follow;
    g_autoptr(GError) error = NULL;
    g_autoptr(Interrupt) interrupt = NULL; /* It outlives the sessions. */
    g_autoptr(GPtrArray) sessions =
        invocation_open_sessions(invocation, follow ? SESSION_FOLLOW : SESSION_ONCE, &error);
    if (!sessions)
        return error_report(error);
    if (follow)
        interrupt = take_signals(sessions);

    Output output = {invocation, session_set_name_width(sessions),
                     sessions->len > 1 ? g_ptr_array_new_with_free_func(line_free) : NULL};
    g_autoptr(GPtrArray) printers = g_ptr_array_new_with_free_func(printer_free);
    EACH (Session, session, sessions)
        g_ptr_array_add(printers, printer_new(&output, session));
    Answers answers = {0};
    EACH (Printer, printer, printers) {
        printer->failed = !timeline_stream_load(printer->stream, &error);
        answers.given += !printer->failed;
        if (printer->failed)
            answers_fail(&answers, printer->session, g_steal_pointer(&error));
    }
    print_held(&output);

    bool incomplete = false;
    EACH (const Printer, printer, printers) {
        if (printer->failed)
            continue;
        sources_print_notes(printer->session, invocation->settings);
        incomplete |= sources_lack_workloads(printer->session);
    }
    ExitCode code = answers_finish(&answers);
    if (!follow || !answers.given)
        return incomplete ? EXIT_UNAVAILABLE : code;
    follow_until_stopped(&output, interrupt);
    return EXIT_DONE;
}
