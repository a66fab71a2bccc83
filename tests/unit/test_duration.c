/* Durations are read as Go's time.ParseDuration reads them. */
#include "tests/unit/support/model_fixture.h"
#include "util/duration.h"

static void every_go_unit_is_read(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *text;
        GTimeSpan span;
    } cases[] = {
        {"1m30s", 90 * G_TIME_SPAN_SECOND},
        {"500ms", 500 * G_TIME_SPAN_MILLISECOND},
        {"-1.5h", -90 * G_TIME_SPAN_MINUTE},
        {"+.5s", 500 * G_TIME_SPAN_MILLISECOND},
        {"2us3\u00b5s4\u03bcs", 9},
        {"3000ns", 3},
        {"0", 0},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        GTimeSpan span = -1;
        assert_true(duration_parse(cases[i].text, &span));
        assert_int_equal(span, cases[i].span);
    }
}

static void what_go_refuses_is_refused(G_GNUC_UNUSED void **state)
{
    static const char *const cases[] = {"",     "-",      "30",     "s",    ".s",    "1d",
                                        "1m30", "1m 30s", "1.2.3s", "1e3s", "1m-3s", "3000000h"};
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        GTimeSpan span = 7;
        if (duration_parse(cases[i], &span) || span != 7)
            fail_msg("\"%s\" was read", cases[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_go_unit_is_read),
        cmocka_unit_test(what_go_refuses_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
