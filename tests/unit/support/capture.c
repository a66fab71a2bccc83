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

static RawCluster *new_viewer(Time now)
{
    RawCluster *cluster = raw_cluster_new();
    cluster->fixture->now = now;
    return cluster;
}

static const Resource *resource_of(json_object *line)
{
    return resource_named(lookup_text(line, "resource"));
}

static Capture *open_in(const char *folder, const char *name)
{
    Capture *capture = g_new0(Capture, 1);
    capture->lines = read_lines(folder, name);
    capture->watcher = new_viewer(lookup_long(lookup_item(capture->lines, 0), "time"));
    raw_cluster_sync(capture->watcher);
    return capture;
}

Capture *capture_open(const char *name)
{
    return open_in("unit/controllers", name);
}

Capture *capture_open_gitops(const char *name)
{
    return open_in("fixtures/gitops", name);
}

void capture_free(Capture *capture)
{
    raw_cluster_free(capture->watcher);
    json_object_put(capture->lines);
    g_free(capture);
}

void capture_play_to(Capture *capture, const char *mark)
{
    RawCluster *watcher = capture->watcher;
    while (capture->played < json_object_array_length(capture->lines)) {
        json_object *line = lookup_item(capture->lines, capture->played++);
        fixture_wait(watcher->fixture, MAX(lookup_long(line, "time") - watcher->fixture->now, 0));
        const Resource *resource = resource_of(line);
        if (resource && lookup_is(line, "type", "DELETED"))
            raw_cluster_delete(watcher, resource, lookup(line, "object"));
        else if (resource)
            raw_cluster_put(watcher, resource, lookup(line, "object"));
        else if (mark && lookup_is(line, "mark", mark))
            return;
    }
    if (mark)
        fail_msg("no mark \"%s\" is left", mark);
}

RawCluster *capture_late_viewer(const Capture *capture)
{
    RawCluster *late = new_viewer(capture->watcher->fixture->now);
    EACH_ITEM (line, capture->lines) {
        const char *uid = lookup_text(line, "object.metadata.uid");
        json_object *object = uid ? g_hash_table_lookup(capture->watcher->raw, uid) : NULL;
        if (object && !g_hash_table_contains(late->raw, uid))
            raw_cluster_put(late, resource_of(line), object);
    }
    raw_cluster_sync(late);
    return late;
}
