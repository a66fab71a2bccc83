#include "app/dashboard/yaml.h"

#include "kubeclient/path.h"
#include "kubeclient/request.h"

#include "model/redact/digest_aliases.h"
#include <string.h>
#include <yaml.h>

#include "model/redact/scrub.h"

struct DashboardYaml {
    Ui *ui;
    Session *session;
    const Resource *resource;
    char *uid; /* The workload's uid, so that digests get the same aliases as on its tabs. */
    KubeRequest *request;
};

/* Whether YAML would read the string as a number, a boolean or null. */
static bool needs_quotes(const char *text)
{
    char *end = NULL;
    g_ascii_strtod(text, &end);
    return !*end || text_among(text, "true false yes no on off null ~");
}

static int add_scalar(yaml_document_t *document, const char *text, bool string,
                      DigestAliases *aliases)
{
    g_autofree char *shown = digest_aliases_show(aliases, text, NULL);
    bool quoted = string && needs_quotes(shown);
    return yaml_document_add_scalar(document, NULL, (yaml_char_t *)shown, -1,
                                    quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                           : YAML_ANY_SCALAR_STYLE);
}

static int add_node(yaml_document_t *document, json_object *value, DigestAliases *aliases)
{
    int node = 0;
    if (json_object_is_type(value, json_type_object)) {
        node = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
        json_object_object_foreach (value, key, member) {
            int left = add_scalar(document, key, true, aliases);
            int right = add_node(document, member, aliases);
            if (left && right)
                yaml_document_append_mapping_pair(document, node, left, right);
        }
    } else if (json_object_is_type(value, json_type_array)) {
        node = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            int item = add_node(document, json_object_array_get_idx(value, i), aliases);
            if (item)
                yaml_document_append_sequence_item(document, node, item);
        }
    } else {
        node = add_scalar(document, value ? json_object_get_string(value) : "null",
                          json_object_is_type(value, json_type_string), aliases);
    }
    return node;
}

static int append_output(void *text, unsigned char *bytes, size_t size)
{
    g_string_append_len(text, (const char *)bytes, (gssize)size);
    return 1;
}

static char *yaml_of(json_object *redacted, DigestAliases *aliases)
{
    GString *text = g_string_new(NULL);
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_node(&document, redacted, aliases);

    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document); /* This also frees the document. */
    yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return g_strchomp(g_string_free(text, FALSE));
}

static void on_reply(const KubeReply *reply, void *data)
{
    const DashboardYaml *yaml = data;
    if (reply->error) {
        g_autofree char *message = text_scrub(reply->error->message);
        ui_show_error(yaml->ui, message);
        return;
    }
    json_object *metadata = lookup_map(reply->body, "metadata");
    if (metadata)
        json_object_object_del(metadata, "managedFields");
    redact_object(session_redactor(yaml->session), yaml->resource, reply->body);

    const Workload *workload = model_workload(session_model(yaml->session), yaml->uid);
    g_autoptr(DigestAliases) fresh = workload ? NULL : digest_aliases_new();
    g_autofree char *text = yaml_of(reply->body, workload ? workload->aliases : fresh);
    ui_show_text(yaml->ui, text);
}

DashboardYaml *dashboard_yaml_new(Ui *ui, Session *session, const Workload *workload,
                                  const char *pod)
{
    const Resource *resource = pod ? &resource_pods : workload->edited->kind->resource;
    g_autofree char *path = kube_path(resource->api, workload->namespace, resource->plural,
                                      pod ? pod : workload->name, NULL);
    DashboardYaml *yaml = g_new(DashboardYaml, 1);
    *yaml = (DashboardYaml){ui, session, resource, g_strdup(workload->uid)};
    yaml->request = kube_request_new(session_client(session), &(KubeRequestSpec){KUBE_GET, path},
                                     on_reply, yaml);
    return yaml;
}

void dashboard_yaml_free(DashboardYaml *yaml)
{
    kube_request_free(yaml->request);
    g_free(yaml->uid);
    g_free(yaml);
}
