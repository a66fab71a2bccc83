#include "tui/story.h"

#include <string.h>

enum { MOST_NAMES = 60 };

static void copy_free(gpointer data)
{
    Entry *entry = data;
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
                    .workload = workload,
                    .summary = summary};
    return copy;
}

static void keep_newest(Story *story, GPtrArray *entries)
{
    g_ptr_array_sort(entries, entry_compare);
    if (entries->len <= STORY_MAX_ENTRIES)
        return;
    g_ptr_array_remove_range(entries, 0, entries->len - STORY_MAX_ENTRIES);
    story->cut = true;
}

/* Once there are enough, a workload with nothing newer costs one comparison. */
static GPtrArray *gather(Story *story, const GPtrArray *workloads)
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
        if (entries->len > 2 * STORY_MAX_ENTRIES) {
            keep_newest(story, entries);
            oldest = entries->pdata[0];
        }
    }
    keep_newest(story, entries);
    return entries;
}

/* Each workload words its own rollout or finding, but a Secret's change reads the same on all. */
static char *likeness(const Entry *entry)
{
    const char *what = entry->code                   ? entry->code
                       : entry->type == ENTRY_SECRET ? entry->summary
                                                     : "";
    return g_strdup_printf("%d %s %s", entry->type, entry->actor ? entry->actor : "", what);
}

/* Arrays of entries that are alike and close in time. */
static GPtrArray *find_crowds(const GPtrArray *entries)
{
    GPtrArray *crowds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Entry, entry, entries) {
        char *key = likeness(entry);
        GPtrArray *crowd = g_hash_table_lookup(latest, key);
        const Entry *last = each_last(crowd);
        if (!last || entry->time - last->time > STORY_SPELL) {
            crowd = g_ptr_array_new();
            g_ptr_array_add(crowds, crowd);
        }
        g_ptr_array_add(crowd, entry);
        g_hash_table_replace(latest, key, crowd);
    }
    return crowds;
}

static char *name_of(const Entry *entry, bool qualified)
{
    return qualified ? g_strconcat(entry->namespace, "/", entry->workload, NULL)
                     : g_strdup(entry->workload);
}

/* What the summary says after "revision 14: ", whose number is each workload's own. */
static const char *gist(const Entry *entry)
{
    const char *colon = entry->type == ENTRY_ROLLOUT ? strstr(entry->summary, ": ") : NULL;
    return colon ? colon + 2 : entry->summary;
}

static void tell_crowd(Story *story, const GPtrArray *crowd, bool qualified)
{
    const Entry *first = crowd->pdata[0];
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    Certainty certainty = CERTAINTY_SEEN;
    bool same = true;
    EACH (const Entry, entry, crowd) {
        g_autofree char *name = name_of(entry, qualified);
        if (g_hash_table_add(seen, g_strdup(name)) && g_hash_table_size(seen) <= MOST_NAMES)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
        certainty = MAX(certainty, entry->certainty);
        same &= g_str_equal(gist(entry), gist(first));
    }

    guint count = g_hash_table_size(seen);
    if (count < STORY_CROWD) {
        EACH (const Entry, entry, crowd)
            g_ptr_array_add(story->entries,
                            copy_of(entry, name_of(entry, qualified), g_strdup(entry->summary)));
        return;
    }
    char *summary = g_strdup_printf("%s%s%s (%s%s)", first->type == ENTRY_ROLLOUT ? "rolled, " : "",
                                    same ? "" : "the first: ", gist(first), names->str,
                                    count > MOST_NAMES ? ", …" : "");
    Entry *copy = copy_of(first, g_strdup_printf("%u workloads", count), summary);
    copy->certainty = certainty;
    g_ptr_array_add(story->entries, copy);
}

Story *story_new(const GPtrArray *workloads, const GPtrArray *gaps, bool qualified)
{
    Story *story = g_new0(Story, 1);
    story->entries = g_ptr_array_new_with_free_func(copy_free);
    story->rollouts = g_array_new(FALSE, FALSE, sizeof(Time));

    g_autoptr(GPtrArray) entries = gather(story, workloads);
    EACH (const Entry, entry, entries)
        if (entry->type == ENTRY_ROLLOUT)
            g_array_append_val(story->rollouts, entry->time);
    g_autoptr(GPtrArray) crowds = find_crowds(entries);
    EACH (const GPtrArray, crowd, crowds)
        tell_crowd(story, crowd, qualified);
    EACH (const Entry, gap, gaps)
        g_ptr_array_add(story->entries, copy_of(gap, NULL, g_strdup(gap->summary)));
    g_ptr_array_sort(story->entries, entry_compare);
    return story;
}

void story_free(Story *story)
{
    g_ptr_array_unref(story->entries);
    g_array_unref(story->rollouts);
    g_free(story);
}
