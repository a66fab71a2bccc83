#include "model/actions/plan_builder.h"

#include "model/actions/owner_warnings.h"

#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *text = g_strdup_vprintf(format, arguments);                                   \
    va_end(arguments)

void plan_refuse(PlanBuilder *builder, const char *format, ...)
{
    FORMATTED(text, format);
    preview_refuse(builder->preview, text);
}

void plan_refuse_unless_forced(PlanBuilder *builder, const char *format, ...)
{
    FORMATTED(text, format);
    plan_precondition(builder, format); /* The text itself may count seconds. */
    preview_refuse_unless_forced(builder->preview, builder->input->request.force, text);
}

void plan_warn(PlanBuilder *builder, const char *format, ...)
{
    FORMATTED(text, format);
    g_ptr_array_add(builder->preview->warnings, g_steal_pointer(&text));
}

void plan_outcome(PlanBuilder *builder, const char *format, ...)
{
    FORMATTED(text, format);
    g_free(builder->preview->outcome);
    builder->preview->outcome = g_steal_pointer(&text);
}

void plan_command(PlanBuilder *builder, const char *format, ...)
{
    FORMATTED(text, format);
    g_free(builder->preview->command);
    builder->preview->command =
        g_strconcat(context_command(&builder->words, "kubectl"), " ", text, NULL);
}

void plan_precondition(PlanBuilder *builder, const char *text)
{
    g_string_append_printf(builder->plan->preconditions, "%s\n", text ? text : "");
}

json_object *plan_stamp(const PlanBuilder *builder, json_object *previous)
{
    Time now = builder->input->time;
    Time last = lookup_time(previous, NULL);
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_utc(last >= now && last < now + MINUTE ? last + 1 : now);
    g_autofree char *text = g_date_time_format_iso8601(time);
    return json_object_new_string(text);
}

const char *plan_clean_text(PlanBuilder *builder, const char *text)
{
    return context_keep(&builder->words, text_scrub(text ? text : ""));
}

const char *plan_suggest(PlanBuilder *builder, ActionType type)
{
    return context_keep(
        &builder->words,
        g_strdup_printf("`%s`", context_action(&builder->words, action_name(type))));
}

json_object *plan_fetch(PlanBuilder *builder, Object *object)
{
    gpointer raw = NULL;
    if (!g_hash_table_lookup_extended(builder->input->raw, object->uid, NULL, &raw)) {
        g_ptr_array_add(builder->plan->wanted, object_ref(object));
        return NULL;
    }
    if (g_strcmp0(lookup_text(raw, "metadata.uid"), object->uid) != 0) {
        plan_refuse(builder, "%s/%s has been deleted%s.", object->resource->plural, object->name,
                    raw ? " and made again, so it is no longer the object that was chosen" : "");
        return NULL;
    }
    if (lookup(raw, "metadata.deletionTimestamp")) {
        plan_refuse(builder, "%s/%s is being deleted.", object->resource->plural, object->name);
        return NULL;
    }
    return raw;
}

gpointer plan_find(const PlanBuilder *builder, const Resource *resource, const char *name)
{
    const Workload *workload = builder->workload;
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

void plan_set(PlanBuilder *builder, const char *const *path, json_object *value)
{
    DiffLine *line = g_new0(DiffLine, 1);
    line->path = g_strjoinv(".", (char **)path);
    line->before = shown_value(lookup(builder->raw, line->path));
    line->after = shown_value(value);
    g_ptr_array_add(builder->preview->diff, line);
    patch_set(builder->patch, path, value);
}

void plan_show(PlanBuilder *builder, const Template *before, const Template *after)
{
    const Mask *reveal = builder->input->reveal ? builder->input->redactor->mask : NULL;
    g_ptr_array_extend_and_steal(builder->preview->diff,
                                 detail_diff(builder->workload, before, after, reveal));
}

Template *plan_template(const PlanBuilder *builder, json_object *raw)
{
    g_autoptr(json_object) redacted = patch_copy(raw);
    if (redacted)
        redact_object(builder->input->redactor, NULL, redacted);
    return template_new(redacted);
}

Object *plan_target(const Workload *workload, ActionType type, const char **subresource)
{
    const ActionHandler *step = &workload->kind->planner->steps[type];
    *subresource = step->subresource;
    if (!step->plan)
        return NULL;
    return step->target ? step->target(workload) : &workload->edited->object->meta;
}

static void doubt_the_model(PlanBuilder *builder)
{
    const Workload *workload = builder->workload;
    if (workload->stale_since)
        plan_refuse_unless_forced(
            builder,
            "The cluster has not been followed for %s, so what you see may be out of date.",
            text_span(MAX(builder->input->time - workload->stale_since, 0)).text);
    else if (!workload->evaluated)
        plan_refuse_unless_forced(builder,
                                  "Its revisions and canaries have not all been read yet.");

    const Kind *kind;
    for (guint i = 0; (kind = kind_at(i)); i++) {
        if (kind != workload->kind && kind->planner->check_other_kinds)
            kind->planner->check_other_kinds(builder);
    }
}

static void fill_plan(PlanBuilder *builder)
{
    Plan *plan = builder->plan;
    ActionType type = builder->input->request.type;
    const Kind *kind = builder->workload->kind;
    const ActionHandler *step = &kind->planner->steps[type];
    if (!step->plan) {
        plan_refuse(builder, "A %s has no %s. %s", kind->name, action_name(type),
                    step->lacking ? step->lacking : "That is for canaries.");
        return;
    }

    Object *target = plan_target(builder->workload, type, &plan->subresource);
    if (!target) {
        plan_refuse(builder,
                    "The object that would have to change is missing, or may not be read.");
        return;
    }
    plan->object = object_ref(target);
    builder->raw = plan_fetch(builder, target);
    if (!builder->raw)
        return;

    builder->patch = patch_new(builder->raw);
    doubt_the_model(builder);
    step->plan(builder);
    if (!step->subresource)
        owners_warn(builder);
}

Plan *plan_new(Workload *workload, const PlanInput *input)
{
    Plan *plan = g_new0(Plan, 1);
    plan->wanted = g_ptr_array_new_with_free_func(object_unref);
    plan->preview = preview_new(workload, input->request.type);
    plan->preconditions = g_string_new(NULL);

    g_autoptr(GStringChunk) scratch = g_string_chunk_new(256);
    PlanBuilder builder = {
        .workload = workload,
        .input = input,
        .plan = plan,
        .preview = plan->preview,
        .words = {.workload = workload,
                  .options = store_options(workload->store),
                  .now = input->time,
                  .scratch = scratch},
    };
    fill_plan(&builder);

    if (plan->wanted->len == 0 && !plan->preview->refusal)
        plan->patch = g_steal_pointer(&builder.patch);
    patch_free(builder.patch);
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
    g_string_free(plan->preconditions, TRUE);
    g_free(plan);
}

bool plan_same(const Plan *previewed, const Plan *fresh)
{
    return previewed->patch && fresh->patch &&
           g_string_equal(previewed->preconditions, fresh->preconditions) &&
           g_str_equal(patch_text(previewed->patch), patch_text(fresh->patch));
}
