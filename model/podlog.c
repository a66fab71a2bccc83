#include "model/podlog.h"

#include "model/text.h"

#include <string.h>

char *podlog_container(const Pod *pod, const Template *template)
{
    if (pod->container || !pod->containers)
        return g_strdup(pod->container);
    const char *preferred =
        fields_get_key(template->fields, "annotations", "kubectl.kubernetes.io/default-container");
    if (text_among(preferred, pod->containers))
        return g_strdup(preferred);

    /* The kubelet sorts them by name, which often puts a proxy first. */
    g_auto(GStrv) names = g_strsplit(pod->containers, " ", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strdup_printf("containers[%s].image", *name);
        if (!g_strcmp0(fields_get(template->fields, path), template_image(template)))
            return g_strdup(*name);
    }
    return g_strdup(names[0]);
}

/* Many programs colour their logs; cleaning alone would leave "[32m" all over them. */
char *podlog_clean(const char *raw, gsize length)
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
