/* Checks the scanner's fast paths against json-c's parser, on random documents. */
#include "kubeclient/json/scan.h"
#include "util/json_path.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { DOCUMENTS = 3000, DEEPEST = 4 };

#define PICK(random, words) ((words)[g_rand_int_range(random, 0, G_N_ELEMENTS(words))])

static void append_string(GRand *random, GString *text, int most_pieces)
{
    static const char *const pieces[] = {"a", "b", "\\\"", "\\\\", "}", "[", "\\n", "é", "f:spec"};
    g_string_append_c(text, '"');
    for (int left = g_rand_int_range(random, 0, most_pieces + 1); left; left--)
        g_string_append(text, PICK(random, pieces));
    g_string_append_c(text, '"');
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it. */
static void append_value(GRand *random, GString *text, int depth)
{
    static const char *const scalars[] = {"null", "true", "false", "0", "42", "-1", "1.5"};
    int kind = g_rand_int_range(random, depth == DEEPEST ? 2 : 0, depth ? 4 : 2);
    if (kind >= 2) {
        if (kind == 2)
            append_string(random, text, 12);
        else
            g_string_append(text, PICK(random, scalars));
        return;
    }
    g_string_append_c(text, "{["[kind]);
    for (int left = g_rand_int_range(random, 0, 5); left; left--) {
        if (!kind) {
            append_string(random, text, 1);
            g_string_append_c(text, ':');
        }
        append_value(random, text, depth + 1);
        g_string_append(text, left > 1 ? "," : "");
    }
    g_string_append_c(text, "}]"[kind]);
}

static GString *document(GRand *random)
{
    GString *text = g_string_new(NULL);
    append_value(random, text, 0);
    return text;
}

static void an_overwritten_tree_keeps_nothing_of_the_last(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(json_object) tree = NULL;
    for (int i = 0; i < DOCUMENTS; i++) {
        g_autoptr(GString) text = document(random);
        size_t used, cut = (size_t)g_rand_int_range(random, 0, (int)text->len);
        assert_int_equal(kube_scan_overwrite(NULL, text->str, cut, &used, &tree),
                         KUBE_SCAN_INCOMPLETE);
        assert_int_equal(kube_scan_overwrite(NULL, text->str, text->len, &used, &tree),
                         KUBE_SCAN_DONE);
        g_autoptr(json_object) expected = json_tokener_parse(text->str);
        assert_string_equal(json_object_to_json_string(tree), json_object_to_json_string(expected));
        assert_true(json_object_equal(expected, tree));
    }
}

static void a_skip_finds_the_end_wherever_it_resumes(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < DOCUMENTS; i++) {
        g_autoptr(GString) text = document(random);
        size_t end = text->len, cut = (size_t)g_rand_int_range(random, 0, (int)end);
        g_string_append(text, ",{\"more\":[\"than one block\"]}");
        KubeSkip skip = {0};
        assert_int_equal(kube_scan_skip(&skip, text->str, cut), KUBE_SCAN_INCOMPLETE);
        assert_int_equal(kube_scan_skip(&skip, text->str, text->len), KUBE_SCAN_DONE);
        assert_int_equal(skip.offset, end);
    }
}

static void a_control_byte_is_found_at_any_offset(void **state G_GNUC_UNUSED)
{
    for (int byte = 0; byte < 256; byte++) {
        for (int at = 0; at < 20; at++) {
            char text[] = "~ ~ ~ ~ ~ ~ ~ ~ ~ ~ ";
            text[at] = (char)byte;
            assert_int_equal(text_is_clean(text, 20), byte >= ' ' && byte <= '~');
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overwritten_tree_keeps_nothing_of_the_last),
        cmocka_unit_test(a_skip_finds_the_end_wherever_it_resumes),
        cmocka_unit_test(a_control_byte_is_found_at_any_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
