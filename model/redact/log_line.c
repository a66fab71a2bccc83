#include "model/redact/log_line.h"

#include "util/text.h"

#include <string.h>

char *log_line_container(const Pod *pod, const Template *template)
{
    if (pod->trouble->container || !pod->containers)
        return g_strdup(pod->trouble->container);
    return text_among(template->container, pod->containers)
               ? g_strdup(template->container)
               : g_strndup(pod->containers, strcspn(pod->containers, " "));
}

bool log_line_crash_is_previous(const Pod *pod)
{
    return pod->restarts && pod->trouble->last_exit && !pod->trouble->last_exit->is_current &&
           (pod->state == POD_CRASHING || pod->state == POD_OOM_KILLED);
}

/* Many programs colour their logs, and text_clean() alone would leave "[32m" in the text. */
char *log_line_clean(const char *raw, gsize length)
{
    const char *at = raw, *end = raw + length;
    g_autoptr(GString) plain = g_string_sized_new(length);
    for (const char *escape; (escape = memchr(at, '\033', end - at));) {
        const char *final =
            escape[1] == '[' ? escape + 2 + strspn(escape + 2, "0123456789;:") : NULL;
        bool color = final && (*final == 'm' || *final == 'K');
        g_string_append_len(plain, at, escape - at + !color);
        at = color ? final + 1 : escape + 1;
    }
    g_string_append_len(plain, at, end - at - (end > at && end[-1] == '\r'));
    return text_clean(plain->str, (gssize)plain->len);
}
