/* Requests and log streams against a server that misbehaves. */
#include "kubeclient/logs.h"
#include "kubeclient/request.h"
#include "kubeclient/transport/client_private.h"
#include "kubeclient/transport/websocket.h"
#include "tests/unit/support/scripted_server.h"

#include <sys/socket.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define EMPTY_OK(headers) "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n" headers "\r\n{}"
#define REFUSAL(code, headers, body)                                                               \
    "HTTP/1.1 " #code " No\r\nConnection: close\r\n" headers "\r\n" body
#define NO_ERROR (-1)

typedef struct {
    GString *text;
    int code;
    KubeRequest *request;
} Result;

static void on_reply(const KubeReply *reply, void *data)
{
    Result *result = data;
    kube_request_free(result->request);
    result->code = reply->error ? reply->error->code : NO_ERROR;
    g_string_printf(result->text, "%d %s.", reply->status,
                    reply->error ? reply->error->message : json_object_get_string(reply->body));
}

static void assert_reply_at(KubeClient *client, KubeMethod method, const char *path, int code,
                            const char *words)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Result result = {.text = text};
    KubeRequestSpec spec = {method, path, method == KUBE_GET ? NULL : "[]", KUBE_JSON_PATCH};
    result.request = kube_request_new(client, &spec, on_reply, &result);
    run_until_holds(text, ".");
    if (result.code != code || !strstr(text->str, words))
        fail_msg("expected %d and \"%s\", not %d: %s", code, words, result.code, text->str);
}

static void assert_reply(KubeClient *client, KubeMethod method, int code, const char *words)
{
    assert_reply_at(client, method, "/x", code, words);
}

static void error_replies_get_readable_messages(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *reply;
        KubeError code;
        const char *words;
    } cases[] = {
        {REFUSAL(401, "", ""), KUBE_ERROR_UNAUTHORIZED, "log in"},
        {REFUSAL(403, "", "{\"message\":\"not you\"}"), KUBE_ERROR_FORBIDDEN, "403 not you"},
        {REFUSAL(404, "", "{\"message\":7}"), KUBE_ERROR_NOT_FOUND, "404"},
        {REFUSAL(409, "", "{\"message\":\"modified\"}"), KUBE_ERROR_CONFLICT, "409 modified"},
        {REFUSAL(422, "", "{\"message\":\"test failed\"}"), KUBE_ERROR_INVALID, "422 test failed"},
        {REFUSAL(502, "", "<html>\n<h1>Bad\x1b Gateway</h1>\n<hr>nginx</html>"), KUBE_ERROR_BUSY,
         "HTTP 502: Bad Gateway nginx."},
        {REFUSAL(302, "Location: /elsewhere\r\n", ""), KUBE_ERROR_SERVER, "redirect"},
        {REFUSAL(429, "Retry-After: 9999\r\n", ""), KUBE_ERROR_BUSY, "HTTP 429"},
        {REPLY_OK "<html>Sign in</html>", KUBE_ERROR_SERVER, "login page"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const ScriptLine script[] = {{cases[i].reply}, {0}};
        g_autoptr(ScriptedServer) server = scripted_server_new(script);
        g_autoptr(KubeClient) client = scripted_server_client(server, NULL);
        assert_reply(client, KUBE_GET, (int)cases[i].code, cases[i].words);
        assert_string_equal(scripted_server_requests(server), "GET /x\n");
    }
}

/* The write goes over a reused connection, because there libcurl would resend it by itself. */
static void a_dropped_write_is_never_sent_again(G_GNUC_UNUSED void **state)
{
    static const char *const endings[] = {"", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{",
                                          REFUSAL(504, "Retry-After: 0\r\n", "")};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        const ScriptLine script[] = {{EMPTY_OK(""), THEN_WAIT}, {endings[i]}, {EMPTY_OK("")}, {0}};
        g_autoptr(ScriptedServer) server = scripted_server_new(script);
        g_autoptr(KubeClient) client = scripted_server_client(server, NULL);
        assert_reply(client, KUBE_GET, NO_ERROR, "200");
        assert_reply(client, KUBE_PATCH, KUBE_ERROR_REPLY_LOST, "sent but not confirmed");
        assert_string_equal(scripted_server_requests(server), "GET /x\nPATCH /x\n");
        assert_true(g_str_has_suffix(scripted_server_input(server),
                                     KUBE_JSON_PATCH "\r\nContent-Length: 2\r\n\r\n[]"));
    }
}

static void a_failed_read_is_sent_again(G_GNUC_UNUSED void **state)
{
    const ScriptLine script[] = {{""},
                                 {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"},
                                 {REFUSAL(503, "Retry-After: 1\r\n", "")},
                                 {EMPTY_OK("")},
                                 {0}};
    g_autoptr(ScriptedServer) server = scripted_server_new(script);
    g_autoptr(KubeClient) client = scripted_server_client(server, NULL);
    gint64 start = g_get_monotonic_time();
    assert_reply(client, KUBE_GET, NO_ERROR, "200 { }");
    assert_true(g_get_monotonic_time() - start >= G_TIME_SPAN_SECOND);
}

static void a_read_only_client_sends_only_get(G_GNUC_UNUSED void **state)
{
    const ScriptLine script[] = {{EMPTY_OK("")}, {0}};
    g_autoptr(ScriptedServer) server = scripted_server_new(script);
    g_autoptr(KubeClient) client =
        scripted_server_client(server, &(KubeClientOptions){.read_only = true});
    assert_reply(client, KUBE_PATCH, KUBE_ERROR_READ_ONLY, "read-only");
    assert_reply(client, KUBE_POST, KUBE_ERROR_READ_ONLY, "read-only");
    assert_reply(client, KUBE_GET, NO_ERROR, "200");
    assert_string_equal(scripted_server_requests(server), "GET /x\n");
}

static void a_client_for_dry_runs_sends_no_other_write(G_GNUC_UNUSED void **state)
{
    const ScriptLine script[] = {{EMPTY_OK("")}, {0}};
    g_autoptr(ScriptedServer) server = scripted_server_new(script);
    g_autoptr(KubeClient) client =
        scripted_server_client(server, &(KubeClientOptions){.dry_runs_only = true});
    static const char *const paths[] = {"/x", "/dryRun=All", "/x?a=dryRun=All", "/x#?dryRun=All"};
    for (guint i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_reply_at(client, KUBE_PUT, paths[i], KUBE_ERROR_READ_ONLY, "only dry runs");
    assert_reply_at(client, KUBE_PUT, "/x?a=b&dryRun=All", NO_ERROR, "200");
    assert_string_equal(scripted_server_requests(server), "PUT /x?a=b&dryRun=All\n");
}

static const char *tls_library = "OpenSSL/3";

/* Stands in for libcurl's, so that a test can name another TLS library. */
curl_version_info_data *curl_version_info(G_GNUC_UNUSED CURLversion age)
{
    static curl_version_info_data data;
    data = (curl_version_info_data){.version = "8", .ssl_version = tls_library};
    return &data;
}

static void a_libcurl_that_would_ignore_the_certificate_is_named(G_GNUC_UNUSED void **state)
{
    g_autoptr(ScriptedServer) server = scripted_server_new((const ScriptLine[]){{0}});
    g_autoptr(KubeClient) client = scripted_server_client(server, NULL);
    client->config->cluster.tls = true;
    client->credentials.certificate = g_strdup("certificate");
    client->credentials.key = g_strdup("key");
    tls_library = "(OpenSSL/3) GnuTLS/3";
    assert_reply(client, KUBE_PATCH, KUBE_ERROR_CONFIG, "GnuTLS/3) does not support");
    assert_string_equal(scripted_server_requests(server), "");
}

static void nothing_is_sent_if_libcurl_refuses_an_option(G_GNUC_UNUSED void **state)
{
    const ScriptLine script[] = {{EMPTY_OK("")}, {0}};
    g_autoptr(ScriptedServer) server = scripted_server_new(script);
    g_autoptr(KubeClient) client = scripted_server_client(server, NULL);
    g_autofree char *too_long = g_strnfill(9000000, 'x');
    client->config->cluster.proxy.url = too_long;
    assert_reply(client, KUBE_PATCH, KUBE_ERROR_CONFIG, "CURLOPT_PROXY");
    client->config->cluster.proxy.url = NULL;
    assert_reply(client, KUBE_GET, NO_ERROR, "200");
    assert_string_equal(scripted_server_requests(server), "GET /x\n");
}

static void on_warning(const char *text, void *data)
{
    g_string_append_printf(data, "%s|", text);
}

static void warnings_are_reported_once_and_date_sets_the_clock(G_GNUC_UNUSED void **state)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GDateTime) later = g_date_time_add_hours(now, 1);
    g_autofree char *reply = g_date_time_format(
        later, EMPTY_OK("Date: %a, %d %b %Y %T GMT\r\nWarning: 299 - \"old \\\"api\\\"\"\r\n"
                        "warning: 299 - \"b\", 299 - \"c\"\r\n"));
    const ScriptLine script[] = {{reply}, {reply}, {0}};
    g_autoptr(ScriptedServer) server = scripted_server_new(script);
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_autoptr(KubeClient) client = scripted_server_client(
        server, &(KubeClientOptions){.warning = on_warning, .data = warnings});
    assert_reply(client, KUBE_GET, NO_ERROR, "200");
    assert_reply(client, KUBE_GET, NO_ERROR, "200");
    assert_string_equal(warnings->str, "old \"api\"|b|c|");
    assert_in_range((kube_client_now(client) - g_get_real_time()) / G_TIME_SPAN_MINUTE, 57, 60);
}

static void names_are_escaped_in_paths(G_GNUC_UNUSED void **state)
{
    g_autofree char *path = kube_path("/api/v1", "a/b", "pods", "..", "log");
    kube_path_add_query(&path, "unset", NULL);
    kube_path_add_query(&path, "container", "x&previous=true");
    assert_string_equal(path,
                        "/api/v1/namespaces/a%2Fb/pods/%20../log?container=x%26previous%3Dtrue");
}

static void on_line(const char *text, size_t length, void *data)
{
    assert_true(g_utf8_validate(text, (gssize)length, NULL));
    g_string_append_printf(data, length > 20 ? "%.3s…|" : "%s|", text);
}

static void on_log_end(const GError *error, void *data)
{
    g_string_append_printf(data, "%s.", error ? error->message : "end");
}

static void assert_log(const ScriptLine *script, const char *expected)
{
    g_autoptr(ScriptedServer) server = scripted_server_new(script);
    g_autoptr(KubeClient) client = scripted_server_client(server, NULL);
    g_autoptr(GString) seen = g_string_new(NULL);
    KubeLogSpec spec = {"shop", "web", "app", .previous = true, .tail_lines = 5};
    g_autoptr(KubeLog) log =
        kube_log_new(client, &spec, &(KubeLogHandler){on_line, on_log_end}, seen);
    run_until_holds(seen, ".");
    assert_string_equal(seen->str, expected);
    assert_true(g_str_has_suffix(
        scripted_server_requests(server),
        "GET /api/v1/namespaces/shop/pods/web/log?container=app&previous=true&tailLines=5\n"));
}

static void logs_come_whole_out_of_websocket_frames(G_GNUC_UNUSED void **state)
{
    /* An empty frame, a euro sign across two, and a close. */
    static const char frames[] = "\x82\x00"
                                 "\x82\x04"
                                 "a\n\xe2\x82"
                                 "\x82\x02\xac\n"
                                 "\x88\x02\x03\xe8";
    const ScriptLine whole[] = {{EMPTY_OK("")}, {frames, THEN_WAIT, sizeof frames - 1}, {0}};
    assert_log(whole, "a|€|end.");
}

static gboolean free_log(GSource *source, G_GNUC_UNUSED GSourceFunc callback, gpointer log)
{
    g_clear_pointer((KubeLog **)log, kube_log_free);
    g_source_unref(source);
    return G_SOURCE_REMOVE;
}

/* Frees the log as a key press would: in the same turn of the main loop as the socket's source, and
 * before it. */
static void a_log_may_close_while_its_socket_is_ready(G_GNUC_UNUSED void **state)
{
    static GSourceFuncs key_funcs = {.dispatch = free_log};
    KubeLog *log = NULL;
    GSource *key = g_source_new(&key_funcs, sizeof *key);
    g_source_set_callback(key, NULL, &log, NULL);
    g_source_attach(key, NULL);

    const ScriptLine script[] = {{EMPTY_OK("")}, {"\x82\x02z\n", THEN_WAIT, 4}, {0}};
    ScriptedServer *server = scripted_server_new(script);
    g_autoptr(KubeClient) client = scripted_server_client(server, NULL);
    g_autoptr(GString) seen = g_string_new(NULL);
    log = kube_log_new(client, &(KubeLogSpec){"shop", "web"},
                       &(KubeLogHandler){on_line, on_log_end}, seen);
    run_until_holds(seen, "z|");
    scripted_server_free(server);
    g_source_set_ready_time(key, 0);
    while (log)
        g_main_context_iteration(NULL, TRUE);
    assert_string_equal(seen->str, "z|");
}

static void logs_fall_back_on_http_and_keep_characters_whole(G_GNUC_UNUSED void **state)
{
    const ScriptLine split[] = {
        {EMPTY_OK("")}, {REFUSAL(400, "", "")}, {REPLY_OK "naïve\n\nlast €", DRIP_THEN_CLOSE}, {0}};
    assert_log(split, "naïve||last €|end.");

    g_autofree char *start = g_strnfill(KUBE_MAX_LOG_LINE - 1, 'x');
    g_autofree char *reply = g_strconcat(REPLY_OK, start, "€ rest\n", NULL);
    const ScriptLine overlong[] = {{EMPTY_OK("")}, {REFUSAL(400, "", "")}, {reply}, {0}};
    assert_log(overlong, "xxx…|€ rest|end.");

    const ScriptLine refused[] = {{EMPTY_OK("")},
                                  {REFUSAL(400, "", "")},
                                  {REFUSAL(400, "", "{\"message\":\"waiting to start\"}")},
                                  {0}};
    assert_log(refused, "waiting to start.");
}

/* Returns the tunnel's result for a reply that arrives one byte at a time. */
static char *ask_for_tunnel(const char *reply)
{
    char host[] = "::1", request[256] = "";
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    KubeTunnel *tunnel = kube_tunnel_new(&(KubeCluster){.host = host, .port = 443});
    g_autoptr(GError) error = NULL;
    bool open = kube_tunnel_advance(tunnel, ends[0], &error);
    assert_true(read(ends[1], request, sizeof request - 1) > 0);
    assert_string_equal(request, "CONNECT [::1]:443 HTTP/1.1\r\nHost: [::1]:443\r\n\r\n");
    for (; !open && !error; open = kube_tunnel_advance(tunnel, ends[0], &error))
        assert_true(*reply ? write(ends[1], reply++, 1) == 1 : shutdown(ends[1], SHUT_WR) == 0);
    kube_tunnel_free(tunnel);
    close(ends[0]);
    close(ends[1]);
    return g_strconcat(open ? "open" : error->message, reply, NULL);
}

static void a_proxys_reply_is_read_to_its_end(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"HTTP/1.1 200 OK\r\nVia: lab\r\n\r\n", "open"},
        {"HTTP/1.0 200\n\n", "open"},
        {"HTTP/1.1 407 Who?\r\n\r\n", "the proxy refused a tunnel with HTTP 407"},
        {"SSH-2.0\r\n\r\n", "the proxy did not answer in HTTP"},
        {"HTTP/1.1 200 OK\r\n", "the proxy closed the connection"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *outcome = ask_for_tunnel(cases[i][0]);
        assert_string_equal(outcome, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(error_replies_get_readable_messages),
        cmocka_unit_test(a_dropped_write_is_never_sent_again),
        cmocka_unit_test(a_failed_read_is_sent_again),
        cmocka_unit_test(a_read_only_client_sends_only_get),
        cmocka_unit_test(a_client_for_dry_runs_sends_no_other_write),
        cmocka_unit_test(a_libcurl_that_would_ignore_the_certificate_is_named),
        cmocka_unit_test(nothing_is_sent_if_libcurl_refuses_an_option),
        cmocka_unit_test(warnings_are_reported_once_and_date_sets_the_clock),
        cmocka_unit_test(a_proxys_reply_is_read_to_its_end),
        cmocka_unit_test(names_are_escaped_in_paths),
        cmocka_unit_test(logs_come_whole_out_of_websocket_frames),
        cmocka_unit_test(a_log_may_close_while_its_socket_is_ready),
        cmocka_unit_test(logs_fall_back_on_http_and_keep_characters_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
