#include "model/history/revision_result.h"

const char *revision_result_name(RevisionResult result)
{
    static const char *const names[] = {[RESULT_UNKNOWN] = "unknown",
                                        [RESULT_ROLLING] = "rolling",
                                        [RESULT_COMPLETED] = "completed",
                                        [RESULT_INCOMPLETE] = "incomplete",
                                        [RESULT_BACKED_OUT] = "backed out"};
    return names[result];
}

/* Whether older pods outlived the revision. Old pods are removed only as new ones become available,
 * so such a revision never completed. */
static bool was_outlived(const Side *side, const RevisionRecord *record, const RevisionRecord *next)
{
    EACH (const RevisionPods, revision, side->revisions) {
        const Revision *object = revision->object;
        if (template_equal(object->template, record->template))
            continue;
        EACH (const Pod, pod, revision->pods)
            if (pod_is_active(pod) && pod->meta.created < record->time && !record->time_estimated)
                return true;
        if (object->number < record->number &&
            (revision->total > 0 ||
             (!next->time_estimated && object->desired >= 0 && object->written > next->time)))
            return true;
    }
    return false;
}

/* Whether a revision after `record`, up to number `last`, returned to a template from before it. */
static bool was_undone(const History *history, const RevisionRecord *record, int last,
                       const Actors *actors)
{
    EACH (const RevisionRecord, later, history->records) {
        if (later->number <= record->number || later->number > last ||
            template_equal_but_stamps(later->template, record->template, actors))
            continue;
        EACH (const RevisionRecord, earlier, history->records)
            if (earlier->number < record->number && !earlier->failed &&
                template_equal_but_stamps(earlier->template, later->template, actors))
                return true;
    }
    return false;
}

/* Whether a later revision returned to a template from before `record`. A retry of a template that
 * failed, or was itself backed out of, does not count. */
static bool was_backed_out(const Side *side, const RevisionRecord *record, const Actors *actors)
{
    const History *history = side->object->history;
    EACH (const RevisionRecord, later, history->records) {
        if (later->number <= record->number ||
            template_equal_but_stamps(later->template, record->template, actors))
            continue;
        /* If `record` was itself a rollback, a return to the template that it undid does not
         * count. */
        bool back = false;
        EACH (const RevisionRecord, earlier, history->records) {
            if (earlier->number >= record->number ||
                template_equal_but_stamps(earlier->template, record->template, actors))
                break;
            const RevisionRecord *next = each_at(history->records, earlier_index + 1);
            back |=
                template_equal_but_stamps(earlier->template, later->template, actors) &&
                (earlier->completed || !(earlier->failed || was_outlived(side, earlier, next))) &&
                !was_undone(history, earlier, record->number, actors);
        }
        if (back)
            return true;
    }
    return false;
}

/* Whether this revision still has every pod, while the changed template has no revision yet. */
static bool serves_alone(const Side *side, const RevisionRecord *record)
{
    const RevisionPods *own = side_revision(side, record->number);
    return own && own != side->current && own->ready > 0 && own->ready >= side->counts.total;
}

static RevisionResult result_shown(const Workload *workload, const Side *side,
                                   const RevisionRecord *record)
{
    const History *history = side->object->history;
    const RevisionRecord *next = NULL;
    EACH_REVERSED (const RevisionRecord, later, history->records)
        next = later->number > record->number ? later : next;
    if (!next && serves_alone(side, record))
        return RESULT_COMPLETED;
    if (!next)
        return record->failed         ? RESULT_INCOMPLETE
               : record->completed    ? RESULT_COMPLETED
               : side->counts.desired ? RESULT_ROLLING
                                      : RESULT_UNKNOWN;
    if (was_backed_out(side, record, workload_actors(workload)))
        return RESULT_BACKED_OUT;
    if (record->completed && !record->failed)
        return RESULT_COMPLETED;
    const RevisionPods *own = side_revision(side, record->number);
    bool holds_own_pods = own && own->object->number == record->number && own->total > 0;
    if (record->failed || was_outlived(side, record, next) || (holds_own_pods && !own->ready))
        return RESULT_INCOMPLETE;
    return holds_own_pods ? RESULT_COMPLETED : RESULT_UNKNOWN;
}

RevisionResult revision_result(const Workload *workload, const Side *side,
                               const RevisionRecord *record)
{
    RevisionResult result = result_shown(workload, side, record);
    return workload->kind->correct_result && side == workload->edited
               ? workload->kind->correct_result(workload, record, result)
               : result;
}
