/* The rules behind the findings that every kind shares. A new one is a function here, a row of the
 * table in rules.c, and a row of the table in finding.c. */
#pragma once

#include "model/rules/rule_context.h"

void rules_apply(Inquiry *inquiry);

/* Whether an unready pod is on its way up, and has not yet taken longer than it may. */
bool rules_pod_is_starting(Inquiry *inquiry, const Cohort *cohort, const Pod *pod);
/* Whether any of a revision's pods crashes or cannot start, however briefly so far. */
bool rules_pods_in_trouble(const Cohort *cohort);

/* Whether an unfinished rollout has ended pods that served, as Recreate does. A first start and
 * one from zero take nothing away. */
bool rules_rollout_stopped_pods(const Side *side);

/* Whether a pod's fault keeps a workload from serving at all, and so does not wait for the grace.
 */
bool rules_fault_is_outage(Inquiry *inquiry, const Side *side, const Pod *pod);

/* Likewise for the server's refusal to create the pods. */
bool rules_refusal_is_outage(const Side *side);

/* pods.c */
void rule_failing_pods(Inquiry *inquiry, const Side *side);

/* progress.c */
void rule_replicaset_runaway(Inquiry *inquiry, const Side *side);
void rule_create_refused(Inquiry *inquiry, const Side *side);
void rule_deadline_exceeded(Inquiry *inquiry, const Side *side);
void rule_paused(Inquiry *inquiry, const Side *side);

/* serving.c */
void rule_outage(Inquiry *inquiry, const Side *side);
void rule_waiting_min_ready(Inquiry *inquiry, const Side *side);
void rule_mixed_images(Inquiry *inquiry, const Side *side);

/* services.c */
void rule_no_endpoints(Inquiry *inquiry, const Side *side);
void rule_stray_service(Inquiry *inquiry, const Side *side);
void rule_workload_deleted(Inquiry *inquiry, const Side *side);

/* stamps.c */
void rule_double_rollout(Inquiry *inquiry, const Side *side);
void rule_annotation_stripped(Inquiry *inquiry, const Side *side);
void rule_annotation_churn(Inquiry *inquiry, const Side *side);
void rule_field_dropped(Inquiry *inquiry, const Side *side);

/* writes.c */
void rule_replicas_reset(Inquiry *inquiry, const Side *side);
void rule_write_fight(Inquiry *inquiry, const Side *side);
void rule_change_reverted(Inquiry *inquiry, const Side *side);

/* secrets.c */
void rule_config_not_taken_up(Inquiry *inquiry, const Side *side);
void rule_secret_recreated(Inquiry *inquiry, const Side *side);

/* helm.c */
void rule_helm_failed(Inquiry *inquiry, const Side *side);
void rule_helm_stuck(Inquiry *inquiry, const Side *side);

/* Whether Reloader has paused it to gather changes, and is still likely to resume it. */
bool rules_reloader_will_resume(Inquiry *inquiry, const Side *side);

/* The command, in backquotes, for a redeploy or a rollback; after a resume if it needs one. */
const char *rules_rolling_action(Inquiry *inquiry, const char *action);
/* A sentence that starts with a space and offers a rollback; empty if there is nothing to go back
 * to. */
const char *rules_way_back(Inquiry *inquiry);
/* The command that shows who owns which field. */
const char *rules_owners_command(Inquiry *inquiry, const Side *side);
/* How to keep the tool of this actor from replacing fields that others own. */
const char *rules_how_not_to_replace(const char *actor);
