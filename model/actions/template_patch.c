#include "model/actions/template_patch.h"

#include "model/actions/config_check.h"
#include "model/actions/handback.h"
#include "model/actions/stamps.h"

bool rewrite_refuse_paused(Draft *draft, json_object *controller)
{
    if (!lookup_bool(controller, "spec.paused"))
        return false;
    draft_refuse(draft, "It is paused, so the change would only wait. Resume it first: %s.",
                 draft_suggest(draft, ACTION_RESUME));
    return true;
}

/* The time makes each cause a new one, which tells it from one left over from an earlier change. */
static void record_cause(Draft *draft, const char *what)
{
    g_autoptr(json_object) now = draft_stamp(draft, NULL);
    g_autofree char *cause =
        g_strdup_printf("rollscope %s at %s", what, json_object_get_string(now));
    patch_set(draft->patch, PATH("metadata", "annotations", CHANGE_CAUSE),
              json_object_new_string(cause));
}

/* Fields that are handed back no longer name their author, so this notes the number that the change
 * will get. That is not known while an earlier change still waits for its own. */
static void note_revision(Draft *draft)
{
    const Side *side = draft->workload->edited;
    const Cohort *newest = each_last(side->cohorts);
    if (!newest || newest != side->current ||
        side->author->generation != lookup_long(draft->raw, "metadata.generation"))
        return;
    g_autofree char *number = g_strdup_printf("%d", newest->revision->number + 1);
    patch_set(draft->patch, PATH("metadata", "annotations", NOTE_REVISION),
              json_object_new_string(number));
}

/* Returns the stamp, which stays the template's. */
static json_object *add_restart_stamp(Draft *draft, json_object *template)
{
    json_object *annotations = patch_map(patch_map(template, "metadata"), "annotations");
    json_object *stamp = draft_stamp(draft, json_object_object_get(annotations, RESTARTED_AT));
    json_object_object_add(annotations, RESTARTED_AT, stamp);
    return stamp;
}

void rewrite_restart(Draft *draft)
{
    json_object *today = lookup_map(draft->raw, "spec.template");
    g_autoptr(json_object) stamped = today ? patch_copy(today) : json_object_new_object();
    json_object *stamp = add_restart_stamp(draft, stamped);
    g_autoptr(Template) before = draft_template(draft, today);
    g_autoptr(Template) after = draft_template(draft, stamped);
    draft_show(draft, before, after);
    configs_check(draft, stamped, 0);

    if (handback_is_applied(draft->raw, HANDBACK_RESTART))
        note_revision(draft);
    record_cause(draft, "redeploy");
    patch_set(draft->patch, PATH("spec", "template", "metadata", "annotations", RESTARTED_AT),
              json_object_get(stamp));
}

static Choice *choice_new(Draft *draft, const Cohort *cohort)
{
    const Side *side = draft->workload->edited;
    const Rollout *rollout = history_rollout(side->controller->history, cohort->revision->number);

    Choice *choice = g_new0(Choice, 1);
    choice->revision = cohort->revision->number;
    choice->author = (Author){ACTOR_UNKNOWN, CERTAINTY_REBUILT};
    if (rollout) {
        choice->release = rollout->release;
        choice->time = rollout->time;
        choice->author = rollout->author;
        choice->fate = detail_fate(draft->workload, side, rollout);
    }

    const char *summary = rollout ? rollout->summary : template_image(cohort->revision->template);
    choice->summary = labels_show(draft->workload->labels, summary ? summary : "", NULL);
    return choice;
}

static bool fared_badly(const Choice *choice)
{
    return choice->fate != FATE_COMPLETED && choice->fate != FATE_UNKNOWN;
}

/* 0 for the suggested one. */
static int revision_asked(const Draft *draft)
{
    const PlanInput *input = draft->input;
    return input->request.revision ? input->request.revision : input->previewed;
}

/* Suggests the newest revision that differs from today's in more than stamps and did not fare
 * badly. Returns the choice that the request means, or NULL. */
static const Choice *list_choices(Draft *draft, const Template *today)
{
    const Side *side = draft->workload->edited;
    int requested = revision_asked(draft);
    const Cohort *asked = requested ? side_cohort(side, requested) : NULL;
    const Choice *meant = NULL;
    bool suggested = false;

    EACH_REVERSED (Cohort, cohort, side->cohorts) {
        const Template *template = cohort->revision->template;
        Choice *choice = choice_new(draft, cohort);
        choice->current = template_equal(template, today);
        choice->suggested =
            !suggested && !fared_badly(choice) &&
            !template_equal_but_stamps(template, today, draft->words.options->actors);
        suggested |= choice->suggested;
        if (requested ? cohort == asked : choice->suggested)
            meant = choice;
        g_ptr_array_add(draft->preview->choices, choice);
    }
    return meant;
}

static void refuse_for_lack_of_choice(Draft *draft)
{
    const Workload *workload = draft->workload;
    const Resource *revisions = workload->edited->kind->revisions;
    int requested = revision_asked(draft);

    if (!store_knows(workload->store, revisions, workload->namespace))
        draft_refuse(draft, "Its history is in %s, which cannot be read.", revisions->plural);
    else if (requested)
        draft_refuse(draft, "The cluster keeps no revision %d of it.", requested);
    else if (draft->preview->choices->len < 2)
        draft_refuse(draft, "It has no earlier revision.");
    else
        draft_refuse(draft, "Each earlier revision differs only in restart stamps, did not "
                            "complete, or was backed out of. To go to one even so, choose it.");
}

/* A ReplicaSet holds the template itself, and a ControllerRevision a patch that replaces it. */
static json_object *template_from(json_object *revision)
{
    g_autoptr(json_object) copy = patch_copy(revision);
    revision_drop_passing_marks(copy);
    json_object *held = lookup_map(copy, "spec.template");
    json_object *template = held ? held : lookup_map(copy, "data.spec.template");
    if (template)
        json_object_object_del(template, "$patch");
    json_object *labels = lookup_map(template, "metadata.labels");
    EACH_MEMBER (label, labels) {
        if (text_among(member_key(label), REVISION_HASH_LABELS))
            json_object_object_del(labels, member_key(label));
    }
    return json_object_get(template);
}

static bool restore(Draft *draft, const RewriteStyle *style, const Choice *choice,
                    const Template *today)
{
    const Actors *actors = draft->words.options->actors;
    const Cohort *cohort = side_cohort(draft->workload->edited, choice->revision);
    json_object *revision = draft_fetch(draft, &cohort->revision->object);
    if (!revision)
        return false;
    g_autoptr(json_object) template = template_from(revision);
    if (!template) {
        draft_refuse(draft, "Revision %d holds no pod template.", choice->revision);
        return false;
    }

    stamps_carry(actors, lookup_map(draft->raw, "spec.template"), template);
    if (style->restart)
        add_restart_stamp(draft, template);

    g_autoptr(Template) after = draft_template(draft, template);
    if (template_equal_but_stamps(today, after, actors)) {
        draft_refuse(draft, "It has that template already%s.",
                     choice->current ? "" : ", but for restart stamps, which a rollback keeps");
        return false;
    }
    draft_show(draft, today, after);
    if (fared_badly(choice))
        draft_warn(draft, "Revision %d did not go well last time: %s.", choice->revision,
                   fate_name(choice->fate));
    configs_check(draft, template, choice->time ? choice->time : cohort->revision->object.created);

    g_autofree char *what = g_strdup_printf("rollback to revision %d", choice->revision);
    patch_set(draft->patch, PATH("spec", "template"), g_steal_pointer(&template));
    if (handback_is_applied(draft->raw, PATH("f:spec", "f:template")))
        note_revision(draft);
    record_cause(draft, what);
    return true;
}

bool rewrite_rollback(Draft *draft, const RewriteStyle *style)
{
    const Cohort *current = draft->workload->edited->current;
    g_autoptr(Template) today =
        style->undefaulted && current
            ? template_ref(current->revision->template)
            : draft_template(draft, lookup_map(draft->raw, "spec.template"));

    const Choice *choice = list_choices(draft, today);
    if (!choice) {
        refuse_for_lack_of_choice(draft);
        return false;
    }

    Preview *preview = draft->preview;
    g_autofree char *title = preview->title;
    preview->title = g_strdup_printf("%s to revision %d", title, choice->revision);
    preview->revision = choice->revision;
    return restore(draft, style, choice, today);
}
