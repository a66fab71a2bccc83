/* Each run of a recorder masks with another key, and a replay links their tokens. */
#include "app/recording/token_map.h"
#include "tests/unit/support/model_fixture.h"

#include <string.h>

/* An object whose stamp is `value`, as run `run` would redact it. */
static char *stamped(guint8 run, const char *name, int version, const char *value)
{
    g_autoptr(Mask) mask = mask_new((guint8[MASK_KEY_SIZE]){run}, false);
    GString *json = g_string_new(NULL);
    g_string_printf(json,
                    "{'metadata':{'name':'%s','uid':'%s','resourceVersion':'%d'},'spec':{'s':'",
                    name, name, version);
    mask_append_digest(mask, json, value, strlen(value));
    return g_string_free(g_string_append(json, "'}}"), FALSE);
}

static void translate(TokenMap *tokens, const Resource *resource, char *json)
{
    token_map_translate(tokens, resource, json, false);
}

static void stamps_are_linked_across_runs(G_GNUC_UNUSED void **state)
{
    const Resource *deployments = resource_named("deployments");
    const Resource *const resources[] = {deployments, &resource_replicasets, &resource_secrets};
    g_autofree char *web = stamped(1, "web", 1, "a");
    g_autofree char *set = stamped(1, "set", 1, "a");
    g_autofree char *secret = stamped(1, "secret", 1, "s");
    char *before[] = {web, set, secret};
    /* In the gap the stamp changed, and the Secret was written to. */
    g_autofree char *new_web = stamped(2, "web", 2, "b");
    g_autofree char *new_set = stamped(2, "set", 2, "a");
    g_autofree char *new_secret = stamped(2, "secret", 2, "s");
    char *after[] = {new_web, new_set, new_secret};

    TokenMap *tokens = token_map_new();
    for (int i = 0; i < 3; i++)
        translate(tokens, resources[i], before[i]);
    token_map_restart(tokens);
    for (int i = 0; i < 6; i++)
        token_map_learn(tokens, resources[i % 3], after[i % 3], i < 3);
    for (int i = 0; i < 3; i++)
        translate(tokens, resources[i], after[i]);
    assert_string_equal(token_find(new_set), token_find(set));
    assert_true(tokens_differ(token_find(new_web), token_find(web)));
    assert_false(tokens_differ(token_find(new_secret), token_find(secret)));

    /* What changes after the restart is exact again. */
    g_autofree char *put_back = stamped(2, "web", 3, "a");
    g_autofree char *rotated = stamped(2, "secret", 3, "t");
    translate(tokens, deployments, put_back);
    translate(tokens, &resource_secrets, rotated);
    assert_string_equal(token_find(put_back), token_find(web));
    assert_true(tokens_differ(token_find(rotated), token_find(new_secret)));
    token_map_free(tokens);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(stamps_are_linked_across_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
