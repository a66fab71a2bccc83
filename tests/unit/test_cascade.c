/* Workloads that fail because one that they call is down. */
#include <string.h>

#include "model/queries/cause_tree.h"
#include "model/redact/crash_log.h"
#include "model/redact/host_tokens.h"
#include "model/types/hosts.h"
#include "tests/unit/support/story.h"

static void list_host(const char *host, gpointer list)
{
    text_list_word(list, " ", host);
}

static void settings_name_hosts(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"DB_HOST", "db", "db.shop"},
        {"STORE", "orders-db", "orders-db.shop"},
        {"X", "db:5432", "db.shop"},
        {"X", "postgres://user:1234@db.data.svc.cluster.local./orders", "db.data"},
        {"X", "jdbc:mysql://db.data/orders", "db.data"},
        {"X", "user:1234@tcp(db:3306)/orders", "db.shop"},
        {"X", "http://db.$(NAMESPACE).svc", "db.shop"},
        {"BROKERS", "kafka-0.kafka.bus.svc:9092,other:9092", "kafka.bus other.shop"},
        {"-c", "until nc -z db 5432; do sleep 1; done", "db.shop"},
        {"app.yaml", "name: cart\nstore:\n  host: db\n  user: postgres\n", "db.shop"},
        {"MYSQL_DATABASE", "wordpress", ""},
        {"DB_PASSWORD", "orders-db", ""},
        {"APP_NAME", "orders-api", ""},
        {"OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector:4317", ""},
        {"API_URL", "https://api.example.com/db", ""},
        {"DB_HOST", "localhost", ""},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) hosts = g_string_new(NULL);
        hosts_in_setting(cases[i][0], cases[i][1], "shop", list_host, hosts);
        assert_string_equal(hosts->str, cases[i][2]);
    }
}

static void a_host_token_reveals_no_value(void **state G_GNUC_UNUSED)
{
    g_autoptr(Fixture) fixture = fixture_new();
    g_autoptr(json_object) service = fixture_json("{'metadata':{'name':'db','namespace':'shop'}}");
    g_autoptr(json_object) config =
        fixture_json("{'metadata':{'namespace':'shop'},'data':{'URL':'http://db.shop/hush',"
                     "'A':'db','B':'db.shop','C':'\\nhost db.shop'}}");
    redact_observed(&fixture->redactor, &resource_services, service);
    redact_observed(&fixture->redactor, &resource_configmaps, config);
    const char *token = lookup_text(service, HOSTS_MEMBER);
    assert_string_equal(lookup_text(config, HOSTS_MEMBER), token);
    assert_null(strstr(json_object_get_string(config), "db"));
    EACH_MEMBER (member, lookup(config, "data"))
        assert_null(strstr(lookup_text(member_value(member), NULL), token + TOKEN_PREFIX_LENGTH));
}

static void set_service(FakeCluster *cluster, const char *name, const char *app)
{
    cluster_patch(cluster, &resource_services, name, "kubectl-create",
                  "{'spec':{'selector':{'app':'%s'},'ports':[{'port':80}]}}", app);
}

static const char *calling(const char *host, const char *tag)
{
    g_autofree char *patch =
        g_strdup_printf("{'spec':{'template':{'spec':{'containers':[{'name':'app','image':'web:%s',"
                        "'env':[{'name':'PEER_HOST','value':'%s'}]}]}}}}",
                        tag, host);
    return g_intern_string(patch);
}

/* `calls` is as in "db api>db web>api". Each workload is behind the Service NAME-svc, and Helm has
 * shipped all but db. */
static FakeCluster *shop(const char *calls)
{
    FakeCluster *cluster = cluster_new();
    story_release(cluster, 1, "deployed");
    g_auto(GStrv) pairs = g_strsplit(calls, " ", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) names = g_strsplit(*pair, ">", 2);
        g_autofree char *own = g_strconcat(names[0], "-svc", NULL);
        g_autofree char *peer = g_strconcat(names[1] ? names[1] : "none", "-svc", NULL);
        bool shipped = !g_str_equal(names[0], "db");
        cluster->workload = g_intern_string(names[0]);
        set_service(cluster, own, names[0]);
        story_install(cluster, shipped ? "helm" : "kubectl-create", calling(peer, "1"));
        story_edit(cluster, "helm", shipped ? OF_HELM : "{}");
        cluster_roll(cluster, NULL);
    }
    cluster_wait(cluster, 2 * HOUR);
    cluster_open(cluster);
    return cluster;
}

static void set_pods(FakeCluster *cluster, const char *workload, const char *container)
{
    cluster->workload = workload;
    cluster_set_pods(cluster, container);
}

static void fail_in_turn(FakeCluster *cluster, const char *workloads, int seconds)
{
    g_auto(GStrv) names = g_strsplit(workloads, " ", -1);
    for (char **name = names; *name; name++) {
        set_pods(cluster, g_intern_string(*name), CRASH_LOOP);
        cluster_wait(cluster, seconds);
    }
    story_linger(cluster);
}

static void ship(FakeCluster *cluster, const char *host, const char *container)
{
    story_release(cluster, 2, "deployed");
    for (const char *const *name = (const char *[]){"api", "web", NULL}; *name; name++) {
        cluster->workload = *name;
        story_edit(cluster, "helm", calling(host, "2"));
        cluster_roll(cluster, container);
    }
    story_release(cluster, 1, "superseded");
    story_linger(cluster);
}

static void assert_causes(const Fixture *fixture, const char *name, const char *expected)
{
    const Finding *worst = workload_worst(fixture_workload(fixture, name));
    g_autoptr(GString) found = g_string_new(NULL);
    EACH (const CauseLink, link, worst->code == FINDING_DEPENDENCY_DOWN ? worst->causes : NULL)
        text_list_word(found, " ", link->object.name);
    assert_string_equal(found->str, expected);
}

#define BY_RELEASE(title) "release shop v2 (helm): " title " on 2 of its 2 workloads"
#define BY_DB(state) "Deployment db " state ", and 2 workloads that depend on it fail"
#define ONE_BY_DB(state) "Deployment db " state ", and 1 workload that depends on it fails"

static void a_callee_that_is_down_outranks_the_release(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>db web>db");
    fail_in_turn(cluster, "db", 15 * MINUTE);
    fixture_free(expect_incidents(cluster, ""));
    ship(cluster, "db-svc", CRASH_LOOP);
    g_autoptr(Fixture) live = expect_incidents(cluster, BY_DB("is down"));
    const Workload *web = fixture_workload(live, "web"), *db = fixture_workload(live, "db");
    assert_ptr_equal(workload_incident(web), workload_incident(db));
    assert_string_equal(incident_cause_type(workload_incident(web)), "workload");
    assert_true(workload_compare(&db, &web) < 0);
    assert_causes(live, "web", "db-svc db");
    const Finding *crash = fixture_finding(web, FINDING_CRASH_LOOP);
    assert_null(crash->advice);
    assert_null(blame_any_revision(web, crash));
}

static void assert_tree(const Incident *incident, TreeDetail detail, const char *expected)
{
    g_autoptr(GPtrArray) branches = view_cause_tree(incident, NULL, detail);
    g_autoptr(GString) found = g_string_new(NULL);
    EACH (const Branch, branch, branches) {
        text_list(found, "; ", "%d %s", branch->depth, branch->name);
        assert_int_equal(!branch->workload, branch->object.resource == &resource_services);
    }
    assert_string_equal(found->str, expected);
}

static void the_chains_join_into_a_tree_from_the_root(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>db cart>db jobs>db web>api well>db");
    fail_in_turn(cluster, "db api cart jobs web", 20);
    g_autoptr(Fixture) fixture = cluster_view_live(cluster);
    const Incident *incident = workload_incident(fixture_workload(fixture, "web"));
    assert_tree(incident, TREE_WHOLE,
                "0 deployment/db; 1 service/db-svc; 2 deployment/api; 3 service/api-svc; "
                "4 deployment/web; 2 deployment/cart; 2 deployment/jobs");
    assert_tree(incident, TREE_BRIEFER,
                "0 deployment/db; 1 cart, jobs; 1 deployment/api; 2 deployment/web");

    g_autoptr(FakeCluster) unrelated = shop("db api web");
    ship(unrelated, "elsewhere", CRASH_LOOP);
    g_autoptr(Fixture) release = cluster_view_live(unrelated);
    assert_tree(workload_incident(fixture_workload(release, "web")), TREE_WHOLE, "");
}

static void a_caller_keeps_its_own_blame(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) unpulled = shop("db api>db web>db");
    fail_in_turn(unpulled, "db", MINUTE);
    ship(unpulled, "db-svc", WAITING("InvalidImageName"));
    fixture_free(expect_incidents(unpulled, BY_RELEASE("image pull")));

    g_autoptr(FakeCluster) unrelated = shop("db api web");
    fail_in_turn(unrelated, "db", MINUTE);
    ship(unrelated, "elsewhere", CRASH_LOOP);
    fixture_free(expect_incidents(unrelated, BY_RELEASE("crash loop")));

    g_autoptr(FakeCluster) earlier = shop("db api>db");
    fail_in_turn(earlier, "api db", 20);
    fixture_free(expect_incidents(earlier, ""));
}

static void a_chain_leads_to_its_root(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>db web>api");
    fail_in_turn(cluster, "db api web", 5);
    g_autoptr(Fixture) live = expect_incidents(cluster, BY_DB("is down"));
    assert_causes(live, "web", "api-svc api db-svc db");
    set_pods(cluster, "db", NULL);
    fixture_free(expect_incidents(
        cluster, "Deployment api is down, and 1 workload that depends on it fails"));
}

static void a_root_that_serves_again_is_blamed_no_more(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>db");
    fail_in_turn(cluster, "db api", 5);
    cluster->workload = "db";
    cluster_set_pods(cluster, NULL);
    TextSpan now = fixture_time(cluster->now), before = fixture_time(cluster->now - MINUTE);
    for (int i = 0; i < 2; i++) {
        g_autofree char *name = g_strdup(cluster_pod(cluster));
        name[strlen(name) - 1] = (char)(name[strlen(name) - 1] + i);
        cluster_patch(cluster, &resource_pods, name, "kubelet/status",
                      "{'status':{'containerStatuses':[{'name':'app','ready':true,'restartCount':4,"
                      "'state':{'running':{'startedAt':'%s'}},'lastState':{'terminated':{"
                      "'exitCode':1,'startedAt':'%s','finishedAt':'%s'}}}]}}",
                      now.text, before.text, now.text);
    }
    cluster_wait(cluster, (gint64)2 * MINUTE);
    g_autoptr(Fixture) live = expect_incidents(cluster, "");
    assert_non_null(fixture_finding(fixture_workload(live, "db"), FINDING_CRASH_LOOP));
    const Workload *api = fixture_workload(live, "api");
    assert_contains(workload_worst(api)->advice, "Give it five minutes");
    fixture_wait(live, (gint64)10 * MINUTE);
    assert_contains(workload_worst(api)->advice, "Read why");
}

static void a_cycle_has_a_root_only_if_one_failed_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) together = shop("db>api api>db web>api");
    fail_in_turn(together, "db api web", 0);
    g_autoptr(Fixture) live =
        expect_incidents(together, "3 workloads fail, and no root is known: Deployment "
                                   "api is one of several that call each other");
    assert_non_null(workload_worst(fixture_workload(live, "db"))->advice);
    assert_causes(live, "db", "");
    assert_causes(live, "web", "api-svc api");

    g_autoptr(FakeCluster) in_turn = shop("db>api api>db web>api");
    fail_in_turn(in_turn, "db api web", 3);
    fixture_free(expect_incidents(in_turn, BY_DB("is down")));
}

static void scale_to_zero(FakeCluster *cluster, const char *name)
{
    cluster->workload = name;
    story_edit(cluster, "kubectl-edit", "{'spec':{'replicas':0}}");
    cluster_roll(cluster, NULL);
}

static void zero_replicas_explain_only_what_follows(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>db web>db");
    scale_to_zero(cluster, "db");
    cluster_wait(cluster, 10);
    g_autoptr(Fixture) quiet = expect_incidents(cluster, "");
    assert_null(workload_worst(fixture_workload(quiet, "db")));
    fail_in_turn(cluster, "api", HOUR);
    fail_in_turn(cluster, "web", 0);
    g_autoptr(Fixture) live = expect_incidents(cluster, ONE_BY_DB("is scaled to zero"));
    assert_contains(workload_worst(fixture_workload(live, "db"))->advice, "scale deployment/db");
    set_pods(cluster, "api", NULL);
    g_autoptr(Fixture) over = expect_incidents(cluster, "");
    assert_null(workload_worst(fixture_workload(over, "db")));
}

static void a_service_that_another_serves_is_not_down(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>db");
    cluster->workload = "green";
    story_install(cluster, "kubectl-create",
                  "{'spec':{'template':{'metadata':{'labels':{'app':'db'}}}}}");
    scale_to_zero(cluster, "db");
    fail_in_turn(cluster, "api", 0);
    fixture_free(expect_incidents(cluster, ""));
}

/* Only a viewer that watched can know these. */
static void a_callee_is_deleted_or_cut_off(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) deleted = shop("db api>db");
    cluster_delete(deleted, &resource_deployments, "db");
    fail_in_turn(deleted, "api", 0);
    g_autoptr(Fixture) gone = cluster_view_live(deleted);
    assert_incident_summaries(gone, ONE_BY_DB("was deleted"));

    g_autoptr(FakeCluster) edited = shop("db api>db");
    set_service(edited, "db-svc", "bd");
    fail_in_turn(edited, "api", 0);
    g_autoptr(Fixture) astray = cluster_view_live(edited);
    assert_incident_summaries(astray, ONE_BY_DB("is cut off by its Service"));
}

/* An Ingress uses a port of tls-svc that db does not declare, and may well listen on. */
static void a_service_that_is_only_doubted_is_no_part_of_an_outage(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>tls web>db");
    cluster->workload = "db";
    story_edit(cluster, "kubectl-edit",
               "{'spec':{'template':{'spec':{'containers':[{'name':'app',"
               "'image':'web:1','ports':[{'containerPort':80}]}]}}}}");
    cluster_roll(cluster, NULL);
    cluster_patch(cluster, &resource_services, "tls-svc", "kubectl-create",
                  "{'spec':{'selector':{'app':'db'},'ports':[{'port':443}]}}");
    cluster_patch(
        cluster, &resource_ingresses, "tls", "kubectl-create",
        "{'spec':{'defaultBackend':{'service':{'name':'tls-svc','port':{'number':443}}}}}");
    cluster_wait(cluster, 2 * HOUR);
    set_service(cluster, "db-svc", "bd");
    fail_in_turn(cluster, "api web", 0);
    g_autoptr(Fixture) live = cluster_view_live(cluster);
    assert_int_equal(fixture_finding(fixture_workload(live, "db"), FINDING_PORT_MISMATCH)->severity,
                     SEVERITY_INFO);
    assert_int_equal(workload_worst(fixture_workload(live, "web"))->code, FINDING_DEPENDENCY_DOWN);
    assert_int_equal(workload_worst(fixture_workload(live, "api"))->code, FINDING_CRASH_LOOP);
}

static void a_deleted_service_is_a_fault_once_it_is_missed(void **state G_GNUC_UNUSED)
{
    for (int with_workload = 0; with_workload <= 1; with_workload++) {
        g_autoptr(FakeCluster) cluster = shop("db api>db");
        cluster_delete(cluster, &resource_services, "db-svc");
        if (with_workload)
            cluster_delete(cluster, &resource_deployments, "db");
        story_linger(cluster);
        g_autoptr(Fixture) quiet = cluster_view_live(cluster);
        assert_null(strstr(quiet->entries->str, "finding"));
        fail_in_turn(cluster, "api", 0);
        g_autoptr(Fixture) missed = cluster_view_live(cluster);
        assert_incident_summaries(missed, with_workload ? ONE_BY_DB("was deleted")
                                                        : ONE_BY_DB("has lost its Service"));
        set_service(cluster, "db-svc", "other");
        g_autoptr(Fixture) back = cluster_view_live(cluster);
        assert_incident_summaries(back, "");
    }
}

static void an_external_name_is_followed(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>alias");
    cluster_patch(
        cluster, &resource_services, "alias-svc", "kubectl-create",
        "{'spec':{'type':'ExternalName','externalName':'db-svc.shop.svc.cluster.local'}}");
    fail_in_turn(cluster, "db api", 5);
    fixture_free(expect_incidents(cluster, ONE_BY_DB("is down")));
}

static void assert_log_leads_to(const char *calls, const char *line, const char *incidents)
{
    g_autoptr(FakeCluster) cluster = shop(calls);
    cluster_patch(cluster, &resource_services, "db-svc", "", "{'spec':{'clusterIP':'10.96.0.7'}}");
    fail_in_turn(cluster, "db api", 5);
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    assert_true(model_suspects_calls(fixture->model));
    for (const Fetch *fetch; (fetch = model_take_fetch(fixture->model, true));) {
        if (fetch->type != FETCH_CRASH_LOG)
            continue;
        g_autoptr(json_object) log = redact_crash_log(fetch->object, line);
        model_observe(fixture->model, &(Observation){OBSERVED_ANSWER, fixture->now, &resource_pods,
                                                     NULL, log, .fetch = FETCH_CRASH_LOG});
    }
    fixture_reconcile(fixture);
    assert_incident_summaries(fixture, incidents);
}

static void error_lines_name_a_callee_or_clear_it(void **state G_GNUC_UNUSED)
{
    const char *by_db = ONE_BY_DB("is down");
    assert_log_leads_to("db api", "FATAL could not translate host name \"db-svc\"", by_db);
    assert_log_leads_to("db api", "FATAL dial tcp 10.96.0.7:5432: connection refused", by_db);
    assert_log_leads_to("db api", "FATAL dial tcp 10.96.0.8:5432: connection refused", "");
    assert_log_leads_to("db api>db", "FATAL context deadline exceeded", by_db);
    assert_log_leads_to("db api>db", "panic: assignment to entry in nil map", "");
}

/* Shows `fixture` what has happened since the cluster's log had `known` events. */
static void catch_up(const FakeCluster *cluster, Fixture *fixture, guint known)
{
    EACH (const WatchEvent, event, cluster->log)
        if (event_index >= known)
            fixture_observe(fixture, event->type, event->resource, event->object);
    fixture_reconcile(fixture);
}

/* The callee crashes in each run, a few seconds after it has become ready. */
static void a_late_viewer_dates_a_loop_by_its_restarts(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = shop("db api>db");
    set_pods(cluster, "api", UNREADY);
    cluster_wait(cluster, 20 * MINUTE);
    g_autofree char *loop = g_strdup_printf(
        "'restartCount':9,'state':{'waiting':{'reason':'CrashLoopBackOff'}},"
        "'lastState':{'terminated':{'exitCode':1,'startedAt':'%s','finishedAt':'%s'}}",
        fixture_time(cluster->now - 3).text, fixture_time(cluster->now).text);
    set_pods(cluster, "db", loop);
    g_autoptr(Fixture) late = cluster_view_late(cluster);
    assert_incident_summaries(late, ONE_BY_DB("is down"));
}

/* Shortens the log, which is slow to multiply. */
static void keep_last_versions(FakeCluster *cluster)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    EACH_REVERSED (const WatchEvent, event, cluster->log)
        if (!g_hash_table_add(seen, (gpointer)event->resource))
            g_ptr_array_remove_index(cluster->log, event_index);
}

/* The model's version rises by one for each evaluation, and for each update of the incidents. */
static void a_cascade_costs_work_in_proportion(void **state G_GNUC_UNUSED)
{
    enum { CALLERS = 2000 };
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "kubectl-create", "{'spec':{'replicas':1}}");
    story_edit(cluster, "kubectl-create", calling("db-svc", "1"));
    cluster_roll(cluster, NULL);
    cluster_set_pods(cluster, CRASH_LOOP);
    story_linger(cluster);
    keep_last_versions(cluster);
    cluster_multiply(cluster, CALLERS + 1);
    g_autoptr(Fixture) fixture = fixture_new();
    fixture->now = cluster->now;
    cluster_list(cluster, fixture, NULL, cluster->log->len);
    fixture_sync(fixture);

    guint64 before = model_version(fixture->model);
    guint known = cluster->log->len;
    set_service(cluster, "db-svc", "web");
    catch_up(cluster, fixture, known);
    fixture_wait(fixture, 5);
    assert_incident_summaries(fixture,
                              "Deployment web is down, and 2000 workloads that depend on it fail");
    assert_in_range(model_version(fixture->model) - before, CALLERS, 4 * CALLERS);

    before = model_version(fixture->model);
    known = cluster->log->len;
    cluster_set_pods(cluster, "'restartCount':4,'state':{'waiting':{'reason':'CrashLoopBackOff'}},"
                              "'lastState':{'terminated':{'exitCode':1}}");
    catch_up(cluster, fixture, known);
    assert_in_range(model_version(fixture->model) - before, 1, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_name_hosts),
        cmocka_unit_test(a_host_token_reveals_no_value),
        cmocka_unit_test(a_callee_that_is_down_outranks_the_release),
        cmocka_unit_test(the_chains_join_into_a_tree_from_the_root),
        cmocka_unit_test(a_caller_keeps_its_own_blame),
        cmocka_unit_test(a_chain_leads_to_its_root),
        cmocka_unit_test(a_root_that_serves_again_is_blamed_no_more),
        cmocka_unit_test(a_cycle_has_a_root_only_if_one_failed_first),
        cmocka_unit_test(zero_replicas_explain_only_what_follows),
        cmocka_unit_test(a_service_that_another_serves_is_not_down),
        cmocka_unit_test(a_callee_is_deleted_or_cut_off),
        cmocka_unit_test(a_service_that_is_only_doubted_is_no_part_of_an_outage),
        cmocka_unit_test(a_deleted_service_is_a_fault_once_it_is_missed),
        cmocka_unit_test(an_external_name_is_followed),
        cmocka_unit_test(error_lines_name_a_callee_or_clear_it),
        cmocka_unit_test(a_late_viewer_dates_a_loop_by_its_restarts),
        cmocka_unit_test(a_cascade_costs_work_in_proportion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
