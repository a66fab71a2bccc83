librollscope_a_SOURCES += model/ingest.c model/ingest.h
librollscope_a_SOURCES += model/model.c model/model.h
librollscope_a_SOURCES += model/reconcile.c model/reconcile.h
librollscope_a_SOURCES += model/registry.c

librollscope_a_SOURCES += model/actions/config_check.c model/actions/config_check.h
librollscope_a_SOURCES += model/actions/fieldset.c model/actions/fieldset.h
librollscope_a_SOURCES += model/actions/handback.c model/actions/handback.h
librollscope_a_SOURCES += model/actions/leftovers.c model/actions/leftovers.h
librollscope_a_SOURCES += model/actions/owner_warnings.c model/actions/owner_warnings.h
librollscope_a_SOURCES += model/actions/patch.c model/actions/patch.h
librollscope_a_SOURCES += model/actions/pause.c model/actions/pause.h
librollscope_a_SOURCES += model/actions/plan.c model/actions/plan.h
librollscope_a_SOURCES += model/actions/plan_builder.c model/actions/plan_builder.h
librollscope_a_SOURCES += model/actions/preview.c model/actions/preview.h
librollscope_a_SOURCES += model/actions/stamps.c model/actions/stamps.h
librollscope_a_SOURCES += model/actions/template_patch.c model/actions/template_patch.h

librollscope_a_SOURCES += model/history/attribution.c model/history/attribution.h
librollscope_a_SOURCES += model/history/edits.c model/history/edits.h
librollscope_a_SOURCES += model/history/revision_result.c model/history/revision_result.h
librollscope_a_SOURCES += model/history/revisions.c model/history/revisions.h
librollscope_a_SOURCES += model/history/runs.c model/history/runs.h
librollscope_a_SOURCES += model/history/timeline_update.c model/history/timeline_update.h
librollscope_a_SOURCES += model/history/trigger.c model/history/trigger.h

librollscope_a_SOURCES += model/kinds/argo_rollout.c model/kinds/argo_rollout.h
librollscope_a_SOURCES += model/kinds/argo_rollout_actions.c
librollscope_a_SOURCES += model/kinds/common.c model/kinds/common.h
librollscope_a_SOURCES += model/kinds/daemonset.c
librollscope_a_SOURCES += model/kinds/deployment.c
librollscope_a_SOURCES += model/kinds/flagger.c model/kinds/flagger.h
librollscope_a_SOURCES += model/kinds/flagger_actions.c
librollscope_a_SOURCES += model/kinds/flagger_rules.c
librollscope_a_SOURCES += model/kinds/in_place.c model/kinds/in_place.h
librollscope_a_SOURCES += model/kinds/job.c
librollscope_a_SOURCES += model/kinds/statefulset.c

librollscope_a_SOURCES += model/objects/autoscaler.c model/objects/autoscaler.h
librollscope_a_SOURCES += model/objects/config_object.c model/objects/config_object.h
librollscope_a_SOURCES += model/objects/event.c model/objects/event.h
librollscope_a_SOURCES += model/objects/event_class.c model/objects/event_class.h
librollscope_a_SOURCES += model/objects/helm_revision.c model/objects/helm_revision.h
librollscope_a_SOURCES += model/objects/job.c model/objects/job.h
librollscope_a_SOURCES += model/objects/managed_fields.c model/objects/managed_fields.h
librollscope_a_SOURCES += model/objects/node.c model/objects/node.h
librollscope_a_SOURCES += model/objects/pod.c model/objects/pod.h
librollscope_a_SOURCES += model/objects/revision.c model/objects/revision.h
librollscope_a_SOURCES += model/objects/service.c model/objects/service.h
librollscope_a_SOURCES += model/objects/workload_object.c model/objects/workload_object.h

librollscope_a_SOURCES += model/objects/policy/budget.c model/objects/policy/budget.h
librollscope_a_SOURCES += model/objects/policy/route.c model/objects/policy/route.h

librollscope_a_SOURCES += model/redact/command.c model/redact/command.h
librollscope_a_SOURCES += model/redact/crash_log.c model/redact/crash_log.h
librollscope_a_SOURCES += model/redact/credentials.c model/redact/credentials.h
librollscope_a_SOURCES += model/redact/digest_aliases.c model/redact/digest_aliases.h
librollscope_a_SOURCES += model/redact/harmless.c model/redact/harmless.h
librollscope_a_SOURCES += model/redact/helm_error.c model/redact/helm_error.h
librollscope_a_SOURCES += model/redact/log_class.c model/redact/log_class.h
librollscope_a_SOURCES += model/redact/log_fields.c model/redact/log_fields.h
librollscope_a_SOURCES += model/redact/log_line.c model/redact/log_line.h
librollscope_a_SOURCES += model/redact/mask.c model/redact/mask.h
librollscope_a_SOURCES += model/redact/redact.c model/redact/redact.h
librollscope_a_SOURCES += model/redact/scrub.c model/redact/scrub.h
librollscope_a_SOURCES += model/redact/value.c model/redact/value.h

librollscope_a_SOURCES += model/rules/capacity.c
librollscope_a_SOURCES += model/rules/crash_log.c model/rules/crash_log.h
librollscope_a_SOURCES += model/rules/helm.c
librollscope_a_SOURCES += model/rules/jobs.c model/rules/jobs.h
librollscope_a_SOURCES += model/rules/pods.c
librollscope_a_SOURCES += model/rules/progress.c
librollscope_a_SOURCES += model/rules/routes.c
librollscope_a_SOURCES += model/rules/rule_context.c model/rules/rule_context.h
librollscope_a_SOURCES += model/rules/rules.c model/rules/rules.h
librollscope_a_SOURCES += model/rules/schedule.c
librollscope_a_SOURCES += model/rules/secrets.c
librollscope_a_SOURCES += model/rules/services.c
librollscope_a_SOURCES += model/rules/serving.c
librollscope_a_SOURCES += model/rules/stamps.c
librollscope_a_SOURCES += model/rules/writes.c

librollscope_a_SOURCES += model/store/object.c model/store/object.h
librollscope_a_SOURCES += model/store/selector_index.c model/store/selector_index.h
librollscope_a_SOURCES += model/store/source.c model/store/source.h
librollscope_a_SOURCES += model/store/store.c model/store/store.h
librollscope_a_SOURCES += model/store/store_private.h

librollscope_a_SOURCES += model/types/actor.c model/types/actor.h
librollscope_a_SOURCES += model/types/arguments.c model/types/arguments.h
librollscope_a_SOURCES += model/types/change_text.c model/types/change_text.h
librollscope_a_SOURCES += model/types/fields.c model/types/fields.h
librollscope_a_SOURCES += model/types/finding.c model/types/finding.h
librollscope_a_SOURCES += model/types/history.c model/types/history.h
librollscope_a_SOURCES += model/types/observation.h
librollscope_a_SOURCES += model/types/pod_template.c model/types/pod_template.h
librollscope_a_SOURCES += model/types/resource.h
librollscope_a_SOURCES += model/types/timeline_entry.c model/types/timeline_entry.h
librollscope_a_SOURCES += model/types/token.c model/types/token.h

librollscope_a_SOURCES += model/views/annotations.c model/views/annotations.h
librollscope_a_SOURCES += model/views/cells.c model/views/cells.h
librollscope_a_SOURCES += model/views/configs.c model/views/configs.h
librollscope_a_SOURCES += model/views/diff.c model/views/diff.h
librollscope_a_SOURCES += model/views/merged_timeline.c model/views/merged_timeline.h
librollscope_a_SOURCES += model/views/runs.c model/views/runs.h
librollscope_a_SOURCES += model/views/serving.c model/views/serving.h

librollscope_a_SOURCES += model/workload/crash_logs.c model/workload/crash_logs.h
librollscope_a_SOURCES += model/workload/gather.c model/workload/gather.h
librollscope_a_SOURCES += model/workload/kind.h
librollscope_a_SOURCES += model/workload/services.c model/workload/services.h
librollscope_a_SOURCES += model/workload/timeline.c model/workload/timeline.h
librollscope_a_SOURCES += model/workload/workload.c model/workload/workload.h
librollscope_a_SOURCES += model/workload/workload_private.h
