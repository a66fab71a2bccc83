#include "model/views/merged_timeline.h"

#include <string.h>

enum { MOST_NAMES = 60 };

static void copy_free(gpointer data)
{
    Entry *entry = data;
    g_free((char *)entry->uid);
    g_free((char *)entry->workload);
    g_free(entry->summary);
    g_free(entry);
}

/* Takes both strings. */
static Entry *copy_of(const Entry *entry, char *workload, char *summary)
{
    Entry *copy = g_new(Entry, 1);
    *copy = (Entry){.time = entry->time,
                    .until = entry->until,
                    .order = entry->order,
                    .type = entry->type,
                    .certainty = entry->certainty,
                    .severity = entry->severity,
                    .actor = entry->actor,
                    .code = entry->code,
                    .uid = g_strdup(entry->uid),
                    .workload = workload,
                    .summary = summary};
    return copy;
}

static void keep_newest(MergedTimeline *merged_timeline, GPtrArray *entries)
{
    g_ptr_array_sort(entries, entry_compare);
    if (entries->len <= MERGED_MAX_ENTRIES)
        return;
    g_ptr_array_remove_range(entries, 0, entries->len - MERGED_MAX_ENTRIES);
    merged_timeline->cut = true;
}

/* Once there are enough, a workload with nothing newer costs one comparison. */
static GPtrArray *gather(MergedTimeline *merged_timeline, const GPtrArray *workloads)
{
    GPtrArray *entries = g_ptr_array_new();
    const Entry *oldest = NULL;
    EACH (const Workload, workload, workloads) {
        EACH_REVERSED (Entry, entry, workload->timeline) {
            if (oldest && entry_compare(&entry, &oldest) < 0)
                break;
            if (entry->type != ENTRY_POD)
                g_ptr_array_add(entries, entry);
        }
        if (entries->len > 2 * MERGED_MAX_ENTRIES) {
            keep_newest(merged_timeline, entries);
            oldest = entries->pdata[0];
        }
    }
    keep_newest(merged_timeline, entries);
    return entries;
}

/* What the summary says after "revision 14: ", whose number is each workload's own. */
static const char *gist(const Entry *entry)
{
    const char *colon = entry->type == ENTRY_ROLLOUT ? strstr(entry->summary, ": ") : NULL;
    return colon ? colon + 2 : entry->summary;
}

/* Entries are alike if one actor did the same thing: their first clauses agree, but for numbers.
 * So "stamp #1 → #2" is like "stamp #4 → #5", and one tool's unrelated rollouts stay apart. */
static char *likeness(const Entry *entry)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %s ", entry->type, entry->actor ? entry->actor : "");
    for (const char *at = entry->code ? entry->code : gist(entry); *at && !strchr(",;", *at); at++)
        if (!g_ascii_isdigit(*at))
            g_string_append_c(key, *at);
    return g_string_free(key, FALSE);
}

/* Arrays of entries that are alike and close in time. */
static GPtrArray *find_groups(const GPtrArray *entries)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Entry, entry, entries) {
        char *key = likeness(entry);
        GPtrArray *group = g_hash_table_lookup(latest, key);
        const Entry *first = each_at(group, 0);
        if (!first || entry->time - first->time > MERGED_SPELL) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, entry);
        g_hash_table_replace(latest, key, group);
    }
    return groups;
}

static char *name_of(const Entry *entry, bool qualified)
{
    return qualified ? g_strconcat(entry->namespace, "/", entry->workload, NULL)
                     : g_strdup(entry->workload);
}

static void add_crowd(MergedTimeline *merged_timeline, const GPtrArray *group, bool qualified)
{
    const Entry *first = group->pdata[0];
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    Certainty certainty = CERTAINTY_SEEN;
    bool same = true;
    EACH (const Entry, entry, group) {
        g_autofree char *name = name_of(entry, qualified);
        if (g_hash_table_add(seen, g_strdup(name)) && g_hash_table_size(seen) <= MOST_NAMES)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
        certainty = MAX(certainty, entry->certainty);
        same &= g_str_equal(gist(entry), gist(first));
    }

    guint count = g_hash_table_size(seen);
    if (count < MERGED_GROUP_SIZE) {
        EACH (const Entry, entry, group)
            g_ptr_array_add(merged_timeline->entries,
                            copy_of(entry, name_of(entry, qualified), g_strdup(entry->summary)));
        return;
    }
    char *summary = g_strdup_printf("%s%s%s (%s%s)", first->type == ENTRY_ROLLOUT ? "rolled, " : "",
                                    same ? "" : "the first: ", gist(first), names->str,
                                    count > MOST_NAMES ? ", …" : "");
    Entry *copy = copy_of(first, g_strdup_printf("%u workloads", count), summary);
    g_free((char *)g_steal_pointer(&copy->uid));
    copy->certainty = certainty;
    g_ptr_array_add(merged_timeline->entries, copy);
}

MergedTimeline *merged_timeline_new(const GPtrArray *workloads, const GPtrArray *gaps,
                                    bool qualified)
{
    MergedTimeline *merged_timeline = g_new0(MergedTimeline, 1);
    merged_timeline->entries = g_ptr_array_new_with_free_func(copy_free);
    merged_timeline->rollouts = g_array_new(FALSE, FALSE, sizeof(Time));

    g_autoptr(GPtrArray) entries = gather(merged_timeline, workloads);
    EACH (const Entry, entry, entries)
        if (entry->type == ENTRY_ROLLOUT)
            g_array_append_val(merged_timeline->rollouts, entry->time);
    g_autoptr(GPtrArray) groups = find_groups(entries);
    EACH (const GPtrArray, group, groups)
        add_crowd(merged_timeline, group, qualified);
    EACH (const Entry, gap, gaps)
        g_ptr_array_add(merged_timeline->entries, copy_of(gap, NULL, g_strdup(gap->summary)));
    g_ptr_array_sort(merged_timeline->entries, entry_compare);
    return merged_timeline;
}

void merged_timeline_free(MergedTimeline *merged_timeline)
{
    g_ptr_array_unref(merged_timeline->entries);
    g_array_unref(merged_timeline->rollouts);
    g_free(merged_timeline);
}
