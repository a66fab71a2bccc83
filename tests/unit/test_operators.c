/* Replays what the real Doppler operator and Reloader wrote: see docs/developing.md.
 *
 * Each moment is checked both for a viewer who watched and for one who starts just then. */
#include <string.h>

#include "tests/unit/support/capture.h"

typedef struct {
    const char *mark;
    const char *codes;
} Moment;

typedef struct {
    const char *name;
    const Moment *moments;               /* Ends with a moment that has no mark. */
    const char *watched[6], *rebuilt[4]; /* Parts of the timeline. */
} Run;

static const Moment doppler[] = {
    {"first stamp", ""},
    {"rotated", ""},
    {"forced", "annotation-stripped double-rollout replicas-reset"},
    {NULL},
};

static const Moment reloader[] = {
    {"installed", ""},       {"rotated", ""}, {"reconfigured", ""},           {"labelled", ""},
    {"gathering", "paused"}, {"resumed", ""}, {"stopped", "restart-blocked"}, {NULL},
};

#define RELOADER_WATCHED                                                                           \
    {                                                                                              \
        "rollout reloader seen: revision 2: restart after Secret creds changed",                   \
            "rollout reloader seen: revision 3: restart after ConfigMap app.settings changed",     \
            "pause reloader seen: paused", "pause reloader likely: resumed",                       \
            "rollout reloader seen: revision 4: restart after Secret creds changed"                \
    }

static const Run runs[] = {
    {"doppler-forced-upgrade",
     doppler,
     {"rollout doppler seen: revision 2: first restart stamp for Secret creds (#1)",
      "secret doppler seen: Secret creds changed: version #1 → #2",
      "rollout doppler seen: revision 3: restart stamp #1 → #2, because Secret creds changed",
      "rollout helm seen: revision 4: image web:1 → web:2",
      "rollout doppler seen: revision 5: restart stamp put back; Secret creds has not changed"},
     {"rollout helm rebuilt: revision 4",
      "rollout doppler rebuilt: revision 5: restart stamp put back"}},
    {"reloader-env-vars",
     reloader,
     RELOADER_WATCHED,
     {"rollout reloader rebuilt: revision 2: restart for Secret creds,",
      "rollout reloader rebuilt: revision 3: restart after ConfigMap app.settings changed",
      "rollout reloader rebuilt: revision 4: restart for Secret creds,"}},
    {"reloader-annotations",
     reloader,
     RELOADER_WATCHED,
     {"rollout reloader rebuilt: revision 2", "rollout reloader rebuilt: revision 4"}},
};

static void assert_codes(const RawCluster *cluster, const char *viewer, const Moment *moment)
{
    g_autofree char *codes = fixture_codes(raw_cluster_web(cluster));
    if (!g_str_equal(codes, moment->codes))
        fail_msg("%s, %s: [%s], not [%s]", moment->mark, viewer, codes, moment->codes);
}

static void assert_timeline_has(const RawCluster *cluster, const char *const *parts)
{
    g_autofree char *timeline = fixture_timeline(raw_cluster_web(cluster));
    for (; *parts; parts++)
        assert_contains(timeline, *parts);
    assert_null(strstr(timeline, "rollout unknown"));
    assert_false(g_regex_match_simple("[0-9a-f]{16}|correct-horse", timeline, 0, 0));
}

static void replay(void **state)
{
    const Run *run = *state;
    g_autoptr(Capture) capture = capture_open(run->name);
    for (const Moment *moment = run->moments; moment->mark; moment++) {
        capture_play_to(capture, moment->mark);
        g_autoptr(RawCluster) late = capture_late_viewer(capture);
        assert_codes(capture->watcher, "watched", moment);
        assert_codes(late, "late", moment);
        if (!moment[1].mark)
            assert_timeline_has(late, run->rebuilt);
    }
    assert_timeline_has(capture->watcher, run->watched);
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(runs)];
    for (guint i = 0; i < G_N_ELEMENTS(runs); i++)
        tests[i] = (struct CMUnitTest){runs[i].name, replay, .initial_state = (void *)&runs[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
