#include "model/actions/plan_builder.h"

#include "model/actions/owner_warnings.h"

#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *text = g_strdup_vprintf(format, arguments);                                   \
    va_end(arguments)

void draft_refuse(Draft *draft, const char *format, ...)
{
    FORMATTED(text, format);
    preview_refuse(draft->preview, text);
}

void draft_object(Draft *draft, const char *format, ...)
{
    FORMATTED(text, format);
    draft_premise(draft, format); /* The text itself may count seconds. */
    preview_object(draft->preview, draft->input->request.force, text);
}

void draft_warn(Draft *draft, const char *format, ...)
{
    FORMATTED(text, format);
    g_ptr_array_add(draft->preview->warnings, g_steal_pointer(&text));
}

void draft_outcome(Draft *draft, const char *format, ...)
{
    FORMATTED(text, format);
    g_free(draft->preview->outcome);
    draft->preview->outcome = g_steal_pointer(&text);
}

void draft_command(Draft *draft, const char *format, ...)
{
    FORMATTED(text, format);
    g_free(draft->preview->command);
    draft->preview->command =
        g_strconcat(inquiry_command(&draft->words, "kubectl"), " ", text, NULL);
}

void draft_premise(Draft *draft, const char *text)
{
    g_string_append_printf(draft->plan->premises, "%s\n", text ? text : "");
}

json_object *draft_stamp(const Draft *draft, json_object *previous)
{
    Time now = draft->input->time;
    Time last = lookup_time(previous, NULL);
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_utc(last >= now && last < now + MINUTE ? last + 1 : now);
    g_autofree char *text = g_date_time_format_iso8601(time);
    return json_object_new_string(text);
}

const char *draft_clean(Draft *draft, const char *text)
{
    return inquiry_keep(&draft->words, text_scrub(text ? text : ""));
}

const char *draft_suggest(Draft *draft, ActionType type)
{
    return inquiry_keep(&draft->words,
                        g_strdup_printf("`%s`", inquiry_action(&draft->words, action_name(type))));
}

json_object *draft_fetch(Draft *draft, Object *object)
{
    gpointer raw = NULL;
    if (!g_hash_table_lookup_extended(draft->input->raw, object->uid, NULL, &raw)) {
        g_ptr_array_add(draft->plan->wanted, object_ref(object));
        return NULL;
    }
    if (g_strcmp0(lookup_text(raw, "metadata.uid"), object->uid) != 0) {
        draft_refuse(draft, "%s/%s has been deleted%s.", object->resource->plural, object->name,
                     raw ? " and made again, so it is no longer the object that was chosen" : "");
        return NULL;
    }
    if (lookup(raw, "metadata.deletionTimestamp")) {
        draft_refuse(draft, "%s/%s is being deleted.", object->resource->plural, object->name);
        return NULL;
    }
    return raw;
}

gpointer draft_find(const Draft *draft, const Resource *resource, const char *name)
{
    const Workload *workload = draft->workload;
    if (!name)
        return NULL;
    return each_at(store_read(workload->store, NULL, resource->plural, workload->namespace, name),
                   0);
}

static char *shown_value(json_object *value)
{
    if (json_object_is_type(value, json_type_array))
        return g_strdup("set");
    return value ? text_scrub(json_object_get_string(value)) : NULL;
}

void draft_set(Draft *draft, const char *const *path, json_object *value)
{
    DiffLine *line = g_new0(DiffLine, 1);
    line->path = g_strjoinv(".", (char **)path);
    line->before = shown_value(lookup(draft->raw, line->path));
    line->after = shown_value(value);
    g_ptr_array_add(draft->preview->diff, line);
    patch_set(draft->patch, path, value);
}

void draft_show(Draft *draft, const Template *before, const Template *after)
{
    const Mask *reveal = draft->input->reveal ? draft->input->cleaner->mask : NULL;
    g_ptr_array_extend_and_steal(draft->preview->diff,
                                 detail_diff(draft->workload, before, after, reveal));
}

Template *draft_template(const Draft *draft, json_object *raw)
{
    g_autoptr(json_object) cleaned = patch_copy(raw);
    if (cleaned)
        clean_object(draft->input->cleaner, NULL, cleaned);
    return template_new(cleaned);
}

Object *plan_subject(const Workload *workload, ActionType type, const char **subresource)
{
    const Step *step = &workload->kind->planner->steps[type];
    *subresource = step->subresource;
    if (!step->plan)
        return NULL;
    return step->subject ? step->subject(workload) : &workload->edited->controller->object;
}

static void doubt_the_model(Draft *draft)
{
    const Workload *workload = draft->workload;
    if (workload->stale_since)
        draft_object(
            draft, "The cluster has not been followed for %s, so what you see may be out of date.",
            text_span(MAX(draft->input->time - workload->stale_since, 0)).text);
    else if (!workload->told)
        draft_object(draft, "Its revisions and canaries have not all been read yet.");

    const Kind *kind;
    for (guint i = 0; (kind = kind_at(i)); i++) {
        if (kind != workload->kind && kind->planner->suspect)
            kind->planner->suspect(draft);
    }
}

static void write_draft(Draft *draft)
{
    Plan *plan = draft->plan;
    ActionType type = draft->input->request.type;
    const Kind *kind = draft->workload->kind;
    const Step *step = &kind->planner->steps[type];
    if (!step->plan) {
        draft_refuse(draft, "A %s has no %s. %s", kind->name, action_name(type),
                     step->lacking ? step->lacking : "That is for canaries.");
        return;
    }

    Object *subject = plan_subject(draft->workload, type, &plan->subresource);
    if (!subject) {
        draft_refuse(draft, "The object that would have to change is missing, or may not be read.");
        return;
    }
    plan->object = object_ref(subject);
    draft->raw = draft_fetch(draft, subject);
    if (!draft->raw)
        return;

    draft->patch = patch_new(draft->raw);
    doubt_the_model(draft);
    step->plan(draft);
    if (!step->subresource)
        owners_warn(draft);
}

Plan *plan_new(Workload *workload, const PlanInput *input)
{
    Plan *plan = g_new0(Plan, 1);
    plan->wanted = g_ptr_array_new_with_free_func(object_unref);
    plan->preview = preview_new(workload, input->request.type);
    plan->premises = g_string_new(NULL);

    g_autoptr(GStringChunk) scratch = g_string_chunk_new(256);
    Draft draft = {
        .workload = workload,
        .input = input,
        .plan = plan,
        .preview = plan->preview,
        .words = {.workload = workload,
                  .options = store_options(workload->store),
                  .now = input->time,
                  .scratch = scratch},
    };
    write_draft(&draft);

    if (plan->wanted->len == 0 && !plan->preview->refusal)
        plan->patch = g_steal_pointer(&draft.patch);
    patch_free(draft.patch);
    return plan;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_ptr_array_unref(plan->wanted);
    preview_free(plan->preview);
    g_clear_pointer(&plan->object, object_unref);
    patch_free(plan->patch);
    g_string_free(plan->premises, TRUE);
    g_free(plan);
}

bool plan_same(const Plan *previewed, const Plan *fresh)
{
    return previewed->patch && fresh->patch &&
           g_string_equal(previewed->premises, fresh->premises) &&
           g_str_equal(patch_text(previewed->patch), patch_text(fresh->patch));
}
