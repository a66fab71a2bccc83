#include "model/actions/config_check.h"

static bool is_listed(const Draft *draft, const Resource *resource)
{
    return store_knows(draft->workload->store, resource, draft->workload->namespace);
}

static void check_age(Draft *draft, const Config *config, Time then)
{
    Time birth = MAX(config->object.created, config->recreated);
    bool made = config->object.created > then && birth >= config->changed;
    Time time = made ? config->object.created : config->changed;
    if (time <= then)
        return;
    const char *what = made                                           ? "was made anew"
                       : config->author.certainty == CERTAINTY_LIKELY ? "likely changed"
                                                                      : "changed";
    draft_warn(draft, "%s %s %s %s ago, %s. No rollback restores it.",
               config_kind(config->object.resource), config->object.name, what,
               text_span(MAX(draft->input->time - time, 0)).text,
               made ? "so it may have changed since that revision" : "after that revision began");
}

static void check_use(Draft *draft, const ConfigUse *use, Time then)
{
    const char *kind = config_kind(use->resource);
    const Config *config = draft_find(draft, use->resource, use->name);
    bool gone = !config && is_listed(draft, use->resource);
    if (gone && use->required)
        draft_object(draft, "The new pods need %s %s, which is gone, and would not start.", kind,
                     use->name);
    else if (then && config)
        check_age(draft, config, then);
    else if (then && !gone)
        draft_warn(draft, "Whether %s %s has changed, or still exists, cannot be read.", kind,
                   use->name);
}

/* The keys are known from their field managers, and a key can have none: so this only warns. */
static void check_key(Draft *draft, const Resource *resource, json_object *reference)
{
    const Config *config = draft_find(draft, resource, lookup_text(reference, "name"));
    const char *key = lookup_text(reference, "key");
    if (config && key && config_lacks_key(config, key) && !lookup_bool(reference, "optional"))
        draft_warn(draft, "%s %s seems to have no key %s, without which the new pods do not start.",
                   config_kind(resource), config->object.name, draft_clean(draft, key));
}

static void check_keys(Draft *draft, json_object *containers)
{
    EACH_ITEM (container, containers) {
        EACH_ITEM (variable, lookup(container, "env")) {
            check_key(draft, &resource_secrets, lookup(variable, "valueFrom.secretKeyRef"));
            check_key(draft, &resource_configmaps, lookup(variable, "valueFrom.configMapKeyRef"));
        }
    }
}

/* The kubelet goes on without one, and the node may have the image, or credentials of its own. */
static void check_pull_secrets(Draft *draft, json_object *references)
{
    EACH_ITEM (reference, references) {
        const char *name = lookup_text(reference, "name");
        if (name && is_listed(draft, &resource_secrets) &&
            !draft_find(draft, &resource_secrets, name))
            draft_warn(draft, "Pull Secret %s is gone, so the image may not be pulled.",
                       draft_clean(draft, name));
    }
}

void configs_check(Draft *draft, json_object *template, Time then)
{
    g_autoptr(Template) seen = draft_template(draft, template);
    EACH (ConfigUse, use, seen->uses)
        check_use(draft, use, then);
    check_keys(draft, lookup(template, "spec.initContainers"));
    check_keys(draft, lookup(template, "spec.containers"));
    check_pull_secrets(draft, lookup(template, "spec.imagePullSecrets"));
}
