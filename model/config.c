#include "model/config.h"

#include "model/attribution.h"
#include "model/lookup.h"
#include "model/mask.h"
#include "model/shared.h"

const char *config_kind(const Resource *resource)
{
    return resource == &resource_secrets ? "Secret" : "ConfigMap";
}

static void config_clear(gpointer data)
{
    Config *config = data;
    g_free(config->resource_version);
    g_free(config->marks);
    shared_unref(config->keys);
    shared_unref(config->writer);
    g_clear_pointer(&config->data, g_array_unref);
    g_array_unref(config->hints);
}

/* managedFields names the keys and dates their writers, though it holds no value. */
static void read_writers(Config *config, json_object *cleaned)
{
    static const char *const members[] = {"fieldsV1.f:data", "fieldsV1.f:stringData",
                                          "fieldsV1.f:binaryData"};
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    json_object *last = NULL;
    EACH_ITEM (entry, lookup(cleaned, "metadata.managedFields")) {
        guint before = keys->len;
        for (guint i = 0; i < G_N_ELEMENTS(members); i++)
            EACH_MEMBER (key, lookup(entry, members[i]))
                if (g_str_has_prefix(member_key(key), "f:"))
                    g_ptr_array_add(keys, (char *)member_key(key) + 2);
        Time time = keys->len > before ? lookup_time(entry, "time") : 0;
        if (time && time >= config->written) {
            config->written = time;
            last = entry;
        }
    }
    config->writer = lookup_shared(last, "manager");
    g_ptr_array_sort(keys, text_compare);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < keys->len; i++)
        if (!i || !g_str_equal(keys->pdata[i], keys->pdata[i - 1]))
            text_list(names, " ", "%s", (const char *)keys->pdata[i]);
    config->keys = shared_new(names->str);
}

static Fields *plain_fields(json_object *map)
{
    Fields *fields = fields_new();
    EACH_MEMBER (member, map)
        if (lookup_text(member_value(member), NULL))
            fields_add(fields, member_key(member), lookup_text(member_value(member), NULL));
    fields_sort(fields);
    return fields;
}

static Object *read_config(const Resource *resource, json_object *cleaned)
{
    Config *config =
        object_new(sizeof *config, cleaned, object_place_by_name(resource, cleaned), config_clear);
    config->resource_version = g_strdup(lookup_text(cleaned, "metadata.resourceVersion"));
    config->marks = g_strdup(lookup_text(cleaned, "metadata." CONFIG_MARKS));
    config->hints = plain_fields(lookup(cleaned, "metadata.annotations"));
    config->data = lookup(cleaned, "data") ? plain_fields(lookup(cleaned, "data")) : NULL;
    read_writers(config, cleaned);
    return &config->object;
}

static void find_operator(Config *config, const Actors *actors)
{
    EACH_FIELD (hint, config->hints) {
        if ((config->keeper = actors_match(actors, BY_VERSION, hint->path))) {
            config->version = hint->value;
            return;
        }
    }
    const Actor *writer = config->writer ? actors_match(actors, BY_MANAGER, config->writer) : NULL;
    config->keeper = writer && writer->role == ROLE_RELOADER ? writer : NULL;
}

static const char *writer_of(const Config *config, const Actors *actors)
{
    if (config->keeper && !(config->writer && actors_match(actors, BY_MANAGER, config->writer)))
        return config->keeper->id;
    return attribute_manager(actors, config->writer ? &(Manager){.name = config->writer} : NULL,
                             NULL);
}

static void set_changed(Config *config, const Update *update, Certainty certainty)
{
    bool dated = !update->watched && config->written > config->changed;
    config->changed = dated ? config->written : update->time;
    config->hollow = false;
    config->author =
        (Author){writer_of(config, store_options(update->store)->actors),
                 certainty == CERTAINTY_SEEN && !update->watched ? CERTAINTY_REBUILT : certainty};
}

static char *changed_keys(const Config *before, const Config *after)
{
    g_autoptr(GPtrArray) changes = fields_diff(before->data, after->data);
    GString *keys = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++)
        text_list(keys, ", ", "%s", ((const Change *)changes->pdata[i])->path);
    return g_string_free(keys, FALSE);
}

/* Metadata alone: a write that changed none of it must have changed the data. One that changed a
 * label as well cannot be told from one that changed only the label, and is taken for that. */
static bool looks_changed(const Config *before, const Config *after, bool watched)
{
    if (before->keys != after->keys && *before->keys && *after->keys)
        return true;
    if (before->version && after->version && before->writer == after->writer)
        return false; /* The operator's version would have moved. */
    if (!watched)
        return after->written > before->written;
    return !mask_differs(before->marks, after->marks) && after->written >= before->written &&
           *after->keys;
}

/* Returns what to say of the data, or NULL if nothing shows that it changed. */
static char *compare_data(const Config *before, Config *after, const Update *update, bool recreated)
{
    bool new_version =
        before->version && after->version && mask_differs(before->version, after->version);
    if (before->data && after->data) {
        g_autofree char *keys = changed_keys(before, after);
        after->hollow |= new_version;
        if (!*keys)
            return new_version ? g_strdup("has a new version, with the same data") : NULL;
        set_changed(after, update, CERTAINTY_SEEN);
        g_autofree char *shown = text_shorten(keys, 120);
        return g_strconcat("changed: ", shown, NULL);
    }
    if (new_version) {
        set_changed(after, update, CERTAINTY_SEEN);
        return g_strdup_printf("changed: version %s → %s", before->version, after->version);
    }
    if (recreated || !looks_changed(before, after, update->watched))
        return NULL;
    set_changed(after, update, CERTAINTY_LIKELY);
    return g_strdup("changed");
}

static Entry *entry_about(const Config *config, Time time, Author author, const char *what)
{
    return entry_new(
        ENTRY_SECRET, time, author,
        g_strjoin(" ", config_kind(config->object.resource), config->object.name, what, NULL));
}

Entry *config_last_change(const Config *config)
{
    return entry_about(config, config->changed, config->author, "last changed");
}

static void tell(const Update *update, const Config *config, const char *actor, const char *what)
{
    Author author = {actor, update->watched ? CERTAINTY_SEEN : CERTAINTY_REBUILT};
    g_autoptr(Entry) entry = entry_about(config, update->time, author, what);
    store_tell(update->store, &config->object, entry);
}

static void succeed(const Config *before, Config *after, const Update *update, bool recreated)
{
    after->changed = before->changed;
    after->author = before->author;
    after->hollow = before->hollow;
    if (!recreated) {
        after->recreated = before->recreated;
        after->absent_since = before->absent_since;
        if (!g_strcmp0(before->resource_version, after->resource_version))
            return;
    }
    g_autofree char *what = compare_data(before, after, update, recreated);
    if (what && after->hollow) {
        tell(update, after, writer_of(after, store_options(update->store)->actors), what);
    } else if (what) {
        g_autoptr(Entry) entry = entry_about(after, after->changed, after->author, what);
        store_tell(update->store, &after->object, entry);
    }
}

static void arrive(Config *config, const Update *update)
{
    const char *writer = writer_of(config, store_options(update->store)->actors);
    const Config *departed = store_departed(&config->object, &config->absent_since);
    config->author = (Author){writer, CERTAINTY_LIKELY};
    if (!update->initial)
        tell(update, config, writer, departed ? "was made again" : "was made");
    if (departed) {
        config->recreated = update->time;
        succeed(departed, config, update, true);
    } else if (config->written > config->object.created) {
        config->changed = config->written;
    }
}

static void config_update(const Update *update)
{
    Config *before = (Config *)update->before, *after = (Config *)update->after;
    if (after)
        find_operator(after, store_options(update->store)->actors);
    if (before && after) {
        succeed(before, after, update, false);
    } else if (after) {
        arrive(after, update);
    } else if (before && !update->initial) {
        tell(update, before, ACTOR_UNKNOWN, "was deleted");
        store_keep_departed(update->before, update->time);
    }
}

static Object *read_secret(json_object *cleaned)
{
    Release *release = release_read(cleaned);
    return release ? &release->object : read_config(&resource_secrets, cleaned);
}

static void secret_update(const Update *update)
{
    if (release_is(update->after ? update->after : update->before))
        release_update(update);
    else
        config_update(update);
}

static Object *read_configmap(json_object *cleaned)
{
    return read_config(&resource_configmaps, cleaned);
}

#define SHAPE_CONFIG                                                                               \
    SHAPE_IDENTITY "labels,finalizers," SHAPE_OWNER "," SHAPE_ANNOTATIONS                          \
                   ",managedFields{manager,time,fieldsV1{f:data,f:stringData,f:binaryData}}}"

const char *const resource_secrets_with_data = SHAPE_CONFIG ",data";

const Resource resource_secrets = {
    .plural = "secrets",
    .api = "/api/v1",
    .shape = SHAPE_CONFIG,
    .metadata_only = true,
    .read = read_secret,
    .update = secret_update,
};

const Resource resource_configmaps = {
    .plural = "configmaps",
    .api = "/api/v1",
    .shape = SHAPE_CONFIG,
    .metadata_only = true,
    .read = read_configmap,
    .update = config_update,
};
