/* Switching a live session, which connects to nothing here; and steering a replayed one. */
#include "app/cli/invocation.h"
#include "app/session/live.h"
#include "app/session/playback.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

static const char kubeconfig[] = "current-context: dev\n"
                                 "clusters: [{name: k, cluster: {server: 'https://k.test'}}]\n"
                                 "contexts:\n"
                                 "- {name: dev, context: {cluster: k}}\n"
                                 "- {name: staging-a, context: {cluster: k}}\n"
                                 "- {name: prod-eu, context: {cluster: k, namespace: pay}}\n";

static char *in_source(const char *path)
{
    return g_build_filename(g_getenv("srcdir"), path, NULL);
}

static void invoke(Invocation *invocation, const char *line)
{
    g_auto(GStrv) argv = g_strsplit(line, " ", -1);
    g_autofree char *settings = in_source("tests/fixtures/settings-1.ini");
    assert_true(invocation_parse(invocation, argv, NULL));
    invocation->settings = settings_load(settings, NULL);
}

static void guards_follow_the_context(G_GNUC_UNUSED void **state)
{
    g_auto(Invocation) it;
    invoke(&it, "rollscope");
    g_autoptr(Session) session = session_new(&it, SESSION_FOLLOW, NULL);
    assert_string_equal(session_namespaces(session)[1], "shop");
    assert_false(session_read_only(session) || session_protected(session));

    assert_true(session_switch_context(session, "prod-eu", NULL));
    assert_true(kube_client_read_only(session_client(session)));
    assert_string_equal(session_namespaces(session)[0], "pay");

    assert_false(session_switch_context(session, "nowhere", NULL));
    assert_false(session_switch_namespaces(session, "../x", NULL));
    assert_string_equal(session_context(session), "prod-eu");
    assert_string_equal(session_namespaces(session)[0], "pay");

    assert_true(session_switch_context(session, "staging-a", NULL));
    assert_true(!session_read_only(session) && session_protected(session));
}

static void no_switch_lifts_read_only(G_GNUC_UNUSED void **state)
{
    g_auto(Invocation) it;
    invoke(&it, "rollscope --readonly -A");
    g_autoptr(Session) session = session_new(&it, SESSION_FOLLOW, NULL);
    assert_true(session_switch_context(session, "staging-a", NULL));
    assert_true(kube_client_read_only(session_client(session)));
    assert_null(session_namespaces(session));

    it.options.kiosk = TRUE;
    assert_false(session_switch_context(session, "dev", NULL));
}

static void connection_flags_stay_with_their_context(G_GNUC_UNUSED void **state)
{
    g_auto(Invocation) it;
    invoke(&it, "rollscope --server https://other.test");
    SessionCore core = {.options.actors = it.settings->actors};
    Live *live = live_new(&core, &it, &(Redactor){0}, SESSION_FOLLOW, NULL);
    assert_true(live_switch_context(live, "prod-eu", NULL));
    assert_string_equal(kube_config_server(live_config(live)), "https://k.test");
    assert_true(live_switch_context(live, "dev", NULL));
    assert_string_equal(kube_config_server(live_config(live)), "https://other.test");
    live_free(live);
    core_clear(&core);
}

static void play_out(const Playback *playback)
{
    while (playback_state(playback).playing)
        g_main_context_iteration(NULL, TRUE);
}

static void next_finding_stops_only_at_what_is_selected(G_GNUC_UNUSED void **state)
{
    g_auto(Invocation) it;
    invoke(&it, "rollscope demo -n hook-exists");
    it.options.from = in_source("app/recording/demo.rollscope");
    g_autoptr(Session) session = session_new(&it, SESSION_FOLLOW, NULL);
    Playback *playback = session_playback(session);

    playback_next_finding(playback);
    play_out(playback);
    g_autofree char *uid = playback_take_found(playback);
    const Workload *found = model_workload(session_model(session), uid);
    assert_string_equal(found->namespace, "hook-exists");
    assert_int_equal(workload_worst(found)->severity, SEVERITY_ERROR);
    assert_true(session_now(session) < playback_state(playback).last);

    playback_set_speed(playback, G_MAXINT);
    playback_play(playback, true);
    play_out(playback);
    assert_int_equal(session_now(session), playback_state(playback).last);
    playback_play(playback, true);
    assert_int_equal(session_now(session), playback_state(playback).first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guards_follow_the_context),
        cmocka_unit_test(no_switch_lifts_read_only),
        cmocka_unit_test(connection_flags_stay_with_their_context),
        cmocka_unit_test(next_finding_stops_only_at_what_is_selected),
    };
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    g_file_set_contents(path, kubeconfig, -1, NULL);
    g_setenv("KUBECONFIG", path, TRUE);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    g_unlink(path);
    return failures;
}
