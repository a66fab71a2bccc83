librollscope_a_SOURCES += app/action/access.c app/action/access.h
librollscope_a_SOURCES += app/action/foresight.c app/action/foresight.h
librollscope_a_SOURCES += app/action/handback.c app/action/handback.h
librollscope_a_SOURCES += app/action/helm_program.c app/action/helm_program.h
librollscope_a_SOURCES += app/action/helm_writer.c
librollscope_a_SOURCES += app/action/release_check.c app/action/release_check.h
librollscope_a_SOURCES += app/action/restarts.c app/action/restarts.h
librollscope_a_SOURCES += app/action/runner.c app/action/runner.h
librollscope_a_SOURCES += app/action/write_log.c app/action/write_log.h
librollscope_a_SOURCES += app/action/writer.c app/action/writer.h

librollscope_a_SOURCES += app/alerts/alerts.c app/alerts/alerts.h
librollscope_a_SOURCES += app/alerts/notifier.c app/alerts/notifier.h
librollscope_a_SOURCES += app/alerts/shell_queue.c app/alerts/shell_queue.h
librollscope_a_SOURCES += app/alerts/tracker.c app/alerts/tracker.h

librollscope_a_SOURCES += app/cli/invocation.c app/cli/invocation.h
librollscope_a_SOURCES += app/cli/options.c app/cli/options.h

librollscope_a_SOURCES += app/commands/changes.c
librollscope_a_SOURCES += app/commands/commands.c app/commands/commands.h
librollscope_a_SOURCES += app/commands/completion.c
librollscope_a_SOURCES += app/commands/dashboard.c
librollscope_a_SOURCES += app/commands/help.c app/commands/help.h
librollscope_a_SOURCES += app/commands/preflight.c
librollscope_a_SOURCES += app/commands/report.c
librollscope_a_SOURCES += app/commands/source_notes.c app/commands/source_notes.h
librollscope_a_SOURCES += app/commands/status.c
librollscope_a_SOURCES += app/commands/timeline.c

librollscope_a_SOURCES += app/commands/action/action.c
librollscope_a_SOURCES += app/commands/action/print.c app/commands/action/print.h
librollscope_a_SOURCES += app/commands/action/prompt.c app/commands/action/prompt.h

librollscope_a_SOURCES += app/commands/wait/log_tail.c app/commands/wait/log_tail.h
librollscope_a_SOURCES += app/commands/wait/output.c
librollscope_a_SOURCES += app/commands/wait/targets.c
librollscope_a_SOURCES += app/commands/wait/wait.c app/commands/wait/wait.h

librollscope_a_SOURCES += app/common/error.c app/common/error.h
librollscope_a_SOURCES += app/common/interrupt.c app/common/interrupt.h
librollscope_a_SOURCES += app/common/main_loop.c app/common/main_loop.h
librollscope_a_SOURCES += app/common/namespaces.c app/common/namespaces.h
librollscope_a_SOURCES += app/common/output.c app/common/output.h
librollscope_a_SOURCES += app/common/settings.c app/common/settings.h
librollscope_a_SOURCES += app/common/workload_name.c app/common/workload_name.h

librollscope_a_SOURCES += app/dashboard/actions.c
librollscope_a_SOURCES += app/dashboard/browser.c app/dashboard/browser.h
librollscope_a_SOURCES += app/dashboard/dashboard.c app/dashboard/dashboard.h
librollscope_a_SOURCES += app/dashboard/dashboard_private.h
librollscope_a_SOURCES += app/dashboard/fetches.c app/dashboard/fetches.h
librollscope_a_SOURCES += app/dashboard/program.c app/dashboard/program.h
librollscope_a_SOURCES += app/dashboard/usage.c app/dashboard/usage.h

librollscope_a_SOURCES += app/preflight/helm.c
librollscope_a_SOURCES += app/preflight/input.c app/preflight/input.h
librollscope_a_SOURCES += app/preflight/trial.c app/preflight/trial.h

librollscope_a_SOURCES += app/recording/format.c app/recording/format.h
librollscope_a_SOURCES += app/recording/reader.c app/recording/reader.h
librollscope_a_SOURCES += app/recording/recorder.c app/recording/recorder.h
librollscope_a_SOURCES += app/recording/rows.c app/recording/rows.h
librollscope_a_SOURCES += app/recording/token_map.c app/recording/token_map.h
librollscope_a_SOURCES += app/recording/writer.c app/recording/writer.h

librollscope_a_SOURCES += app/session/core.c app/session/core.h
librollscope_a_SOURCES += app/session/fetcher.c app/session/fetcher.h
librollscope_a_SOURCES += app/session/follower.c app/session/follower.h
librollscope_a_SOURCES += app/session/last_words.c app/session/last_words.h
librollscope_a_SOURCES += app/session/live.c app/session/live.h
librollscope_a_SOURCES += app/session/next_exit.c app/session/next_exit.h
librollscope_a_SOURCES += app/session/options.h
librollscope_a_SOURCES += app/session/playback.c app/session/playback.h
librollscope_a_SOURCES += app/session/player.c app/session/player.h
librollscope_a_SOURCES += app/session/recheck.c app/session/recheck.h
librollscope_a_SOURCES += app/session/referent_request.c app/session/referent_request.h
librollscope_a_SOURCES += app/session/sampler.c app/session/sampler.h
librollscope_a_SOURCES += app/session/session.c app/session/session.h
librollscope_a_SOURCES += app/session/session_groups.c app/session/session_groups.h
librollscope_a_SOURCES += app/session/session_set.c app/session/session_set.h
librollscope_a_SOURCES += app/session/timeline_stream.c app/session/timeline_stream.h
librollscope_a_SOURCES += app/session/watch_parts.c
librollscope_a_SOURCES += app/session/watch_set.c app/session/watch_set.h
librollscope_a_SOURCES += app/session/watch_set_private.h

demo += app/recording/demo.rollscope
