#include "kubeclient/config/kuberc.h"

#include "kubeclient/config/file.h"
#include "kubeclient/config/rest_config.h"
#include "kubeclient/json/yaml.h"

#include <string.h>

/* Returns the kuberc's path, or NULL if there is no kuberc or it is turned off. */
static char *find_kuberc(void)
{
    const char *named = kube_setting(g_getenv("KUBERC"), NULL, NULL);
    if (g_strcmp0(named, "off") == 0 || g_strcmp0(g_getenv("KUBECTL_KUBERC"), "false") == 0)
        return NULL;
    if (named)
        return g_strdup(named);
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".kube", "kuberc", NULL);
    return g_file_test(usual, G_FILE_TEST_EXISTS) ? g_steal_pointer(&usual) : NULL;
}

static bool is_preference(json_object *document)
{
    static const char *const versions[] = {"kubectl.config.k8s.io/v1beta1",
                                           "kubectl.config.k8s.io/v1alpha1", NULL};
    const char *version = kube_json_text(document, "apiVersion");
    return version && g_strv_contains(versions, version) &&
           g_strcmp0(kube_json_text(document, "kind"), "Preference") == 0;
}

/* As in kubectl, the first document of a known version counts. */
static json_object *parse_preference(const char *text, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple("^---", text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    for (char **part = parts; *part; part++) {
        g_autoptr(KubeJson) document = NULL;
        if (!kube_yaml_parse(*part, strlen(*part), &document, error))
            return NULL;
        if (is_preference(document))
            return g_steal_pointer(&document);
    }
    kube_setting_fail(error, "it holds no Preference of kubectl.config.k8s.io/v1beta1 in UTF-8");
    return NULL;
}

/* Compares two commands without following symbolic links, since a program may behave differently
 * under another name. */
static bool is_same_program(const char *one, const char *other)
{
    g_autofree char *path = g_find_program_in_path(one);
    g_autofree char *other_path = g_find_program_in_path(other);
    return strcmp(one, other) == 0 || (path && g_strcmp0(path, other_path) == 0);
}

static bool check_allowlist(json_object *entries, const char *command, GError **error)
{
    bool listed = false;
    for (size_t i = 0; i < kube_json_length(entries); i++) {
        json_object *entry = json_object_array_get_idx(entries, i);
        const char *name = kube_json_text(entry, "name"); /* kubectl 1.35's word for `command` */
        const char *allowed = kube_json_text(entry, "command");
        allowed = allowed ? allowed : name;
        if (!allowed || (name && strcmp(name, allowed) != 0))
            return kube_setting_fail(error, "each entry of credentialPluginAllowlist needs one "
                                            "command");
        listed = listed || is_same_program(allowed, command);
    }
    return listed || kube_setting_fail(error, "credentialPluginAllowlist does not name it");
}

static bool check_policy(const char *text, const char *command, GError **error)
{
    g_autoptr(KubeJson) preference = parse_preference(text, error);
    if (!preference)
        return false;
    json_object *entries = kube_json_get(preference, "credentialPluginAllowlist");
    const char *policy =
        json_object_get_string(kube_json_get(preference, "credentialPluginPolicy"));
    if (g_strcmp0(policy, "Allowlist") == 0)
        return check_allowlist(entries, command, error);
    if (g_strcmp0(policy, "DenyAll") == 0)
        return kube_setting_fail(error, "credentialPluginPolicy is DenyAll");
    if (policy && *policy && strcmp(policy, "AllowAll") != 0)
        return kube_setting_fail(error, "credentialPluginPolicy must be AllowAll, DenyAll or "
                                        "Allowlist");
    return !entries || kube_setting_fail(error, "credentialPluginAllowlist needs a "
                                                "credentialPluginPolicy of Allowlist");
}

bool kube_kuberc_check_plugin(const char *command, GError **error)
{
    g_autofree char *path = find_kuberc();
    if (!path)
        return true;
    size_t length = 0;
    g_autofree char *text = kube_file_read(path, "kuberc", &length, error);
    if (!text)
        return false;
    /* Do not parse a kuberc that mentions no plugin policy, so that a mistake in its aliases cannot
     * block a login. */
    if (strlen(text) == length && !strstr(text, "credentialPlugin"))
        return true;
    g_autoptr(GError) cause = NULL;
    return check_policy(text, command, &cause) ||
           kube_setting_fail(error,
                             "the credential plugin %s may not run under %s: %s; if you trust the "
                             "plugin, allow it there",
                             command, path, cause->message);
}
