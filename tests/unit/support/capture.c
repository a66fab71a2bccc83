#include "tests/unit/support/capture.h"

#include <zlib.h>

enum { LONGEST_LINE = 1 << 16 };

static json_object *read_lines(const char *folder, const char *name)
{
    g_autofree char *path =
        g_strdup_printf("%s/tests/%s/%s.jsonl.gz", g_getenv("srcdir"), folder, name);
    gzFile file = gzopen(path, "r");
    assert_non_null(file);
    json_object *lines = json_object_new_array();
    for (g_autofree char *line = g_malloc(LONGEST_LINE); gzgets(file, line, LONGEST_LINE);)
        json_object_array_add(lines, fixture_json("%s", line));
    gzclose(file);
    return lines;
}

static RawCluster *new_viewer(const Capture *capture, Time now)
{
    RawCluster *cluster = raw_cluster_new_with_grace(capture->grace);
    cluster->fixture->now = now;
    return cluster;
}

static const Resource *resource_of(json_object *line)
{
    return resource_named(lookup_text(line, "resource"));
}

static Capture *open_in(const char *folder, const char *name, gint64 grace)
{
    Capture *capture = g_new0(Capture, 1);
    capture->lines = read_lines(folder, name);
    capture->grace = grace;
    capture->watcher = new_viewer(capture, lookup_long(lookup_item(capture->lines, 0), "time"));
    raw_cluster_sync(capture->watcher);
    return capture;
}

Capture *capture_open(const char *name)
{
    return open_in("unit/controllers", name, CLUSTER_GRACE);
}

Capture *capture_open_gitops(const char *name)
{
    return open_in("fixtures/gitops", name, CLUSTER_GRACE);
}

Capture *capture_open_kubelet(const char *name, gint64 grace)
{
    return open_in("fixtures/kubelet", name, grace);
}

void capture_free(Capture *capture)
{
    raw_cluster_free(capture->watcher);
    json_object_put(capture->lines);
    g_free(capture);
}

static json_object *next_line(const Capture *capture)
{
    return json_object_array_get_idx(capture->lines, capture->played);
}

bool capture_step(Capture *capture)
{
    RawCluster *watcher = capture->watcher;
    json_object *line = next_line(capture);
    if (!line)
        return false;
    if (lookup_long(line, "time") > watcher->fixture->now) {
        fixture_wait(watcher->fixture, 1);
        return true;
    }
    capture->played++;
    const Resource *resource = resource_of(line);
    if (resource && lookup_is(line, "type", "DELETED"))
        raw_cluster_delete(watcher, resource, lookup(line, "object"));
    else if (resource)
        raw_cluster_put(watcher, resource, lookup(line, "object"));
    return true;
}

void capture_play_to(Capture *capture, const char *mark)
{
    for (json_object *line; (line = next_line(capture));) {
        while (next_line(capture) == line)
            capture_step(capture);
        if (mark && lookup_is(line, "mark", mark))
            return;
    }
    if (mark)
        fail_msg("no mark \"%s\" is left", mark);
}

RawCluster *capture_late_viewer(const Capture *capture)
{
    RawCluster *late = new_viewer(capture, capture->watcher->fixture->now);
    EACH_ITEM (line, capture->lines) {
        const char *uid = lookup_text(line, "object.metadata.uid");
        json_object *object = uid ? g_hash_table_lookup(capture->watcher->raw, uid) : NULL;
        if (object && !g_hash_table_contains(late->raw, uid))
            raw_cluster_put(late, resource_of(line), object);
    }
    raw_cluster_sync(late);
    return late;
}
