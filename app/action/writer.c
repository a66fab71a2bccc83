#include "app/action/writer.h"

#include "app/action/foresight.h"
#include "app/action/handback.h"
#include "app/action/write_log.h"
#include "model/plans/draft.h"
#include "model/redact/scrub.h"

enum {
    /* A key may be pressed before the model has loaded. The writer waits this long for the
     * model. */
    LOAD_POLL_MS = 50,
    LOAD_POLLS = 100,
    /* A dry run fails the patch's test operations if the spec has just changed, as when an
     * autoscaler scales. */
    DRY_RUN_TRIES = 3,
    /* A write whose reply was lost may still be on its way through the server. */
    READ_BACK_MS = 1000,
    READ_BACKS = 6,
};

typedef struct {
    Session *session;
    const Plan *plan;
    Step *step;
    StepListener listener;
    void *data;

    DraftInput input;
    Draft *draft;       /* The one in progress. */
    Draft *previewed;   /* The one that the user sees, which alone is ever sent; or NULL. */
    json_object *tried; /* The reply to its dry run, or NULL. */
    bool sent;
    const char *accepted; /* How the write is known to have been accepted. */
    HandBack *handback;   /* As of the dry run, and then of the write; or NULL. */

    /* At most one of these four is in use. */
    GPtrArray *reads; /* One Read for each object that the draft still wants. */
    KubeRequest *request;
    HandingBack *handing;
    guint timer;
    int polls;
    int tries;
} StepWriter;

typedef struct {
    StepWriter *writer;
    const Object *object;
    KubeRequest *request;
} Read;

static gboolean advance(gpointer data);
static gboolean read_back(gpointer data);

static void stop_waiting(StepWriter *writer)
{
    g_ptr_array_set_size(writer->reads, 0);
    g_clear_pointer(&writer->request, kube_request_free);
    g_clear_pointer(&writer->handing, handing_back_free);
    g_clear_handle_id(&writer->timer, g_source_remove);
}

/* Runs `next` from a timer. Drafting must start this way, because during a reply's callback the
 * model may not be reconciled yet. */
static void later(StepWriter *writer, guint milliseconds, GSourceFunc next)
{
    stop_waiting(writer);
    writer->timer = g_timeout_add(milliseconds, next, writer);
}

static void send_request(StepWriter *writer, const KubeRequestSpec *spec, KubeReplyFunc done)
{
    stop_waiting(writer);
    writer->request = kube_request_new(session_client(writer->session), spec, done, writer);
}

static char *path_of(const Object *object, const char *subresource)
{
    return kube_path(object->resource->api, object->namespace, object->resource->plural,
                     object->name, subresource);
}

static void patch(StepWriter *writer, const Draft *draft, bool dry_run, KubeReplyFunc done)
{
    g_autofree char *path = path_of(draft->object, draft->subresource);
    kube_path_add_query(&path, "fieldManager", ACTOR_SELF);
    kube_path_add_query(&path, "dryRun", dry_run ? "All" : NULL);
    send_request(writer,
                 draft->body
                     ? &(KubeRequestSpec){.method = KUBE_POST, .path = path, .body = draft->body}
                     : &(KubeRequestSpec){.method = KUBE_PATCH,
                                          .path = path,
                                          .body = patch_text(draft->patch),
                                          .content_type = KUBE_JSON_PATCH},
                 done);
}

/* Sets the state and calls the listener. The listener may free the writer, so callers must return
 * at once. */
static void notify(StepWriter *writer, StepState state)
{
    stop_waiting(writer);
    writer->step->state = state;
    writer->listener(writer->step, writer->data);
}

static bool append_to_log(const StepWriter *writer, const char *result, const char *message,
                          GError **error)
{
    const Object *object = writer->previewed->object;
    g_autofree char *name = g_strconcat(object->resource->plural, "/", object->name, NULL);
    return write_log_append(session_now(writer->session), writer->plan, writer->step, name, result,
                            message, error);
}

static void log_write(StepWriter *writer, StepState state)
{
    Step *step = writer->step;
    g_clear_error(&step->log_error);
    if (!append_to_log(writer, step_states[state].result, step->message, &step->log_error))
        step_set_message(writer->step,
                         g_strconcat(step->message, " ", step->log_error->message, NULL));
    writer->sent = false;
}

/* Shows the draft's preview, and pins its revision so that drafting again cannot choose another. */
static void show_draft(StepWriter *writer)
{
    Preview *preview = g_steal_pointer(&writer->draft->preview);
    preview_free(writer->step->preview);
    writer->step->preview = preview;
    writer->previewed = g_steal_pointer(&writer->draft);
    preview->needs_name = session_protected(writer->session);
    if (preview->revision)
        writer->input.previewed = preview->revision;
    notify(writer, preview->refusal ? STEP_REFUSED : STEP_READY);
}

static void refuse(StepWriter *writer, const char *reason)
{
    StepState state = step_refuse(writer->step, reason);
    if (state == STEP_FAILED && writer->sent)
        log_write(writer, state);
    notify(writer, state);
}

static void reread_objects(StepWriter *writer)
{
    g_hash_table_remove_all(writer->input.raw);
    later(writer, 0, advance);
}

/* The fields to hand back after a write or dry run of `draft` that produced `after`; or NULL. */
static HandBack *fields_to_hand_back(const StepWriter *writer, const Draft *draft,
                                     json_object *after)
{
    if (draft->subresource || writer->step->tool)
        return NULL;
    return handback_new(g_hash_table_lookup(writer->input.raw, draft->object->uid), after);
}

static void preview_hand_back(StepWriter *writer, json_object *after)
{
    handback_free(writer->handback);
    writer->handback = fields_to_hand_back(writer, writer->draft, after);
    if (!writer->handback)
        return;
    Preview *preview = writer->draft->preview;
    GString *outcome = g_string_new(preview->outcome);
    text_list(outcome, " ",
              "A second patch hands the fields back to %s, whose next apply then replaces them "
              "without a conflict.",
              handback_appliers(writer->handback));
    g_free(preview->outcome);
    preview->outcome = g_string_free(outcome, FALSE);
}

static void on_dry_run(const KubeReply *reply, void *data)
{
    StepWriter *writer = data;
    if (reply->error) {
        if (may_be_failed_test(reply->error) && ++writer->tries < DRY_RUN_TRIES) {
            reread_objects(writer);
            return;
        }
        step_set_error(writer->step, reply->error);
        g_autofree char *reason =
            g_strconcat("The dry run failed: ", writer->step->error->message, NULL);
        preview_refuse(writer->draft->preview, reason);
    } else if (!writer->draft->body &&
               patch_outcome(writer->draft->patch, reply->body) != PATCH_APPLIED) {
        preview_refuse_unless_forced(
            writer->draft->preview, writer->input.request.force,
            "The server would accept the patch but not keep it as it is: a webhook "
            "changes it, or the CRD is too old to have the field.");
    }
    json_object_put(writer->tried);
    writer->tried = reply->error ? NULL : json_object_get(reply->body);
    if (!reply->error)
        preview_hand_back(writer, reply->body);
    show_draft(writer);
}

/* Logs the result of a write that was not rejected, and takes ownership of `message`. */
static void settle(StepWriter *writer, StepState state, GString *message, bool handed_back)
{
    Step *step = writer->step;
    step->handed_back = writer->handback && handed_back;
    step->still_owned = writer->handback && !handed_back;
    if (step->still_owned)
        g_string_append(message,
                        " The next apply may fail on a conflict with \"rollscope\": run it "
                        "with --force-conflicts. It will not remove what this write added.");
    step_set_message(writer->step, g_string_free(message, FALSE));
    log_write(writer, state);
    stop_waiting(writer);
    step_set_state(step, state,
                   state == STEP_UNKNOWN ? step->message
                   : step->still_owned   ? "its fields were not handed back"
                                         : NULL);
}

static const char *full_stop_after(const char *text)
{
    return g_str_has_suffix(text, ".") ? "" : ".";
}

/* Records an accepted write. `failure` is why its fields were not handed back, or NULL. */
static void conclude(StepWriter *writer, const char *failure)
{
    GString *message = g_string_new(NULL);
    g_string_printf(message, "%s: %s.", writer->step->preview->title, writer->accepted);
    if (failure) {
        g_autofree char *reason = text_scrub(failure);
        g_string_append_printf(message, " But its fields were not handed back to %s: %s%s",
                               handback_appliers(writer->handback), reason,
                               full_stop_after(reason));
    }
    settle(writer, STEP_WRITTEN, message, !failure);
}

/* Records a write whose result is not known. `why` ends with a full stop. */
static void leave_unknown(StepWriter *writer, const char *why)
{
    GString *message = g_string_new(NULL);
    g_string_printf(message, "It may or may not have been written: %s It was not sent again.", why);
    if (writer->handback)
        g_string_append_printf(message,
                               " If it was written, its fields were not handed back to %s.",
                               handback_appliers(writer->handback));
    settle(writer, STEP_UNKNOWN, message, false);
}

static void on_handed_back(const char *failure, void *data)
{
    conclude(data, failure);
    notify(data, STEP_WRITTEN);
}

static void succeed(StepWriter *writer, const char *how, json_object *after)
{
    g_clear_error(&writer->step->error);
    writer->accepted = how;
    writer->step->write =
        (StepWrite){writer->previewed->object->uid, lookup_long(after, "metadata.generation"),
                    writer->input.time};
    handback_free(writer->handback);
    writer->handback = fields_to_hand_back(writer, writer->previewed, after);
    if (!writer->handback) {
        on_handed_back(NULL, writer);
        return;
    }
    g_autofree char *path = path_of(writer->previewed->object, NULL);
    writer->handing = handing_back_new(session_client(writer->session), path, writer->handback,
                                       after, on_handed_back, writer);
}

/* A pod that is gone does not show who removed it, but one that is going does. */
static PatchOutcome eviction_outcome(const Draft *draft, json_object *pod)
{
    if (!lookup_is(pod, "metadata.uid", draft->object->uid))
        return PATCH_OBJECT_CHANGED;
    if (!lookup(pod, "metadata.deletionTimestamp"))
        return PATCH_NOT_APPLIED;
    EACH_ITEM (condition, lookup(pod, "status.conditions"))
        if (lookup_is(condition, "reason", "EvictionByEvictionAPI"))
            return PATCH_APPLIED;
    return PATCH_OBJECT_CHANGED;
}

static void on_read_back(const KubeReply *reply, void *data)
{
    StepWriter *writer = data;
    const Draft *sent = writer->previewed;
    PatchOutcome outcome = reply->error ? PATCH_OBJECT_CHANGED
                           : sent->body ? eviction_outcome(sent, reply->body)
                                        : patch_outcome(sent->patch, reply->body);
    if (outcome == PATCH_APPLIED) {
        succeed(writer, "the reply was lost, but reading back shows that it was written",
                reply->body);
    } else if (++writer->tries < READ_BACKS) {
        later(writer, READ_BACK_MS, read_back);
    } else {
        const char *cause = writer->step->error->message;
        const char *seen = reply->error ? "cannot be read back"
                           : outcome == PATCH_NOT_APPLIED
                               ? "is unchanged so far, but the write may still be on its way"
                               : "has changed since";
        g_autofree char *why =
            g_strdup_printf("%s%s The object %s.", cause, full_stop_after(cause), seen);
        leave_unknown(writer, why);
        notify(writer, STEP_UNKNOWN);
    }
}

static gboolean read_back(gpointer data)
{
    StepWriter *writer = data;
    writer->timer = 0;
    g_autofree char *path = path_of(writer->previewed->object, NULL);
    send_request(writer, &(KubeRequestSpec){KUBE_GET, path}, on_read_back);
    return G_SOURCE_REMOVE;
}

/* Whether a failure proves that the write was not applied, and never will be. */
static bool rejects_write(const KubeReply *reply)
{
    KubeError code = reply->error->code;
    if (code != KUBE_ERROR_BUSY && code != KUBE_ERROR_SERVER && code != KUBE_ERROR_LIMIT)
        return code != KUBE_ERROR_REPLY_LOST;
    /* Admission comes before storage. Any other 5xx may come after it, as when etcd times out. */
    const char *message = lookup_text(reply->body, "message");
    if (message && (g_str_has_prefix(message, "Internal error occurred: failed calling webhook") ||
                    g_str_has_prefix(message, "admission webhook ")))
        return true;
    /* With 408 or 499, a proxy says that it gave up on the request. */
    return reply->status >= 300 && reply->status < 500 && reply->status != 408 &&
           reply->status != 499;
}

static void on_written(const KubeReply *reply, void *data)
{
    StepWriter *writer = data;
    if (!reply->error) {
        succeed(writer, "accepted", reply->body);
        return;
    }

    step_set_error(writer->step, reply->error);
    if (!rejects_write(reply)) {
        writer->tries = 0;
        later(writer, 0, read_back);
    } else if (may_be_failed_test(reply->error)) {
        reread_objects(writer);
    } else {
        refuse(writer, writer->step->error->message);
    }
}

/* Drops what was previewed. The next draft gets a new restart time, since another change may have
 * written a later one. */
static void start_preview(StepWriter *writer)
{
    writer->step->state = STEP_CHECKING;
    g_clear_error(&writer->step->error);
    g_clear_pointer(&writer->previewed, draft_free);
    writer->tries = 0;
    writer->input.time = session_now(writer->session);
}

static void withdraw_confirmation(StepWriter *writer)
{
    step_set_message(writer->step,
                     g_strdup("It changed after the preview, so nothing was written."));
    if (writer->sent)
        log_write(writer, STEP_FAILED);
    start_preview(writer);
    later(writer, 0, advance);
}

/* Whether the confirmation covers the new draft, whose guard it may then have to take. */
static bool keep_confirmation(StepWriter *writer)
{
    Draft *previewed = writer->previewed, *fresh = writer->draft;
    if (draft_same(previewed, fresh))
        return true;
    if (writer->sent || !draft_only_autoscaled(previewed, writer->step->preview, fresh))
        return false;
    patch_free(previewed->patch);
    previewed->patch = g_steal_pointer(&fresh->patch);
    return true;
}

/* Goes on from a draft that is complete. */
static void carry_out_draft(StepWriter *writer)
{
    if (!writer->previewed && writer->draft->patch) {
        patch(writer, writer->draft, true, on_dry_run);
    } else if (!writer->previewed) {
        show_draft(writer);
    } else if (!keep_confirmation(writer)) {
        withdraw_confirmation(writer);
    } else if (writer->step->state != STEP_WRITING) {
        notify(writer, STEP_QUEUED);
    } else if (writer->sent) {
        /* The draft is unchanged, so no test operation caused the rejection. */
        refuse(writer, writer->step->error->message);
    } else {
        /* This line outlives a killed process. A log that fails must not hold up a rollback, and
         * is reported with the result. */
        append_to_log(writer, "sent", writer->step->preview->title, NULL);
        writer->sent = true;
        patch(writer, writer->previewed, false, on_written);
    }
}

static void read_free(gpointer data)
{
    Read *read = data;
    kube_request_free(read->request);
    g_free(read);
}

static void on_fetched(const KubeReply *reply, void *data)
{
    Read *read = data;
    StepWriter *writer = read->writer;
    if (reply->error && reply->error->code != KUBE_ERROR_NOT_FOUND) {
        step_set_error(writer->step, reply->error);
        refuse(writer, writer->step->error->message);
        return;
    }
    g_hash_table_insert(writer->input.raw, g_strdup(read->object->uid),
                        reply->error ? NULL : json_object_get(reply->body));
    g_ptr_array_remove(writer->reads, read);
    if (!writer->reads->len)
        later(writer, 0, advance);
}

static void fetch_wanted(StepWriter *writer)
{
    EACH (const Object, object, writer->draft->wanted) {
        g_autofree char *path = path_of(object, NULL);
        Read *read = BOXED(Read, writer, object);
        read->request = kube_request_new(session_client(writer->session),
                                         &(KubeRequestSpec){KUBE_GET, path}, on_fetched, read);
        g_ptr_array_add(writer->reads, read);
    }
}

static void on_answered(const KubeReply *reply, void *data)
{
    StepWriter *writer = data;
    g_hash_table_insert(writer->input.raw, g_strdup(writer->draft->question.plural),
                        reply->error ? NULL : json_object_get(reply->body));
    later(writer, 0, advance);
}

static void ask(StepWriter *writer, const Question *question)
{
    g_autofree char *path =
        kube_path(question->api, question->namespace, question->plural, question->name, NULL);
    send_request(writer,
                 &(KubeRequestSpec){.method = question->body ? KUBE_POST : KUBE_GET,
                                    .path = path,
                                    .body = question->body},
                 on_answered);
}

static gboolean advance(gpointer data)
{
    StepWriter *writer = data;
    writer->timer = 0;
    const ToolWrite *tool = writer->step->tool;
    Workload *workload = model_workload(session_model(writer->session), writer->step->uid);

    writer->input.recorded = !session_client(writer->session);
    if (writer->input.recorded &&
        (tool || !action_is(writer->input.request.type, ACTION_GOES_BACK))) {
        refuse(writer, "This is a recording, which cannot be changed.");
    } else if (!writer->input.recorded && session_read_only(writer->session)) {
        refuse(writer, READ_ONLY_REFUSAL);
    } else if (!workload && !tool) {
        refuse(writer, "It has been deleted. One made under its name is another object.");
    } else if (workload && !workload->evaluated && writer->polls++ < LOAD_POLLS) {
        later(writer, LOAD_POLL_MS, advance);
    } else {
        writer->input.redactor = session_redactor(writer->session);
        draft_free(writer->draft);
        writer->draft =
            tool ? draft_new_for_tool(tool, &writer->input) : draft_new(workload, &writer->input);
        if (writer->draft->wanted->len)
            fetch_wanted(writer);
        else if (writer->draft->question.plural)
            ask(writer, &writer->draft->question);
        else
            carry_out_draft(writer);
    }
    return G_SOURCE_REMOVE;
}

static void *step_writer_new(Session *session, const Plan *plan, Step *step, StepListener listener,
                             void *data)
{
    StepWriter *writer = BOXED(StepWriter, session, plan, step, listener, data);
    writer->input.raw = text_table_new(json_unref);
    writer->reads = g_ptr_array_new_with_free_func(read_free);
    return writer;
}

static void step_writer_abandon(void *state)
{
    StepWriter *writer = state;
    if (writer->handing)
        conclude(writer, "rollscope stopped waiting for the reply");
    else if (writer->sent)
        leave_unknown(writer, "rollscope stopped waiting for the reply.");
    stop_waiting(writer);
}

static void step_writer_free(void *state)
{
    StepWriter *writer = state;
    step_writer_abandon(writer);
    g_ptr_array_unref(writer->reads);
    g_hash_table_unref(writer->input.raw);
    draft_free(writer->draft);
    draft_free(writer->previewed);
    json_object_put(writer->tried);
    handback_free(writer->handback);
    g_free(writer);
}

static void step_writer_preview(void *state, bool reveal)
{
    StepWriter *writer = state;
    writer->input.request = writer->step->request;
    writer->input.reveal = reveal;
    start_preview(writer);
    reread_objects(writer);
}

static void step_writer_recheck(void *state)
{
    StepWriter *writer = state;
    g_return_if_fail(writer->step->state == STEP_QUEUED);
    reread_objects(writer);
}

static void step_writer_write(void *state)
{
    StepWriter *writer = state;
    g_return_if_fail(writer->step->state == STEP_QUEUED);
    writer->step->state = STEP_WRITING;
    reread_objects(writer);
}

static bool step_writer_is_busy(const void *state)
{
    const StepWriter *writer = state;
    return writer->reads->len || writer->request || writer->handing || writer->timer;
}

static bool step_writer_has_sent(const void *state)
{
    const StepWriter *writer = state;
    return writer->sent;
}

static void step_writer_foresee(const void *state, Deploy *deploy)
{
    const StepWriter *writer = state;
    if (writer->tried && !writer->step->tool && !writer->previewed->subresource)
        foresight_add_patch(deploy,
                            g_hash_table_lookup(writer->input.raw, writer->previewed->object->uid),
                            writer->tried);
}

const Writer patch_writer = {step_writer_new,     step_writer_free,     step_writer_preview,
                             step_writer_recheck, step_writer_write,    step_writer_abandon,
                             step_writer_is_busy, step_writer_has_sent, step_writer_foresee};
