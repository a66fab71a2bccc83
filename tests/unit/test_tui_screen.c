/* Whole screens, drawn from a fake cluster and read back from ncurses. */
#include "tests/unit/support/story.h"
#include "tui/dispatch.h"
#include "tui/frame.h"
#include "tui/selection.h"
#include "tui/ui.h"

#include <curses.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Fixture *fixture;
    const char *const *namespaces;
    int width, height;
    const char *keys;
    const char *yaml_error;
    bool read_only;
    int idle_seconds;                       /* How long the screen is left alone after the keys. */
    void (*then)(Ui *ui, Fixture *fixture); /* Runs last. */
    GString *asked; /* Gets a line for each action that the screen asks for. */
} View;

static void describe(UiSnapshot *snapshot, void *data)
{
    static const char *const no_contexts[] = {NULL};
    const View *view = data;
    *snapshot = (UiSnapshot){view->fixture->model, view->fixture->now, "prod",
                             no_contexts,          view->namespaces,   view->read_only};
}

static void carry_out(const Intent *intent, void *data)
{
    const View *view = data;
    const Workload *workload = each_at(intent->workloads, 0);
    if (intent->type == INTENT_ACT && view->asked)
        g_string_append_printf(view->asked, "%s %s\n", action_name(intent->request.type),
                               workload ? workload->name : intent->group->name);
}

static bool selects(G_GNUC_UNUSED const Workload *workload, G_GNUC_UNUSED void *data)
{
    return true;
}

static bool allows(G_GNUC_UNUSED const Workload *workload, G_GNUC_UNUSED ActionType type,
                   G_GNUC_UNUSED void *data)
{
    return true;
}

static char *read_screen(void)
{
    GString *text = g_string_new(NULL);
    for (int y = 0; y < LINES; y++) {
        wchar_t line[256] = {0};
        mvinnwstr(y, 0, line, COLS);
        for (const wchar_t *at = line; *at; at++)
            g_string_append_unichar(text, *at);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

/* Returns the screen after the view's keys. The defaults are 80×24 and the namespace "shop". */
static char *render(View view)
{
    static const char *const shop[] = {"shop", NULL};
    view.namespaces = view.namespaces ? view.namespaces : shop;
    fflush(stdout);
    int output = dup(STDOUT_FILENO), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);

    Theme theme;
    theme_load(&theme, THEME_DEFAULT, NULL, NULL);
    g_autoptr(Keymap) keymap = keymap_new();
    Ui *ui = ui_new(&(UiOptions){&theme, keymap, .utc = true},
                    &(UiHandler){describe, carry_out, selects, allows, &view}, NULL);
    resize_term(view.height ? view.height : 24, view.width ? view.width : 80);
    for (const char *key = view.keys ? view.keys : "";; key++) {
        selection_update(ui);
        frame_draw(ui);
        if (!*key)
            break;
        dispatch_key(ui, &(KeyEvent){.key = *key, .alone = true});
        if (view.yaml_error)
            ui_show_error(ui, view.yaml_error);
    }
    if (view.idle_seconds) {
        ui->wall.pressed_at = 1;
        wall_return(ui, 1 + view.idle_seconds * G_TIME_SPAN_SECOND);
        selection_update(ui);
        frame_draw(ui);
    }
    if (view.then)
        view.then(ui, view.fixture);
    char *screen = read_screen();
    ui_free(ui);

    dup2(output, STDOUT_FILENO);
    close(output);
    close(nowhere);
    return screen;
}

static void assert_shows(View view, const char *const *parts)
{
    g_autofree char *screen = render(view);
    for (; *parts; parts++)
        if ((strstr(screen, *parts + (**parts == '!')) != NULL) == (**parts == '!')) {
            fputs(screen, stderr); /* cmocka cuts a long message short. */
            fail_msg("wanted \"%s\" of the screen above", *parts);
        }
}

/* Asserts that the screen contains each string, and none of those that start with "!". */
#define SHOWS(view, ...) assert_shows(view, (const char *[]){__VA_ARGS__, NULL})

static Fixture *fixture_of(void (*happen)(FakeCluster *cluster))
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    happen(cluster);
    return cluster_view_live(cluster);
}

static void failing_probe(FakeCluster *cluster)
{
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
    cluster_wait(cluster, 20);
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, UNREADY);
    cluster_event(cluster, &resource_pods, cluster_pod(cluster), "Unhealthy",
                  "Readiness probe failed: port 8080 is shut");
    story_linger(cluster);
}

static void stripped_stamp(FakeCluster *cluster)
{
    story_sync_secret(cluster, "first");
    story_install(cluster, "helm", "{}");
    story_restamp(cluster);
    cluster_open(cluster);
    cluster_wait(cluster, 20);
    story_edit(cluster, "helm",
               "{'spec':{'template':{'metadata':{'annotations':{'" DOPPLER_STAMP "':null,"
               "'release':'2'}}}}}");
    cluster_roll(cluster, NULL);
    story_restamp(cluster);
}

static void quick_succession(FakeCluster *cluster)
{
    story_install(cluster, "helm", "{}");
    story_edit(cluster, "argocd-controller", story_image("2"));
    cluster_roll(cluster, NULL);
    cluster_open(cluster);
}

static void a_small_screen_shows_the_cause_and_the_rollback_command(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    SHOWS((View){fixture}, "helm: image 2", "◆ revision 2", "port 8080",
          "rollscope --context prod -n shop rollback deployment/web");
}

static void a_pod_that_is_not_ready_says_which_probe_fails(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    SHOWS(((View){fixture, .keys = "\t"}), "\n     Readiness probe failed: port 8080 is shut");
}

static void crash_within_the_grace(FakeCluster *cluster)
{
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, WAITING("CrashLoopBackOff"));
}

static void the_header_gives_no_tick_during_a_rollout(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(crash_within_the_grace);
    SHOWS((View){fixture}, "1 workload, 1 rolling", "!✔");
}

static void further_findings_are_named_and_past_ones_stay(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(stripped_stamp);
    SHOWS((View){fixture}, "\n ▲ One change rolled twice", "\n ▲ helm removed", "helm◆",
          "doppler: restart ▲ rolled twice");
    fixture_wait(fixture, 2 * HOUR);
    SHOWS((View){fixture}, "Earlier: One change rolled twice", "no new secret", "✔ 1 workload");
}

static void the_footer_offers_only_what_works(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    SHOWS(((View){fixture, .keys = "d"}), "u roll back", "!PgDn");
    SHOWS(((View){fixture, .keys = "f"}), "c copy command  Tab next", "u roll back");
    SHOWS(((View){fixture, .keys = "t"}), "Esc show all", "f findings");
    g_autoptr(Fixture) calm = fixture_of(quick_succession);
    SHOWS(((View){calm, .keys = "f"}), "No findings.", "!copy");
    SHOWS(((View){fixture, .keys = ":pods\r"}), "There is no command :pods. There are :ns :ctx");
}

static void namespaces_that_do_not_fit_are_counted(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    const char *few[] = {"a", "b", "c", "shop", NULL};
    const char *wordy[] = {"payments-production-europe", "shop-production-europe", NULL};
    SHOWS(((View){fixture, few}), "prod / a,b,c,shop", "─ shop/web ─");
    SHOWS(((View){fixture, wordy}), "prod / 2 namespaces");
}

static void a_shared_chart_mark_names_its_first_and_last_actor(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(quick_succession);
    SHOWS(((View){fixture, .keys = "------"}), "helm◆argo");
}

static void the_chart_tells_old_from_new_and_says_what_is_rebuilt(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    failing_probe(cluster);
    g_autoptr(Fixture) live = cluster_view_live(cluster), late = cluster_view_late(cluster);
    SHOWS(((View){live, .height = 18}), "✖ 2 failing", "old    ", "▇▇▇ ▇ 2 ready", "2 of 2",
          "╵22:1", "!····");
    SHOWS(((View){live, .height = 40}), "▇▇▇▒▒▒", "▒▒▒ ▒ 2 old", "░░░", "▇ 0 new", "pods 4",
          "want 2");
    SHOWS((View){late}, "~ rebuilt", "░░✖", "◆helm", "!····");
}

static void steady_pods_take_one_line(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = story_installed_by_helm();
    g_autoptr(Fixture) fixture = cluster_view_live(cluster);
    SHOWS(((View){fixture, NULL, 200, 50}), "pods ▇▇▇", "2 of 2 available", "!want 2", "─ Pods ─");
}

static void churn_has_lanes_that_lead_to_the_writes(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = story_installed_by_helm();
    for (int i = 0; i < 3; i++) {
        const char *keys[] = {"rendered", "scanned", "rendered"}, *values[] = {"'1'", "'2'", "'3'"};
        story_edit(cluster, "helm", story_annotation(keys[i], values[i]));
        cluster_roll(cluster, NULL);
        cluster_wait(cluster, MINUTE);
    }
    g_autoptr(Fixture) live = cluster_view_live(cluster), late = cluster_view_late(cluster);
    SHOWS(((View){live, .width = 120}), "Each new value of rendered or scanned restarts");
    SHOWS(((View){live, .keys = "\t\t\t"}), "rendered by helm", "2 writes ─", "─◆─",
          "caused 2 rollouts", "!meta.helm.sh");
    SHOWS(((View){late, .keys = "\t\t\t"}), "─◆─", "caused 2 rollouts");
    SHOWS(((View){live, .keys = ":churn\rj\r"}), "▸scanned by helm");
    SHOWS(((View){live, .keys = ":churn\rj\r\r"}), "what revision 3 changed", "!caused");
}

static void a_narrow_tab_bar_keeps_the_current_tab(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    SHOWS(((View){fixture, .width = 60, .keys = "\t\t\t\t\t\t"}), "Timeline  Pods", "Events");
}

static void the_timeline_shows_a_findings_title_not_a_cut_summary(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    SHOWS((View){fixture}, "  ✖ probe failing", "!…");
    SHOWS(((View){fixture, .keys = "a"}), "  ✖ probe failing", "!…");
}

static void stale_data_says_since_when_and_why(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    model_observe(fixture->model,
                  &(Observation){OBSERVED_STATE, fixture->now, &resource_pods,
                                 .state = SOURCE_STALE, .since = fixture->now,
                                 .message = "cannot connect to https://0123456789abcdef.eks.test: "
                                            "the certificate has expired"});
    fixture_reconcile(fixture);
    fixture_wait(fixture, MINUTE);
    SHOWS((View){fixture}, "the certificate has expired", "\n As of 22:", "!● live");
    SHOWS(((View){fixture, .keys = "a"}), "_····");
}

static void a_narrow_table_keeps_the_finding_whole(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    const char *both[] = {"a", "shop", NULL};
    SHOWS(((View){fixture, both, 60, 14}), " ✖ probe failing", "!REV");
}

static void a_release_opens_to_its_members_which_lead_to_a_workload(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_release(cluster, 1, "deployed");
    story_install(cluster, "helm",
                  "{'metadata':{'annotations':{'meta.helm.sh/release-name':'shop'}}}");
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    SHOWS(((View){fixture, .keys = "w"}), "+ release/shop v1: deployed", "secret/creds was made",
          "Not seen:", "!created");
    SHOWS(((View){fixture, .keys = "wg\r"}), "- release/shop",
          "deployment/web revision 1: created");
    SHOWS(((View){fixture, .keys = "wg\rj\r"}), "Timeline", "!What changed");
}

static void a_failed_read_is_not_shown_as_yaml(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    SHOWS(((View){fixture, .keys = "y", .yaml_error = "cannot connect: refused"}),
          "✖ cannot connect: refused", "!Reading");
}

static void every_view_keeps_its_header_and_footer_at_any_size(G_GNUC_UNUSED void **state)
{
    static const int sizes[][2] = {{60, 14}, {61, 17}, {80, 24}, {150, 14}, {200, 60}};
    static const char *const keys[] = {"",     "a",      "\rkk+",    "\r\tG", "dmj",
                                       "f\tG", "\t\t\t", "\t\t\t\t", "iG",    "wkkG"};
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    for (gsize size = 0; size < G_N_ELEMENTS(sizes); size++)
        for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
            SHOWS(((View){fixture, NULL, sizes[size][0], sizes[size][1], keys[i]}), "● live",
                  "? help \n");
    SHOWS(((View){fixture, NULL, 59, 14, "\r"}), "too small", "!live");
}

/* Twelve workloads of one release, and the Secret that they read. */
static Fixture *shop_after(const char *container, bool secret_changes)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_release(cluster, 1, "deployed");
    story_install(cluster, "helm",
                  "{'metadata':{'annotations':{'meta.helm.sh/release-name':'shop'}}}");
    cluster_wait(cluster, HOUR);
    cluster_open(cluster);
    story_release(cluster, 2, "deployed");
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, container);
    story_release(cluster, 1, "superseded");
    story_linger(cluster);
    if (secret_changes)
        cluster_patch(cluster, &resource_secrets, "creds", "kubectl-edit",
                      "{'data':{'PASSWORD':'Mg=='}}");
    story_linger(cluster);
    cluster_multiply(cluster, 12);
    return cluster_view_live(cluster);
}

static void assert_asks(Fixture *fixture, const char *keys, const char *expected)
{
    g_autoptr(GString) asked = g_string_new(NULL);
    g_free(render((View){fixture, .keys = keys, .asked = asked}));
    assert_string_equal(asked->str, expected);
}

static void the_cursor_starts_on_the_incident_which_names_its_key(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = shop_after(UNREADY, false);
    SHOWS((View){fixture}, "1 incident, 12 of 12", "\n▸✖ release shop v2", "\n w6 ", "!\n w7 ",
          " u  roll the release back to v1", "24 of 24 wanted pods are ready, all of older");
    SHOWS(((View){fixture, .keys = "\r"}), "─ release/shop ─", "u roll back the release");
    SHOWS(((View){fixture, .keys = "\t"}), "▸✖ release", "─ w1 ─", "RESTARTS");
    SHOWS(((View){fixture, .keys = "/nothing\r"}), "1 incident, 12 of 12", "!release shop");
    SHOWS(((View){fixture, .keys = " "}), "12 marked");
    SHOWS(((View){fixture, NULL, 120, 40}), "╭─ Incidents ─", "╭─ Workloads ─", "─ w1 ─");
    for (int height = 14; height < 34; height++)
        SHOWS(((View){fixture, NULL, height % 2 ? 60 : 160, height}), "▸✖ release", "12 of 12",
              "roll the release back", "? help \n");
    fixture_set_state(fixture, &resource_pods, SOURCE_STALE);
    fixture_reconcile(fixture);
    SHOWS((View){fixture}, "STALE", "\n As of ");
}

static void a_release_that_failed_before_any_rollout_offers_no_rollback(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = story_installed_by_helm();
    story_linger(cluster);
    cluster->helm_error = "pre-upgrade hooks failed";
    story_release(cluster, 2, "failed");
    story_linger(cluster);
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    SHOWS((View){fixture}, "▸✖ release shop v2", "Fix the cause", "!roll the release back");
}

static void a_key_acts_on_what_the_cursor_is_on(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) release = shop_after(UNREADY, false);
    assert_asks(release, "u", "rollback shop\n");
    assert_asks(release, "Ggu", "rollback shop\n");
    assert_asks(release, "\ru", "rollback shop\n");
    assert_asks(release, "ju", "rollback w1\n");
    assert_asks(release, "jdu", "rollback w1\n");
    assert_asks(release, "d\033u", "rollback shop\n");
    assert_asks(release, "r", "");
    assert_asks(release, "p", "pause shop\n");
    g_autoptr(Fixture) secret = shop_after(NULL, true);
    assert_asks(secret, "r", "redeploy creds\n");
    assert_asks(secret, "jr", "redeploy w1\n");
    assert_asks(secret, "u", "");
}

static void one_key_gives_the_table_the_screen(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = shop_after(UNREADY, false);
    SHOWS(((View){fixture, .keys = "z"}), "release shop v2", "\n web ", "!Pods");
    SHOWS(((View){fixture, .keys = "zz"}), "Pods");
    SHOWS(((View){fixture, .keys = "z\033"}), "Pods");
    SHOWS(((View){fixture, .keys = "z\t"}), "RESTARTS");
    SHOWS(((View){fixture, .keys = "zj\r\033"}), "\n web ", "!Pods");
}

static void only_stale_pods_are_marked(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) stale = shop_after(NULL, true), current = shop_after(NULL, false);
    SHOWS(((View){stale, .keys = "j\t"}), "ready, stale", "a change to Secret creds");
    SHOWS(((View){current, .keys = "\t"}), "RESTARTS", "!stale", "✔ 12 workloads");
}

static void enter_opens_what_a_line_is_about(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_of(failing_probe);
    SHOWS(((View){fixture, .keys = "\rg\r"}), "revision 1, the oldest");
    SHOWS(((View){fixture, .keys = "\rk\r"}), "Findings of shop/web");
    SHOWS(((View){fixture, .keys = "a\rk\r"}), "─ web ─", "!all workloads");
    SHOWS(((View){fixture, .keys = "\r\t\t\t\t\r"}), "─ secret/creds ─");
}

static void a_read_only_screen_returns_to_the_trouble(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = shop_after(UNREADY, false);
    View view = {fixture, .keys = "/web\rG?", .read_only = true, .idle_seconds = 60};
    SHOWS(view, "▸✖ release shop", "\n w1 ", "!Help for");
    view.idle_seconds = 59;
    SHOWS(view, "Help for");
    SHOWS(((View){fixture, .keys = "?", .idle_seconds = 60}), "Help for");
    g_autoptr(Fixture) calm = shop_after(NULL, false);
    SHOWS(((View){calm, .keys = "?", .read_only = true, .idle_seconds = 60}), "Help for");
}

/* Runs the frames that the clock causes. */
static void pass_seconds(Ui *ui, Fixture *fixture, int seconds)
{
    while (seconds--) {
        fixture->now++;
        g_source_set_ready_time(ui->frame.source, 0);
        while (!g_source_get_ready_time(ui->frame.source))
            g_main_context_iteration(NULL, FALSE);
    }
}

static void expect_each_second_whole(Ui *ui, Fixture *fixture)
{
    for (int second = 0; second < 5; second++) {
        pass_seconds(ui, fixture, 1);
        assert_false(frame_draw(ui));
    }
}

static void become_still(Ui *ui, Fixture *fixture)
{
    pass_seconds(ui, fixture, 5);
    assert_true(ui->frame.still_until);
}

static void go_stale_while_still(Ui *ui, Fixture *fixture)
{
    become_still(ui, fixture);
    fixture_set_state(fixture, &resource_pods, SOURCE_STALE);
    ui_changed(ui);
    pass_seconds(ui, fixture, 1);
}

static void age_out_while_still(Ui *ui, Fixture *fixture)
{
    ui_show_since(ui, 4 * HOUR);
    for (int second = 0; second < 6; second++) {
        fixture->now += second == 5 ? 2 * HOUR : 0;
        ui->table.throttle.not_before = 0;
        pass_seconds(ui, fixture, 1);
    }
}

static void a_still_screen_keeps_its_clock_and_shows_what_changes(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = story_installed_by_helm();
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, NULL);
    g_autoptr(Fixture) fixture = cluster_view_live(cluster);
    SHOWS(((View){fixture, .then = expect_each_second_whole}), "s helm");
    fixture_wait(fixture, 3 * HOUR - fixture->now % MINUTE + 20);
    SHOWS(((View){fixture, .then = become_still}), ":25", "live", "healthy");
    SHOWS(((View){fixture, .then = age_out_while_still}), "!▸web");
    SHOWS(((View){fixture, .then = go_stale_while_still}), "STALE", "Data is stale since");
}

static void sync_while_throttled(Ui *ui, Fixture *fixture)
{
    g_autoptr(FakeCluster) cluster = story_installed_by_helm();
    ui->table.throttle.not_before = G_MAXINT64;
    cluster_list(cluster, fixture, NULL, cluster->log->len);
    fixture_sync(fixture);
    pass_seconds(ui, fixture, 1);
}

static void a_live_header_never_stands_over_rows_from_the_loading(void **state G_GNUC_UNUSED)
{
    g_autoptr(Fixture) fixture = fixture_new();
    SHOWS(((View){fixture, .then = sync_while_throttled}), "● live", "▸web", "!No workloads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_screen_shows_the_cause_and_the_rollback_command),
        cmocka_unit_test(a_pod_that_is_not_ready_says_which_probe_fails),
        cmocka_unit_test(the_header_gives_no_tick_during_a_rollout),
        cmocka_unit_test(further_findings_are_named_and_past_ones_stay),
        cmocka_unit_test(the_footer_offers_only_what_works),
        cmocka_unit_test(namespaces_that_do_not_fit_are_counted),
        cmocka_unit_test(the_chart_tells_old_from_new_and_says_what_is_rebuilt),
        cmocka_unit_test(a_shared_chart_mark_names_its_first_and_last_actor),
        cmocka_unit_test(steady_pods_take_one_line),
        cmocka_unit_test(churn_has_lanes_that_lead_to_the_writes),
        cmocka_unit_test(a_narrow_tab_bar_keeps_the_current_tab),
        cmocka_unit_test(the_timeline_shows_a_findings_title_not_a_cut_summary),
        cmocka_unit_test(stale_data_says_since_when_and_why),
        cmocka_unit_test(a_narrow_table_keeps_the_finding_whole),
        cmocka_unit_test(a_release_opens_to_its_members_which_lead_to_a_workload),
        cmocka_unit_test(a_failed_read_is_not_shown_as_yaml),
        cmocka_unit_test(every_view_keeps_its_header_and_footer_at_any_size),
        cmocka_unit_test(the_cursor_starts_on_the_incident_which_names_its_key),
        cmocka_unit_test(a_release_that_failed_before_any_rollout_offers_no_rollback),
        cmocka_unit_test(a_key_acts_on_what_the_cursor_is_on),
        cmocka_unit_test(one_key_gives_the_table_the_screen),
        cmocka_unit_test(only_stale_pods_are_marked),
        cmocka_unit_test(enter_opens_what_a_line_is_about),
        cmocka_unit_test(a_read_only_screen_returns_to_the_trouble),
        cmocka_unit_test(a_live_header_never_stands_over_rows_from_the_loading),
        cmocka_unit_test(a_still_screen_keeps_its_clock_and_shows_what_changes),
    };
    g_setenv("LC_ALL", "C.UTF-8", TRUE);
    g_setenv("TERM", "xterm", TRUE);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
