/* Recordings: what is written is what is played, across snapshots, pruning and restarts. */
#include "app/recording/reader.h"
#include "app/recording/recorder.h"
#include "app/recording/token_map.h"
#include "app/session/playback.h"

#include <glib/gstdio.h>

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { START = 1700000000 };

#define DEPLOYMENT                                                                                 \
    "{'metadata':{'namespace':'shop','name':'web','uid':'web','generation':%d,"                    \
    "'creationTimestamp':'2023-11-14T00:00:00Z'},'spec':{'replicas':%d,'template':{}},"            \
    "'status':{'observedGeneration':%d,'replicas':%d,'updatedReplicas':%d,'readyReplicas':%d,"     \
    "'availableReplicas':%d}}"

typedef struct {
    char *folder;
    char *path;
    Recorder *recorder;
    Time now;
    Settings *settings;
} Bench;

static int set_up(void **state)
{
    Bench *bench = *state = g_new0(Bench, 1);
    bench->folder = g_dir_make_tmp(NULL, NULL);
    bench->path = g_build_filename(bench->folder, "test.rollscope", NULL);
    bench->now = START;
    bench->settings = settings_load("/dev/null", NULL);
    return 0;
}

static int tear_down(void **state)
{
    Bench *bench = *state;
    g_clear_pointer(&bench->recorder, recorder_free);
    g_autoptr(GDir) folder = g_dir_open(bench->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(bench->folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(bench->folder);
    settings_free(bench->settings);
    g_free(bench->path);
    g_free(bench->folder);
    g_free(bench);
    return 0;
}

static Time read_clock(void *data)
{
    const Bench *bench = data;
    return bench->now;
}

static void put(Bench *bench, const char *plural, Observation observation, const char *json)
{
    g_autoptr(json_object) object = json ? json_tokener_parse(json) : NULL;
    observation.time = bench->now;
    observation.resource = resource_named(plural);
    observation.object = object;
    recorder_observe(bench->recorder, &observation);
}

static void put_list(Bench *bench, const char *plural, const char *json)
{
    put(bench, plural, (Observation){OBSERVED_STATE, .state = SOURCE_LOADING}, NULL);
    put(bench, plural, (Observation){OBSERVED_LIST_BEGIN}, NULL);
    put(bench, plural, (Observation){OBSERVED_LISTED}, json);
    put(bench, plural, (Observation){OBSERVED_LIST_END}, NULL);
    put(bench, plural, (Observation){OBSERVED_STATE, .state = SOURCE_LIVE}, NULL);
}

/* Its replica count tells the second at which it was written. */
static char *deployment_now(const Bench *bench)
{
    int n = bench->now - START + 1;
    return g_strdup_printf(DEPLOYMENT, n, n, n, n, n, n, n);
}

static void start(Bench *bench, const char *context, gint64 keep, gint64 max_size)
{
    RecorderSpec spec = {bench->path, keep, max_size, read_clock, .data = bench};
    g_clear_pointer(&bench->recorder, recorder_free);
    bench->recorder = recorder_new(&spec, NULL);
    recorder_start_run(bench->recorder, context, "https://server.test", NULL);

    g_autofree char *json = deployment_now(bench);
    put_list(bench, "deployments", json);
    recorder_reconcile(bench->recorder, bench->now, 0);
}

static void pass(Bench *bench, int seconds)
{
    for (int i = 1; i <= seconds; i++) {
        bench->now++;
        g_autofree char *json = deployment_now(bench);
        put(bench, "deployments", (Observation){OBSERVED_CHANGE}, json);
        recorder_reconcile(bench->recorder, bench->now, 0);
        if (i % 50 == 0 || i == seconds)
            assert_true(recorder_flush(bench->recorder, NULL));
    }
}

static Session *open_recording(const Bench *bench, const char *path, SessionMode mode)
{
    return session_new(&(SessionOptions){mode, bench->settings, .from = path}, NULL);
}

static void assert_shows(const Session *session, Time time)
{
    const Workload *web = session_find(session, "web", NULL);
    assert_non_null(web);
    assert_int_equal(session_now(session), time);
    assert_int_equal(web->serving->counts.desired, time - START + 1);
}

static Time seen_since(const Session *session)
{
    return session_find(session, "web", NULL)->edited->object->history->since;
}

static void a_seek_lands_exactly_and_starts_nearby(void **state)
{
    Bench *bench = *state;
    start(bench, "prod", 7 * DAY, 1 << 30);
    pass(bench, 9000);
    g_autoptr(Session) session = open_recording(bench, bench->path, SESSION_FOLLOW);
    Playback *playback = session_playback(session);

    playback_seek(playback, START + 8500);
    assert_shows(session, START + 8500);
    assert_true(seen_since(session) > START);

    playback_seek(playback, START + 10);
    assert_shows(session, START + 10);
    assert_int_equal(seen_since(session), START);

    playback_seek(playback, G_MAXINT);
    assert_shows(session, START + 9000);
}

static void pruning_by_age_keeps_a_base(void **state)
{
    Bench *bench = *state;
    start(bench, "prod", 400, 1 << 30);
    put_list(bench, "secrets",
             "{'metadata':{'namespace':'shop','name':'sh.helm.release.v1.shop.v1','uid':'r',"
             "'labels':{'owner':'helm','name':'shop','version':'1','status':'failed'}}}");
    put(bench, "secrets", (Observation){OBSERVED_HELM_ERROR},
        "{'metadata':{'namespace':'shop','name':'sh.helm.release.v1.shop.v1'},'error':'no'}");
    pass(bench, 1000);

    g_autoptr(Session) session = open_recording(bench, bench->path, SESSION_FOLLOW);
    Time first = playback_state(session_playback(session)).first;
    assert_in_range(bench->now - first, 400, 460);
    playback_seek(session_playback(session), first);
    assert_shows(session, first);
    assert_true(model_synced(session_model(session))); /* It has the release's error. */
    const Source *secrets = model_sources(session_model(session))->pdata[1];
    assert_int_equal(g_hash_table_size(secrets->objects), 1);
}

static goffset size_of(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    GStatBuf file;
    return g_stat(name, &file) ? 0 : file.st_size;
}

static void pruning_by_size_goes_on_under_a_reader(void **state)
{
    enum { LIMIT = 512 * 1024 };
    Bench *bench = *state;
    start(bench, "prod", 7 * DAY, LIMIT);
    pass(bench, 2000);
    g_autoptr(Session) session = open_recording(bench, bench->path, SESSION_FOLLOW);
    for (int i = 0; i < 50; i++) {
        pass(bench, 50);
        assert_in_range(size_of(bench->path, "") + size_of(bench->path, "-wal"), 1, LIMIT);
    }

    playback_seek(session_playback(session), START + 2000);
    assert_shows(session, START + 2000);
    assert_true(playback_state(session_playback(session)).first > START);
}

static void a_restart_leaves_a_gap_and_another_context_a_new_model(void **state)
{
    Bench *bench = *state;
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 10);
    g_clear_pointer(&bench->recorder, recorder_free);
    bench->now += 100;
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 10);
    start(bench, "test", DAY, 1 << 30);
    pass(bench, 10);

    g_autoptr(Session) session = open_recording(bench, bench->path, SESSION_FOLLOW);
    playback_seek(session_playback(session), START + 50);
    assert_int_equal(model_stale_since(session_model(session)), START + 10);
    playback_seek(session_playback(session), START + 115);
    assert_shows(session, START + 115);
    const Entry *gap = each_last(model_gaps(session_model(session)));
    assert_int_equal(gap->time, START + 10);
    assert_int_equal(gap->until, START + 110);
    assert_string_equal(session_context(session), "prod");

    playback_seek(session_playback(session), START + 130);
    assert_string_equal(session_context(session), "test");
    assert_int_equal(model_gaps(session_model(session))->len, 0);
}

static void text_that_was_never_cleaned_is_refused(void **state)
{
    Bench *bench = *state;
    start(bench, "prod", DAY, 1 << 30);
    put(bench, "deployments", (Observation){OBSERVED_CHANGE},
        "{'metadata':{'namespace':'shop','name':'\\u001b[2J','uid':'x'}}");
    pass(bench, 1);

    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = open_recording(bench, bench->path, SESSION_ONCE);
    assert_false(session_load(session, &error));
    assert_non_null(strstr(error->message, "damaged"));
}

static int count_files(const Bench *bench)
{
    g_autoptr(GDir) folder = g_dir_open(bench->folder, 0, NULL);
    int count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

static void assert_ends_at(Bench *bench, const char *path, Time time)
{
    int files = count_files(bench);
    g_autoptr(Session) session = open_recording(bench, path, SESSION_ONCE);
    assert_non_null(session);
    assert_true(session_load(session, NULL));
    assert_shows(session, time);
    assert_int_equal(count_files(bench), files);
}

static void a_recorder_that_stops_under_a_replay_leaves_one_whole_file(void **state)
{
    Bench *bench = *state;
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 1000);
    g_autoptr(Session) replay = open_recording(bench, bench->path, SESSION_FOLLOW);
    playback_seek(session_playback(replay), START + 5);
    pass(bench, 2);
    g_clear_pointer(&bench->recorder, recorder_free);

    assert_int_equal(count_files(bench), 1);
    assert_ends_at(bench, bench->path, START + 1002);
    playback_seek(session_playback(replay), START + 1000);
    assert_shows(replay, START + 1000);
}

static void copy_file(const char *from, const char *to, const char *suffix)
{
    g_autofree char *source = g_strconcat(from, suffix, NULL);
    g_autofree char *target = g_strconcat(to, suffix, NULL);
    g_autofree char *bytes = NULL;
    gsize size;
    assert_true(g_file_get_contents(source, &bytes, &size, NULL));
    assert_true(g_file_set_contents(target, bytes, (gssize)size, NULL));
}

static void a_copy_of_a_running_recording_is_read_without_new_files(void **state)
{
    Bench *bench = *state;
    g_autofree char *copy = g_build_filename(bench->folder, "a copy?%41#", NULL);
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 10);
    pass(bench, 2);
    copy_file(bench->path, copy, "");
    assert_ends_at(bench, copy, START + 10);
    copy_file(bench->path, copy, "-wal");
    assert_ends_at(bench, copy, START + 12);
    copy_file(bench->path, copy, "-shm");
    assert_ends_at(bench, copy, START + 12);
}

static void a_foreign_reader_cannot_keep_rows_out_of_the_file(void **state)
{
    Bench *bench = *state;
    g_autofree char *copy = g_build_filename(bench->folder, "copy", NULL);
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 10);
    sqlite3 *shell;
    assert_int_equal(sqlite3_open(bench->path, &shell), SQLITE_OK);
    assert_int_equal(recording_number(shell, "SELECT count(*) FROM runs"), 1);
    pass(bench, 2);
    g_clear_pointer(&bench->recorder, recorder_free);
    copy_file(bench->path, copy, "");
    sqlite3_close(shell);
    assert_ends_at(bench, copy, START + 12);
}

/* Permissions do not hold for root, so root plays another user. */
static void side_files_that_may_not_be_written_do_not_stop_a_recorder(void **state)
{
    enum { NOBODY = 65534 };
    Bench *bench = *state;
    bool is_root = !geteuid();
    assert_true(!is_root ||
                (!chown(bench->folder, NOBODY, NOBODY) && !setresuid(NOBODY, NOBODY, 0)));
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 1);
    g_clear_pointer(&bench->recorder, recorder_free);
    g_autofree char *wal = g_strconcat(bench->path, "-wal", NULL);
    g_autofree char *shm = g_strconcat(bench->path, "-shm", NULL);

    g_autoptr(GError) error = NULL;
    g_file_set_contents_full(wal, "rows", -1, G_FILE_SET_CONTENTS_NONE, 0, NULL);
    assert_null(recorder_new(&(RecorderSpec){bench->path, DAY, 1 << 30}, &error));
    assert_non_null(strstr(error->message, "-wal is part of the recording"));

    g_unlink(wal);
    g_file_set_contents_full(wal, "", -1, G_FILE_SET_CONTENTS_NONE, 0, NULL);
    g_file_set_contents_full(shm, "index", -1, G_FILE_SET_CONTENTS_NONE, 0, NULL);
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 1);

    g_autofree char *copy = g_build_filename(bench->folder, "copy", NULL);
    copy_file(bench->path, copy, "");
    assert_int_equal(chmod(bench->folder, 0500), 0);
    assert_ends_at(bench, copy, START + 2);
    assert_int_equal(chmod(bench->folder, 0700), 0);
    assert_true(!is_root || !setresuid(0, 0, 0));
}

/* On NFS, flock() is a lock on every byte. */
static void the_writers_lock_leaves_sqlites_bytes_free(void **state)
{
    Bench *bench = *state;
    RecorderSpec spec = {bench->path, DAY, 1 << 30};
    start(bench, "prod", DAY, 1 << 30);
    assert_null(recorder_new(&spec, NULL));

    int fd = open(bench->path, O_RDWR);
    struct flock range = {.l_type = F_RDLCK, .l_len = 0x40000000 + 512};
    assert_int_equal(flock(fd, LOCK_EX | LOCK_NB), 0);
    assert_int_equal(fcntl(fd, F_OFD_GETLK, &range), 0);
    assert_int_equal(range.l_type, F_UNLCK);
    close(fd);
}

static void assert_stops(Bench *bench)
{
    g_autoptr(GError) error = NULL;
    assert_false(recorder_flush(bench->recorder, &error));
    assert_non_null(strstr(error->message, "was deleted, moved or replaced"));
    g_clear_pointer(&bench->recorder, recorder_free);
}

static void a_recorder_stops_when_its_file_goes(void **state)
{
    Bench *bench = *state;
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 1);
    g_unlink(bench->path);
    assert_stops(bench);
    assert_int_equal(count_files(bench), 0);

    g_autofree char *moved = g_build_filename(bench->folder, "moved", NULL);
    start(bench, "prod", DAY, 1 << 30);
    pass(bench, 1);
    pass(bench, 1);
    g_rename(bench->path, moved);
    assert_stops(bench);
    assert_int_equal(count_files(bench), 1);
    assert_ends_at(bench, moved, START + 3);
}

/* An object whose stamp is `value`, as one run would clean it. */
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

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(a_seek_lands_exactly_and_starts_nearby),
        ON_BENCH(pruning_by_age_keeps_a_base),
        ON_BENCH(pruning_by_size_goes_on_under_a_reader),
        ON_BENCH(a_restart_leaves_a_gap_and_another_context_a_new_model),
        ON_BENCH(text_that_was_never_cleaned_is_refused),
        ON_BENCH(a_recorder_that_stops_under_a_replay_leaves_one_whole_file),
        ON_BENCH(a_copy_of_a_running_recording_is_read_without_new_files),
        ON_BENCH(a_foreign_reader_cannot_keep_rows_out_of_the_file),
        ON_BENCH(side_files_that_may_not_be_written_do_not_stop_a_recorder),
        ON_BENCH(the_writers_lock_leaves_sqlites_bytes_free),
        ON_BENCH(a_recorder_stops_when_its_file_goes),
        cmocka_unit_test(stamps_are_linked_across_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
