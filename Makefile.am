AM_CPPFLAGS = -include config.h $(DEPS_CFLAGS) $(CMOCKA_CFLAGS)

bin_PROGRAMS = rollscope
rollscope_SOURCES = app/main.c
rollscope_LDADD = librollscope.a $(DEPS_LIBS)

# Everything but main(), so that the unit tests link what the program does.
noinst_LIBRARIES = librollscope.a
librollscope_a_SOURCES =

# A unit test is one file, NAME.c. What several of them share goes in libtesting.a.
unit_tests =
libtesting_a_SOURCES =

# Files that are compiled into the program: see scripts/embed.
themes =
demo =

EXTRA_DIST = $(themes) $(demo)

# kubeclient/
librollscope_a_SOURCES += kubeclient/backoff.c kubeclient/backoff.h
librollscope_a_SOURCES += kubeclient/client.c kubeclient/client.h
librollscope_a_SOURCES += kubeclient/cluster.c
librollscope_a_SOURCES += kubeclient/config.c kubeclient/config.h
librollscope_a_SOURCES += kubeclient/credentials.c kubeclient/credentials.h
librollscope_a_SOURCES += kubeclient/document.c kubeclient/document.h
librollscope_a_SOURCES += kubeclient/error.c kubeclient/error.h
librollscope_a_SOURCES += kubeclient/events.c kubeclient/events.h
librollscope_a_SOURCES += kubeclient/exchange.c kubeclient/exchange.h
librollscope_a_SOURCES += kubeclient/file.c kubeclient/file.h
librollscope_a_SOURCES += kubeclient/framer.c kubeclient/framer.h
librollscope_a_SOURCES += kubeclient/grant.c kubeclient/grant.h
librollscope_a_SOURCES += kubeclient/http.c kubeclient/http.h
librollscope_a_SOURCES += kubeclient/hub.h
librollscope_a_SOURCES += kubeclient/inbox.c kubeclient/inbox.h
librollscope_a_SOURCES += kubeclient/kubeconfig.c kubeclient/kubeconfig.h
librollscope_a_SOURCES += kubeclient/list.c kubeclient/list.h
librollscope_a_SOURCES += kubeclient/liveness.c kubeclient/liveness.h
librollscope_a_SOURCES += kubeclient/logs.c kubeclient/logs.h
librollscope_a_SOURCES += kubeclient/path.c kubeclient/path.h
librollscope_a_SOURCES += kubeclient/plugin.c kubeclient/plugin.h
librollscope_a_SOURCES += kubeclient/pool.c kubeclient/pool.h
librollscope_a_SOURCES += kubeclient/proxy.c kubeclient/proxy.h
librollscope_a_SOURCES += kubeclient/request.c kubeclient/request.h
librollscope_a_SOURCES += kubeclient/scan.c kubeclient/scan.h
librollscope_a_SOURCES += kubeclient/settings.c kubeclient/settings.h
librollscope_a_SOURCES += kubeclient/shape.c kubeclient/shape.h
librollscope_a_SOURCES += kubeclient/status.c kubeclient/status.h
librollscope_a_SOURCES += kubeclient/tls.c kubeclient/tls.h
librollscope_a_SOURCES += kubeclient/transfer.c kubeclient/transfer.h
librollscope_a_SOURCES += kubeclient/tree.c kubeclient/tree.h
librollscope_a_SOURCES += kubeclient/user.c
librollscope_a_SOURCES += kubeclient/watch.c kubeclient/watch.h
librollscope_a_SOURCES += kubeclient/websocket.c kubeclient/websocket.h
libtesting_a_SOURCES += tests/unit/scripted_server.c tests/unit/scripted_server.h
unit_tests += tests/unit/test_kube_config
unit_tests += tests/unit/test_kube_framing
unit_tests += tests/unit/test_kube_request
unit_tests += tests/unit/test_kube_watch

# model/
librollscope_a_SOURCES += model/actor.c model/actor.h
librollscope_a_SOURCES += model/attribution.c model/attribution.h
librollscope_a_SOURCES += model/cause.c
librollscope_a_SOURCES += model/clean.c model/clean.h
librollscope_a_SOURCES += model/clean_release.c
librollscope_a_SOURCES += model/compose.c
librollscope_a_SOURCES += model/config.c model/config.h
librollscope_a_SOURCES += model/controller.c model/controller.h
librollscope_a_SOURCES += model/controller_update.c
librollscope_a_SOURCES += model/detail.c model/detail.h
librollscope_a_SOURCES += model/detail_tables.c
librollscope_a_SOURCES += model/each.h
librollscope_a_SOURCES += model/entry.c model/entry.h
librollscope_a_SOURCES += model/event.c model/event.h
librollscope_a_SOURCES += model/fields.c model/fields.h
librollscope_a_SOURCES += model/finding.c model/finding.h
librollscope_a_SOURCES += model/history.c model/history.h
librollscope_a_SOURCES += model/inquiry.c model/inquiry.h
librollscope_a_SOURCES += model/intake.c model/intake.h
librollscope_a_SOURCES += model/judge.c
librollscope_a_SOURCES += model/kind.h
librollscope_a_SOURCES += model/lookup.c model/lookup.h
librollscope_a_SOURCES += model/manager.c model/manager.h
librollscope_a_SOURCES += model/mask.c model/mask.h
librollscope_a_SOURCES += model/model.c model/model.h
librollscope_a_SOURCES += model/narration.c model/narration.h
librollscope_a_SOURCES += model/neighbours.c model/neighbours.h
librollscope_a_SOURCES += model/object.c model/object.h
librollscope_a_SOURCES += model/observation.h
librollscope_a_SOURCES += model/pod.c model/pod.h
librollscope_a_SOURCES += model/podlog.c model/podlog.h
librollscope_a_SOURCES += model/release.c
librollscope_a_SOURCES += model/resource.c model/resource.h
librollscope_a_SOURCES += model/review.h
librollscope_a_SOURCES += model/revision.c model/revision.h
librollscope_a_SOURCES += model/rollouts.c model/rollouts.h
librollscope_a_SOURCES += model/scrub.c
librollscope_a_SOURCES += model/shared.h
librollscope_a_SOURCES += model/source.c model/source.h
librollscope_a_SOURCES += model/store.c model/store.h
librollscope_a_SOURCES += model/store_private.h
librollscope_a_SOURCES += model/template.c model/template.h
librollscope_a_SOURCES += model/text.c model/text.h
librollscope_a_SOURCES += model/timeline.c
librollscope_a_SOURCES += model/wording.c model/wording.h
librollscope_a_SOURCES += model/workload.c model/workload.h
librollscope_a_SOURCES += model/rules/helm.c
librollscope_a_SOURCES += model/rules/pods.c
librollscope_a_SOURCES += model/rules/progress.c
librollscope_a_SOURCES += model/rules/rules.c model/rules/rules.h
librollscope_a_SOURCES += model/rules/secrets.c
librollscope_a_SOURCES += model/rules/serving.c
librollscope_a_SOURCES += model/rules/stamps.c
librollscope_a_SOURCES += model/rules/writes.c
libtesting_a_SOURCES += tests/unit/fixture.c tests/unit/fixture.h
libtesting_a_SOURCES += tests/unit/story.c tests/unit/story.h
libtesting_a_SOURCES += tests/unit/world.c tests/unit/world.h
libtesting_a_SOURCES += tests/unit/world_roll.c
libtesting_a_SOURCES += tests/unit/world_view.c
unit_tests += tests/unit/test_attribution
unit_tests += tests/unit/test_clean
unit_tests += tests/unit/test_model
unit_tests += tests/unit/test_rules_pods
unit_tests += tests/unit/test_rules_secrets
unit_tests += tests/unit/test_rules_writes

# model/kinds/
librollscope_a_SOURCES += model/kinds/argo.c model/kinds/argo.h
librollscope_a_SOURCES += model/kinds/argo_actions.c
librollscope_a_SOURCES += model/kinds/daemonset.c
librollscope_a_SOURCES += model/kinds/deployment.c
librollscope_a_SOURCES += model/kinds/flagger.c model/kinds/flagger.h
librollscope_a_SOURCES += model/kinds/flagger_actions.c
librollscope_a_SOURCES += model/kinds/flagger_rules.c
librollscope_a_SOURCES += model/kinds/in_place.c model/kinds/in_place.h
librollscope_a_SOURCES += model/kinds/kinds.c model/kinds/kinds.h
librollscope_a_SOURCES += model/kinds/statefulset.c

# model/actions/
librollscope_a_SOURCES += model/actions/configs.c model/actions/configs.h
librollscope_a_SOURCES += model/actions/draft.c model/actions/draft.h
librollscope_a_SOURCES += model/actions/owners.c model/actions/owners.h
librollscope_a_SOURCES += model/actions/patch.c model/actions/patch.h
librollscope_a_SOURCES += model/actions/pause.c model/actions/pause.h
librollscope_a_SOURCES += model/actions/plan.c model/actions/plan.h
librollscope_a_SOURCES += model/actions/rewrite.c model/actions/rewrite.h
librollscope_a_SOURCES += model/actions/stamps.c model/actions/stamps.h
libtesting_a_SOURCES += tests/unit/capture.c tests/unit/capture.h
libtesting_a_SOURCES += tests/unit/cluster.c tests/unit/cluster.h
unit_tests += tests/unit/test_actions
unit_tests += tests/unit/test_controllers
unit_tests += tests/unit/test_kinds
unit_tests += tests/unit/test_operators
unit_tests += tests/unit/test_rollback

# tui/ and themes/
librollscope_a_SOURCES += tui/canvas.c tui/canvas.h
librollscope_a_SOURCES += tui/chart.c tui/chart.h
librollscope_a_SOURCES += tui/color.c tui/color.h
librollscope_a_SOURCES += tui/commands.c tui/commands.h
librollscope_a_SOURCES += tui/control.c tui/control.h
librollscope_a_SOURCES += tui/dialog.c tui/dialog.h
librollscope_a_SOURCES += tui/findings.c tui/findings.h
librollscope_a_SOURCES += tui/footer.c tui/footer.h
librollscope_a_SOURCES += tui/frame.c tui/frame.h
librollscope_a_SOURCES += tui/header.c tui/header.h
librollscope_a_SOURCES += tui/help.c tui/help.h
librollscope_a_SOURCES += tui/ini.c tui/ini.h
librollscope_a_SOURCES += tui/input.c tui/input.h
librollscope_a_SOURCES += tui/keys.c tui/keys.h
librollscope_a_SOURCES += tui/logbook.c tui/logbook.h
librollscope_a_SOURCES += tui/measure.c tui/measure.h
librollscope_a_SOURCES += tui/overview.c tui/overview.h
librollscope_a_SOURCES += tui/page.c tui/page.h
librollscope_a_SOURCES += tui/parts.c tui/parts.h
librollscope_a_SOURCES += tui/prompt.c tui/prompt.h
librollscope_a_SOURCES += tui/rows.c tui/rows.h
librollscope_a_SOURCES += tui/selection.c tui/selection.h
librollscope_a_SOURCES += tui/series.c tui/series.h
librollscope_a_SOURCES += tui/sheet.c tui/sheet.h
librollscope_a_SOURCES += tui/state.h
librollscope_a_SOURCES += tui/table.c tui/table.h
librollscope_a_SOURCES += tui/tabs/annotations.c
librollscope_a_SOURCES += tui/tabs/canary.c
librollscope_a_SOURCES += tui/tabs/logs.c tui/tabs/logs.h
librollscope_a_SOURCES += tui/tabs/pods.c tui/tabs/pods.h
librollscope_a_SOURCES += tui/tabs/revisions.c
librollscope_a_SOURCES += tui/tabs/secrets.c
librollscope_a_SOURCES += tui/tabs/tab.c tui/tabs/tab.h
librollscope_a_SOURCES += tui/tabs/timeline.c tui/tabs/timeline.h
librollscope_a_SOURCES += tui/terminal.c tui/terminal.h
librollscope_a_SOURCES += tui/theme.c tui/theme.h
librollscope_a_SOURCES += tui/ui.c tui/ui.h
themes += themes/colorblind.theme
themes += themes/dark.theme
themes += themes/default.theme
themes += themes/high-contrast.theme
themes += themes/light.theme
themes += themes/monochrome.theme
unit_tests += tests/unit/test_tui_keys
unit_tests += tests/unit/test_tui_screen
unit_tests += tests/unit/test_tui_text
unit_tests += tests/unit/test_tui_theme
unit_tests += tests/unit/test_tui_views

# app/recording/
librollscope_a_SOURCES += app/recording/journal.c app/recording/journal.h
librollscope_a_SOURCES += app/recording/ledger.c app/recording/ledger.h
librollscope_a_SOURCES += app/recording/links.c app/recording/links.h
librollscope_a_SOURCES += app/recording/packer.c app/recording/packer.h
librollscope_a_SOURCES += app/recording/playback.c app/recording/playback.h
librollscope_a_SOURCES += app/recording/player.c app/recording/player.h
librollscope_a_SOURCES += app/recording/record.c
librollscope_a_SOURCES += app/recording/recorder.c app/recording/recorder.h
librollscope_a_SOURCES += app/recording/recording.c app/recording/recording.h
librollscope_a_SOURCES += app/recording/tape.c app/recording/tape.h
demo += app/recording/demo.rollscope
unit_tests += tests/unit/test_recording

# app/wait/
librollscope_a_SOURCES += app/wait/gate.c app/wait/gate.h
librollscope_a_SOURCES += app/wait/recheck.c app/wait/recheck.h
librollscope_a_SOURCES += app/wait/tail.c app/wait/tail.h
librollscope_a_SOURCES += app/wait/wait.c
unit_tests += tests/unit/test_gate

# app/: the dashboard
librollscope_a_SOURCES += app/dashboard.c
librollscope_a_SOURCES += app/dashboard_logs.c app/dashboard_logs.h
librollscope_a_SOURCES += app/dashboard_theme.c app/dashboard_theme.h
librollscope_a_SOURCES += app/dashboard_yaml.c app/dashboard_yaml.h

# app/: the actions
librollscope_a_SOURCES += app/action.c app/action.h
librollscope_a_SOURCES += app/action_access.c
librollscope_a_SOURCES += app/action_command.c
librollscope_a_SOURCES += app/action_log.c app/action_log.h
librollscope_a_SOURCES += app/action_print.c app/action_print.h
librollscope_a_SOURCES += app/action_prompt.c app/action_prompt.h
librollscope_a_SOURCES += app/interrupt.c app/interrupt.h

# app/: the commands
librollscope_a_SOURCES += model/spelling.c model/spelling.h
librollscope_a_SOURCES += app/chronicle.c app/chronicle.h
librollscope_a_SOURCES += app/command.c app/command.h
librollscope_a_SOURCES += app/completion.c
librollscope_a_SOURCES += app/error.c app/error.h
librollscope_a_SOURCES += app/feed.c app/feed.h
librollscope_a_SOURCES += app/flags.c app/flags.h
librollscope_a_SOURCES += app/help.c app/help.h
librollscope_a_SOURCES += app/invocation.c app/invocation.h
librollscope_a_SOURCES += app/launch.c
librollscope_a_SOURCES += app/live.c app/live.h
librollscope_a_SOURCES += app/manual.c
librollscope_a_SOURCES += app/markdown.c app/markdown.h
librollscope_a_SOURCES += app/name.c app/name.h
librollscope_a_SOURCES += app/options.c app/options.h
librollscope_a_SOURCES += app/output.c app/output.h
librollscope_a_SOURCES += app/quantity.c app/quantity.h
librollscope_a_SOURCES += app/report.c
librollscope_a_SOURCES += app/scene.c app/scene.h
librollscope_a_SOURCES += app/scope.c app/scope.h
librollscope_a_SOURCES += app/selector.c app/selector.h
librollscope_a_SOURCES += app/session.c app/session.h
librollscope_a_SOURCES += app/settings.c app/settings.h
librollscope_a_SOURCES += app/sources.c app/sources.h
librollscope_a_SOURCES += app/status.c
librollscope_a_SOURCES += app/timeline.c
librollscope_a_SOURCES += app/handlers.h
unit_tests += tests/unit/test_invocation
unit_tests += tests/unit/test_settings
unit_tests += tests/unit/test_session

# Embedded files

BUILT_SOURCES = embedded/themes.inc embedded/demo.inc
CLEANFILES = $(BUILT_SOURCES)
embed = $(AM_V_GEN)$(MKDIR_P) embedded && $(SHELL) $^ >$@.tmp && mv $@.tmp $@

embedded/themes.inc: scripts/embed $(themes)
	$(embed)

embedded/demo.inc: scripts/embed $(demo)
	$(embed)

$(librollscope_a_OBJECTS): | $(BUILT_SOURCES)

# Installing

dist_bin_SCRIPTS = packaging/kubectl_complete-rollscope
dist_man_MANS = docs/rollscope.1

bashdir = $(datadir)/bash-completion/completions
fishdir = $(datadir)/fish/vendor_completions.d
dist_bash_DATA = completions/rollscope.bash
dist_fish_DATA = completions/rollscope.fish
dist_zsh_DATA = completions/_rollscope

install-exec-hook:
	cd "$(DESTDIR)$(bindir)" && rm -f kubectl-rollscope && $(LN_S) rollscope kubectl-rollscope

uninstall-hook:
	rm -f "$(DESTDIR)$(bindir)/kubectl-rollscope"

# The tarball

EXTRA_DIST += README.md dev setup.cfg LICENSE Containerfile .dockerignore
EXTRA_DIST += .clang-format .clang-tidy .editorconfig
whole_folders = .ci deploy docs packaging scripts tests

# EXTRA_DIST would take these folders from the build tree too, objects and all.
dist-hook:
	chmod -R u+w "$(distdir)"
	tar -C "$(srcdir)" --exclude=__pycache__ -cf "$(distdir).tmp" $(whole_folders)
	tar -C "$(distdir)" -xf "$(distdir).tmp" && rm "$(distdir).tmp"

# Tests

if HAVE_CMOCKA
check_LIBRARIES = libtesting.a
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests)
endif
LDADD = libtesting.a librollscope.a $(DEPS_LIBS) $(CMOCKA_LIBS)

# Unit tests find their fixtures under $srcdir. GLib's own allocator would hide leaks.
AM_TESTS_ENVIRONMENT = export G_SLICE=always-malloc G_DEBUG=fatal-criticals;

# `make print-NAME` tells the scripts a variable's value.
print-%:
	@echo '$($*)'
