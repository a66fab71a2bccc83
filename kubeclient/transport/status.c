#include "kubeclient/transport/status.h"

#include "kubeclient/json/json_get.h"

#include <string.h>

#define MAX_MESSAGE 4096
#define MAX_EXCERPT 160

static const struct {
    int code;
    KubeError error;
} ERRORS[] = {
    {400, KUBE_ERROR_INVALID},   {401, KUBE_ERROR_UNAUTHORIZED}, {403, KUBE_ERROR_FORBIDDEN},
    {404, KUBE_ERROR_NOT_FOUND}, {409, KUBE_ERROR_CONFLICT},     {410, KUBE_ERROR_EXPIRED},
    {415, KUBE_ERROR_INVALID},   {422, KUBE_ERROR_INVALID},
};

/* Returns the first words of a proxy's error page, without HTML tags. */
static char *excerpt(const char *text)
{
    GString *words = g_string_new(NULL);
    bool in_tag = false;
    for (const char *at = text; at && *at && words->len < MAX_EXCERPT; at++) {
        in_tag |= *at == '<';
        if (!in_tag && g_ascii_isgraph(*at))
            g_string_append_c(words, *at);
        else if (words->len > 0 && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        in_tag &= *at != '>';
    }
    return g_strchomp(g_string_free(words, FALSE));
}

static char *describe(int code, const char *message, const char *text)
{
    if (code == 401)
        return g_strdup("the server rejected the credentials (401 Unauthorized); they may have "
                        "expired, so log in to the cluster again");
    if (code >= 300 && code < 400)
        return g_strdup_printf("the server answered with a redirect (HTTP %d), which is never "
                               "followed; check its address in the kubeconfig",
                               code);
    if (message) {
        g_autofree char *valid = g_utf8_make_valid(message, (gssize)strnlen(message, MAX_MESSAGE));
        return code >= 429 ? g_strdup_printf("%s (HTTP %d)", valid, code) : g_steal_pointer(&valid);
    }
    g_autofree char *words = excerpt(text);
    return g_strdup_printf("the server, or a proxy in front of it, answered HTTP %d%s%s", code,
                           *words ? ": " : "", words);
}

GError *kube_status_error(int code, json_object *status, const char *text)
{
    KubeError error = KUBE_ERROR_SERVER;
    for (size_t i = 0; i < G_N_ELEMENTS(ERRORS); i++)
        if (ERRORS[i].code == code)
            error = ERRORS[i].error;
    g_autofree char *message = describe(code, kube_json_text(status, "message"), text);
    return g_error_new_literal(KUBE_ERROR, error, message);
}

bool kube_status_version_too_large(json_object *status)
{
    json_object *causes = kube_json_get(kube_json_get(status, "details"), "causes");
    for (size_t i = 0; i < kube_json_length(causes); i++) {
        const char *reason = kube_json_text(json_object_array_get_idx(causes, i), "reason");
        if (g_strcmp0(reason, "ResourceVersionTooLarge") == 0)
            return true;
    }
    return false;
}
