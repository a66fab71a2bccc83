/* The rule for a CronJob that has not run when it should. The controller reports few misses, so the
 * schedule is compared with status.lastScheduleTime. */
#include "model/objects/event.h"
#include "model/objects/job.h"
#include "model/rules/jobs.h"

/* The controller may take this long to start a run, however short --grace is. */
enum { LEAST_DELAY = 10 };

/* What the runs so far say about the next one, under concurrencyPolicy Forbid. */
typedef struct {
    const WorkloadObject *blocker; /* The oldest Job that has not finished, or NULL. */
    Time longest;                  /* Of the runs that succeeded. */
    Time last_end;
} Runs;

static Runs sum_up_runs(const Side *side)
{
    Runs runs = {.last_end = cronjob_of(side->object)->last_succeeded};
    EACH (const RevisionPods, run, side->revisions) {
        const Job *job = job_of(run->job);
        if (!job->finished && !runs.blocker)
            runs.blocker = run->job;
        if (job->phase == JOB_SUCCEEDED)
            runs.longest = MAX(runs.longest, job->finished - job->started);
        runs.last_end = MAX(runs.last_end, job->finished);
    }
    return runs;
}

/* The first scheduled time that is still owed, or 0. A time whose deadline passed before `free_at`
 * was skipped on purpose. */
static Time first_due(const WorkloadObject *object, Time free_at)
{
    const CronJob *cronjob = cronjob_of(object);
    Time last = cronjob->last_scheduled ? cronjob->last_scheduled : object->meta.created;
    if (cronjob->start_deadline >= 0)
        last = MAX(last, free_at - cronjob->start_deadline);
    return cron_next(cronjob->cron, last);
}

/* Without spec.timeZone, the controller uses its own zone. That is UTC if the last run fits. */
static bool zone_is_in_doubt(const CronJob *cronjob)
{
    Time last = cronjob->last_scheduled;
    return cron_lacks_zone(cronjob->cron) && last && last % MINUTE == 0 &&
           cron_next(cronjob->cron, last - 1) != last;
}

static const Event *warning_since(RuleContext *context, const Side *side, Time since)
{
    const Event *latest = NULL;
    EACH (const Event, event, context_events(context, &side->object->meta))
        if (event->warning && event->last >= since &&
            (!latest || event_compare(&latest, &event) < 0))
            latest = event;
    return latest;
}

static void raise_missed(RuleContext *context, const Side *side, Time due,
                         const WorkloadObject *blocker)
{
    const CronJob *cronjob = cronjob_of(side->object);
    const Event *warning = warning_since(context, side, due);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(due);
    g_autofree char *time = g_date_time_format(date, "%F %R UTC");
    g_autoptr(GString) cause = g_string_new(NULL);
    if (blocker)
        g_string_printf(cause, ": Job %s has not finished, and concurrencyPolicy is Forbid",
                        blocker->meta.name);
    else if (warning)
        g_string_printf(cause, ": %s", warning->message);
    Finding *finding = raise_finding(context, FINDING_SCHEDULE_MISSED, due,
                                     "The run due at %s has not started%s", time, cause->str);
    finding_evidence(finding, "its schedule is %s",
                     context_keep(context, cronjob_describe_schedule(cronjob)));
    if (cron_lacks_zone(cronjob->cron)) {
        finding_evidence(finding, "it names no time zone, so UTC is assumed");
        if (!cronjob->last_scheduled || zone_is_in_doubt(cronjob))
            finding->certainty = CERTAINTY_LIKELY;
    }
    if (cronjob->start_deadline >= 0 &&
        context_time_is_past(context, due + cronjob->start_deadline))
        finding_evidence(finding, "startingDeadlineSeconds is %d, so that run is skipped for good",
                         cronjob->start_deadline);

    const char *kubectl = context_command(context, "kubectl");
    if (blocker)
        finding_advise(finding,
                       "If that Job hangs, delete it, and bound later runs with "
                       "activeDeadlineSeconds. To see it: `%s describe job %s`.",
                       kubectl, context_shell_word(context, blocker->meta.name));
    else
        finding_advise(finding, "Read its Events, and check the controller: `%s describe %s`.",
                       kubectl, context_target(context, side));
}

void rule_schedule_missed(RuleContext *context, const Side *side)
{
    const CronJob *cronjob = cronjob_of(side->object);
    if (!cronjob->cron || side->object->deleting ||
        (cronjob->forbids && !workload_knows(context->workload, &resource_jobs)))
        return;
    Runs runs = cronjob->forbids ? sum_up_runs(side) : (Runs){0};
    Time free_at = MAX(cronjob->written, runs.last_end);
    Time due = first_due(side->object, free_at);
    if (!due)
        return;
    Time late = MAX(due + (zone_is_in_doubt(cronjob) ? DAY : 0), free_at);
    /* Runs that usually outlast the interval are what Forbid is for. */
    if (runs.blocker)
        late = MAX(late, job_of(runs.blocker)->started + 2 * runs.longest);
    if (context_time_is_past(context, late + MAX(context->options->grace, LEAST_DELAY)))
        raise_missed(context, side, due, runs.blocker);
}
