/* Documents, their renderers, and the queries that fill them. */
#include "model/queries/events.h"
#include "model/queries/finding.h"
#include "model/queries/status.h"
#include "tests/unit/support/story.h"

#include <string.h>

#define assert_renders(render, document, expected)                                                 \
    do {                                                                                           \
        g_autofree char *rendered = render(document);                                              \
        assert_string_equal(rendered, expected);                                                   \
    } while (0)

static void one_document_has_two_layouts(G_GNUC_UNUSED void **state)
{
    g_autoptr(Document) document = document_new();
    document_title(document, 2, "Members");
    document_heading(document, "Name", "Note");
    document_row(document, "größer-noch", "");
    document_row(document, "a|b", "@all");
    document_title(document, 3, "Causes");
    document_add(document, BLOCK_ITEM, "secret/db");
    document->depth++;
    document_rest(document, 5, 3);
    document_rest(document, 3, 3);
    assert_renders(render_text, document,
                   "Members:\nNAME         NOTE\ngrößer-noch\na|b          @all\n"
                   "\nCauses:\n  - secret/db\n    - and 2 more\n");
    assert_renders(render_markdown, document,
                   "## Members\n\n| Name | Note |\n| --- | --- |\n| größer-noch |  |\n"
                   "| a¦b | `@all` |\n\n### Causes\n\n- secret/db\n  - and 2 more\n");
}

static void one_long_cell_does_not_widen_a_limited_table(G_GNUC_UNUSED void **state)
{
    g_autoptr(Document) document = document_new();
    document->widest_cell = 3;
    document_row(document, "a", "1");
    document_row(document, "longer", "2");
    assert_renders(render_text, document, "a    1\nlonger  2\n");
}

static void markup_from_the_cluster_is_escaped(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"Run `kubectl get <x>` now.", "Run `kubectl get <x>` now.\n"},
        {"![a](http://x.test) @all <img> #1", "`![a](http://x.test)` `@all` `<img>` `#1`\n"},
        {"stamp #2; see www.x.test.", "stamp `#2`; see `www.x.test`.\n"},
        {"a ` *b*", "a `'` `*b*`\n"},
        {"\\`<b>`", "`\\` `<b>`\n"},
        {"``<b>`` WWW.x.test", "`<b>` `WWW.x.test`\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Document) document = document_new();
        document_add(document, BLOCK_TEXT, "%s", cases[i][0]);
        assert_renders(render_markdown, document, cases[i][1]);
    }
}

static void no_line_ends_a_fenced_block(G_GNUC_UNUSED void **state)
{
    g_autoptr(Document) document = document_new();
    document_parts(document, BLOCK_CODE, (const char *[]){" ```", "<img>", NULL})->label =
        g_strdup("text");
    assert_renders(render_markdown, document, "````text\n ```\n<img>\n````\n");
}

static void only_advice_offers_commands(G_GNUC_UNUSED void **state)
{
    g_autoptr(Document) document = document_new();
    document_add(document, BLOCK_ITEM, "the pod said `rm -r x`");
    document_add(document, BLOCK_ADVICE, "Pass `--force` to `helm rollback shop`, or `half done");
    g_autoptr(GPtrArray) commands = document_commands(document);
    assert_int_equal(commands->len, 1);
    assert_string_equal(commands->pdata[0], "helm rollback shop");
}

/* The live view of web, after a revision whose image cannot be pulled. */
static Fixture *view_bad_rollout(void)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, "'state':{'running':null,'waiting':"
                          "{'reason':'ImagePullBackOff','message':'not found'}}");
    cluster_wait(cluster, 2 * FIXTURE_GRACE);
    return cluster_view_live(cluster);
}

static void a_workload_is_described_with_its_findings(G_GNUC_UNUSED void **state)
{
    g_autoptr(Document) document = document_new();
    Fixture *fixture = view_bad_rollout();
    describe_workload(document, fixture_workload(fixture, "web"));
    fixture_free(fixture);
    g_autofree char *text = render_text(document), *markdown = render_markdown(document);
    assert_true(g_str_has_prefix(text, "Serving: revision 1"));
    assert_contains(text, "\n\nerror image-pull (seen): ");
    assert_contains(markdown, "\n\nIn short: ");
    assert_contains(markdown, "\n\nWhat to do: ");
}

static void the_table_and_its_json_keep_the_order_of_contexts(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    g_autoptr(Fixture) well = cluster_view_late(cluster), bad = view_bad_rollout();
    g_autoptr(GPtrArray) eu = model_workloads(well->model), us = model_workloads(bad->model);
    g_autoptr(GPtrArray) statuses = g_ptr_array_new();
    g_ptr_array_add(statuses, &(Status){"eu", "eu", well->now, .workloads = eu});
    g_ptr_array_add(statuses, &(Status){"us", "us", bad->now, .workloads = us});

    g_autoptr(Document) document = document_new();
    describe_table(document, statuses, false, false);
    g_autofree char *text = render_text(document);
    assert_true(g_pattern_match_simple("CONTEXT  NAME  STATE *  VERSION  LAST CHANGE *FINDING\n"
                                       "eu       web   healthy * -\n"
                                       "us       web   * error: image-pull\n",
                                       text));
    g_autoptr(json_object) root = json_object_new_object();
    status_add_json(root, statuses, true);
    assert_true(g_pattern_match_simple(
        "*\"context\":\"eu\"*\"findings\":[]*\"context\":\"us\"*\"code\":\"image-pull\"*",
        render_json(root, true)));
}

static void a_group_that_cannot_be_read_says_so(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    NamedGroup node = {{&resource_nodes, NULL, "n1"}};
    g_autoptr(Document) document = document_new();
    describe_group(document, &node, none, FIXTURE_START);
    assert_renders(render_text, document,
                   "The state of node n1 is not known: it is gone, or Nodes cannot be read.\n"
                   "None of these workloads has a pod on it.\n");
    g_autoptr(json_object) json = group_json(&node, none);
    assert_contains(render_json(json, true), "\"ready\":null,\"cordoned\":null,\"pods\":[]");
}

static void only_the_newest_events_are_listed_and_all_are_counted(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    for (const char *message = "abcdeb"; *message; message++) {
        cluster_wait(cluster, 1);
        bool of_pod = strchr("bc", *message);
        cluster_event(cluster, of_pod ? &resource_pods : &resource_deployments,
                      of_pod ? cluster_pod(cluster) : "web", "Noted", (char[]){*message, 0});
    }
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    g_autoptr(GPtrArray) workloads = model_workloads(fixture->model);
    for (guint most = 1, count; most <= 6; most++) {
        g_autoptr(GPtrArray) rows = view_events(workloads->pdata[0], most, &count);
        assert_int_equal(count, 5);
        assert_int_equal(rows->len, MIN(most, count));
        EACH (const EventRow, row, rows)
            assert_int_equal(*row->event->message, "bedca"[row_index]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_document_has_two_layouts),
        cmocka_unit_test(one_long_cell_does_not_widen_a_limited_table),
        cmocka_unit_test(markup_from_the_cluster_is_escaped),
        cmocka_unit_test(no_line_ends_a_fenced_block),
        cmocka_unit_test(only_advice_offers_commands),
        cmocka_unit_test(a_workload_is_described_with_its_findings),
        cmocka_unit_test(the_table_and_its_json_keep_the_order_of_contexts),
        cmocka_unit_test(a_group_that_cannot_be_read_says_so),
        cmocka_unit_test(only_the_newest_events_are_listed_and_all_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
