#include "model/rules/rule_context.h"

#include <string.h>

enum { STANDS_FOR = HOUR, REMEMBERED_FOR = DAY };

bool inquiry_past(Inquiry *inquiry, Time time)
{
    /* Times are whole seconds, so an equal one is not yet "after". */
    if (inquiry->now > time)
        return true;
    if (!inquiry->wake || time + 1 < inquiry->wake)
        inquiry->wake = time + 1;
    return false;
}

bool inquiry_due(Inquiry *inquiry, Time since)
{
    return inquiry_past(inquiry, since + inquiry->options->grace);
}

Finding *inquiry_raised(const Inquiry *inquiry, FindingCode code)
{
    EACH (Finding, finding, inquiry->raised)
        if (finding->code == code)
            return finding;
    return NULL;
}

G_GNUC_PRINTF(4, 0)
static Finding *raise_finding(Inquiry *inquiry, FindingCode code, Time since, const char *format,
                              va_list arguments)
{
    if (inquiry_raised(inquiry, code))
        return NULL;
    Finding finding = {code,
                       finding_type(code)->severity,
                       CERTAINTY_SEEN,
                       since,
                       .summary = g_strdup_vprintf(format, arguments),
                       .evidence = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(inquiry->raised, g_memdup2(&finding, sizeof finding));
    return each_last(inquiry->raised);
}

Finding *inquiry_raise(Inquiry *inquiry, FindingCode code, Time since, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = raise_finding(inquiry, code, since, format, arguments);
    va_end(arguments);
    return finding;
}

bool inquiry_forgets(const Inquiry *inquiry, Time when)
{
    return inquiry->now > when + STANDS_FOR + REMEMBERED_FOR;
}

Finding *inquiry_recall(Inquiry *inquiry, FindingCode code, Time when, const char *format, ...)
{
    if (inquiry_past(inquiry, when + STANDS_FOR + REMEMBERED_FOR))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = raise_finding(inquiry, code, when, format, arguments);
    va_end(arguments);
    if (finding)
        finding->faded = inquiry_past(inquiry, when + STANDS_FOR);
    return finding;
}

const char *inquiry_keep(Inquiry *inquiry, char *text)
{
    if (!inquiry->scratch)
        inquiry->scratch = g_string_chunk_new(512);
    const char *kept = g_string_chunk_insert(inquiry->scratch, text);
    g_free(text);
    return kept;
}

const char *inquiry_word(Inquiry *inquiry, const char *word)
{
    return inquiry_keep(inquiry, text_shell_word(word));
}

const char *inquiry_command(Inquiry *inquiry, const char *program)
{
    const char *context = inquiry->options->context;
    const char *namespace = inquiry_word(inquiry, inquiry->workload->namespace);
    if (!context)
        return inquiry_keep(inquiry, g_strdup_printf("%s -n %s", program, namespace));
    const char *clean = inquiry_keep(inquiry, text_clean(context, -1));
    return inquiry_keep(
        inquiry, g_strdup_printf("%s %s %s -n %s", program,
                                 g_str_equal(program, "helm") ? "--kube-context" : "--context",
                                 inquiry_word(inquiry, clean), namespace));
}

const char *inquiry_target(Inquiry *inquiry, const Side *side)
{
    const char *words = side->kind->words;
    g_autofree char *target =
        g_strdup_printf("%.*s/%s", (int)strcspn(words, " "), words, side->controller->object.name);
    return inquiry_word(inquiry, target);
}

const char *inquiry_action(Inquiry *inquiry, const char *action)
{
    return inquiry_keep(inquiry,
                        g_strjoin(" ", inquiry_command(inquiry, "rollscope"), action,
                                  inquiry_target(inquiry, inquiry->workload->edited), NULL));
}

const GPtrArray *inquiry_events(Inquiry *inquiry, const Object *about)
{
    return store_read(inquiry->workload->store, inquiry->workload, PLACE_EVENTS, NULL, about->uid);
}
