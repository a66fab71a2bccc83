/* Finds the workloads and releases that `wait` follows, and gives each a gate. */
#include "app/commands/wait/wait.h"

#include "app/commands/source_notes.h"
#include "app/common/workload_name.h"
#include "app/session/session_groups.h"
#include "model/objects/job.h"
#include "model/releases/release.h"

static void report(const char *line, const Finding *finding, void *data)
{
    Target *target = data;
    g_free(target->said);
    target->said = g_strdup(line);
    g_clear_pointer(&target->finding, finding_free);
    target->finding = finding ? finding_copy(finding) : NULL;
    target_print(target, line, finding);
}

static GateRules rules_for(Target *target)
{
    const Options *options = &target->wait->invocation->options;
    GateRules rules = {options->stable_for,
                       options->grace,
                       report,
                       target,
                       target->release ? &all_clear_shipped : &all_clear_rolled_out,
                       .tells_of_logs = options->crash_logs != CRASH_LOGS_OFF};
    for (FindingCode code = 0; code < FINDING_COUNT; code++)
        rules.ignored[code] = options_ignore(options, code);
    return rules;
}

const Workload *target_workload(const Target *target)
{
    return model_workload(session_model(target->wait->session), target->uid);
}

const Release *target_release(const Target *target)
{
    return model_release(session_model(target->wait->session), target->uid);
}

char *target_unproved(const Target *target)
{
    const Release *release = target_release(target);
    const char *unseen = target->release_gate->unseen;
    if (unseen && target->needs_record)
        return g_strdup_printf("%s, so a deploy that failed or has yet to change them was not seen",
                               unseen);
    return release ? release_unseen_part(release) : NULL;
}

void target_set_state(Target *target, GateState state)
{
    if (state == GATE_PENDING)
        target->changed = 0;
    else if (!target->changed || (target->state != GATE_PENDING && target->state != state))
        target->changed = g_get_monotonic_time();
    target->state = state;
}

void target_forget_recheck(Target *target)
{
    g_clear_pointer(&target->recheck, recheck_free);
    target->confirmed = false;
}

static void target_free(gpointer data)
{
    Target *target = data;
    target_forget_recheck(target);
    g_clear_pointer(&target->gate, gate_free);
    g_clear_pointer(&target->release_gate, release_gate_free);
    g_free(target->uid);
    ref_clear(&target->ref);
    g_free(target->title);
    g_free(target->version);
    g_free(target->said);
    g_clear_pointer(&target->finding, finding_free);
    g_free(target);
}

static Target *target_new(Wait *wait, const char *uid, ObjectRef ref)
{
    const char *const *scope = session_namespaces(wait->session);
    bool qualified = ref.namespace && (!scope || scope[1]);
    g_autofree char *name = ref_name(ref);
    Target *target =
        BOXED(Target, wait, g_strdup(uid),
              .title = g_strconcat(name, qualified ? " in " : NULL, ref.namespace, NULL));
    ref_keep(&target->ref, ref);
    g_hash_table_add(wait->uids, target->uid);
    return target;
}

static int newest_revision(const Workload *workload)
{
    return workload->last_change ? workload->last_change->number : 0;
}

static void start_gate(Target *target, const Workload *workload)
{
    GateRules rules = rules_for(target);
    g_clear_pointer(&target->gate, gate_free);
    g_free(target->version);
    target->gate = gate_new(workload, &rules);
    target->version = cell_version(workload);
    target->revision = newest_revision(workload);
}

void target_follow_release(Target *target, const Workload *workload)
{
    if (target->release && !target->is_hook && newest_revision(workload) > target->revision &&
        release_gate_made(target->release->release_gate, workload,
                          session_now(target->wait->session))) {
        target_forget_recheck(target);
        start_gate(target, workload);
    }
}

/* Fails if the workload seems to be a canary and Canaries cannot be read. The target would look
 * scaled to zero, and so finished. */
static bool check_canary(const Wait *wait, const Workload *workload, GError **error)
{
    g_autofree char *primary = g_strconcat(workload->name, "-primary", NULL);
    EACH_ROW (const Kind, kind, kind_at) {
        const Source *source = workload_source(workload, kind->resource);
        if (!kind->claims || !workload->kind->rolls_out || !source || source->listed ||
            source->state == SOURCE_ABSENT)
            continue;
        g_autoptr(GPtrArray) all = model_workloads(session_model(wait->session));
        EACH (const Workload, other, all)
            if (g_str_equal(other->name, primary) &&
                g_str_equal(other->namespace, workload->namespace))
                return source->state == SOURCE_STALE
                           ? sources_vouch((Doubt){"cannot be read", source}, error)
                           : error_set(
                                 error, APP_ERROR_CONFIG,
                                 "%s seems to be a canary, as there is a %s; its verdict needs a "
                                 "role that can list and watch %s",
                                 workload->name, primary, kind->resource->plural);
    }
    return true;
}

static bool add_workload(Wait *wait, const Workload *workload, const Target *release,
                         GError **error)
{
    if (g_hash_table_contains(wait->uids, workload->uid))
        return true;
    Doubt doubt = workload_doubt(workload, &all_clear_rolled_out);
    if (!check_canary(wait, workload, error) ||
        (doubt_is_lasting(doubt) && !sources_vouch(doubt, error)))
        return false;
    Target *target = target_new(wait, workload->uid, ref_to(&workload->edited->object->meta));
    target->release = release;
    const Job *job = job_of(workload->edited->object);
    target->is_hook = release && job && job->hook;
    start_gate(target, workload);
    g_ptr_array_add(wait->targets, target);
    return true;
}

bool targets_add_members(Wait *wait, const Target *release, GError **error)
{
    g_autoptr(GPtrArray) uids =
        release_gate_workloads(release->release_gate, target_release(release));
    EACH (const char, uid, uids) {
        const Workload *workload = model_workload(session_model(wait->session), uid);
        if (workload && workload->evaluated &&
            (!workload->kind->rolls_out || session_selects(wait->session, workload)) &&
            !add_workload(wait, workload, release, error))
            return false;
    }
    return true;
}

/* `chooser` is what picks the workloads: "-l", "release/shop". */
static bool check_kinds(const Wait *wait, const char *chooser, GError **error)
{
    bool complete =
        sources_vouch(model_doubt(session_model(wait->session), &all_clear_listed, NULL), error);
    g_prefix_error(error, "%s may miss some workloads: ", chooser);
    return complete;
}

/* A release that has no workload yet is known only from its tool's record. */
static const Release *find_release(const Wait *wait, const char *name, GError **error)
{
    const Release *release = session_find_release(wait->session, name, error);
    Doubt doubt =
        model_doubt(session_model(wait->session), &(AllClear){"secrets " TOOL_SOURCES}, NULL);
    if (g_error_matches(*error, APP_ERROR, APP_ERROR_NOT_FOUND) && doubt.source &&
        doubt.source->state == SOURCE_STALE) {
        g_clear_error(error);
        sources_vouch(doubt, error);
    }
    return release;
}

static bool add_release(Wait *wait, const char *name, GError **error)
{
    const Release *release =
        check_kinds(wait, name, error) ? find_release(wait, name, error) : NULL;
    if (!release || g_hash_table_contains(wait->uids, release->ref.id))
        return release;
    ObjectRef ref = {&resource_releases, release->ref.namespace, release->ref.name};
    Target *target = target_new(wait, release->ref.id, ref);
    GateRules rules = rules_for(target);
    target->needs_record = release->ref.kind != RELEASE_KAPP;
    target->release_gate = release_gate_new(model_sources(session_model(wait->session)), &rules,
                                            session_now(wait->session));
    g_ptr_array_add(wait->releases, target);
    return true;
}

static bool add_named(Wait *wait, const char *name, GError **error)
{
    if (name_group(name) == &resource_releases)
        return add_release(wait, name, error);
    const Workload *workload = session_find(wait->session, name, error);
    if (workload && workload->kind->pods_only)
        return error_set(error, APP_ERROR_USAGE,
                         "%s has no rollout to wait for; use `kubectl wait`, or `status --check`",
                         name);
    if (workload && cronjob_of(workload->edited->object))
        return error_set(error, APP_ERROR_USAGE,
                         "%s is a CronJob, which never finishes; wait for one of its runs, "
                         "with job/NAME",
                         name);
    return workload && add_workload(wait, workload, NULL, error);
}

static bool add_selected(Wait *wait, GError **error)
{
    if (!check_kinds(wait, "-l", error))
        return false;
    g_autoptr(GPtrArray) selected = session_workloads(wait->session);
    EACH (const Workload, workload, selected)
        if (workload->kind->rolls_out && !add_workload(wait, workload, NULL, error))
            return false;
    return wait->targets->len || error_set(error, APP_ERROR_NOT_FOUND, "no workload matches -l %s",
                                           wait->invocation->options.selector);
}

bool targets_find(Wait *wait, GError **error)
{
    char **names = wait->invocation->arguments;
    wait->targets = g_ptr_array_new_with_free_func(target_free);
    wait->releases = g_ptr_array_new_with_free_func(target_free);
    wait->uids = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = names; *name; name++)
        if (!add_named(wait, *name, error))
            return false;
    return *names || add_selected(wait, error);
}

void targets_clear(Wait *wait)
{
    g_clear_pointer(&wait->uids, g_hash_table_unref);
    g_clear_pointer(&wait->targets, g_ptr_array_unref);
    g_clear_pointer(&wait->releases, g_ptr_array_unref);
}
