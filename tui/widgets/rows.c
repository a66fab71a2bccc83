#include "tui/widgets/rows.h"

#include "tui/term/text_width.h"

#include "model/views/change_list.h"
#include <string.h>

typedef struct {
    char *uid;
    char *namespace;
    char *name;
    char *words; /* The text that the filter searches. */
    guint64 version;
    guint pass;
    gint64 keys[COLUMN_COUNT];
    int widths[COLUMN_COUNT];
    Time changed;
    bool selected;
    bool troubled;
    bool matches;
    GSequenceIter *iter; /* NULL while the row is hidden. */
} Row;

struct Rows {
    RowSelector selects;
    void *data;
    Arrangement arrangement;
    char **filter;
    GHashTable *by_uid;
    GSequence *shown;
    guint pass;
    int total;
    int widths[COLUMN_COUNT];
};

static void row_free(gpointer data)
{
    Row *row = data;
    if (row->iter)
        g_sequence_remove(row->iter);
    g_free(row->uid);
    g_free(row->namespace);
    g_free(row->name);
    g_free(row->words);
    g_free(row);
}

static int row_compare(gconstpointer first, gconstpointer second, gpointer data)
{
    const Arrangement *arrangement = data;
    const Row *one = arrangement->reversed ? second : first;
    const Row *other = arrangement->reversed ? first : second;
    Column sort = arrangement->sort;
    if (one->keys[sort] != other->keys[sort])
        return one->keys[sort] < other->keys[sort] ? -1 : 1;
    int order = sort == COLUMN_NAME ? strcmp(one->name, other->name) : 0;
    if (!order)
        order = strcmp(one->namespace, other->namespace);
    if (!order)
        order = strcmp(one->name, other->name);
    return order ? order : strcmp(one->uid, other->uid);
}

static bool matches(char **filter, const char *words)
{
    for (; filter && *filter; filter++) {
        bool negated = **filter == '!';
        const char *word = *filter + negated;
        if (*word && (strcasestr(words, word) != NULL) == negated)
            return false;
    }
    return true;
}

/* Copies a workload into its row. Counts and times are negated, so that the largest and newest
 * sort first. */
static void row_read(Row *row, const Workload *workload)
{
    const Counts *counts = &workload->serving->counts;
    const Finding *worst = workload_worst(workload);
    row->keys[COLUMN_STATE] = workload->state;
    row->keys[COLUMN_READY] = -counts->ready;
    row->keys[COLUMN_AVAILABLE] = -counts->available;
    row->keys[COLUMN_NEW] = -cell_newest_counts(workload)->updated_ready;
    row->keys[COLUMN_WANTED] = -counts->desired;
    row->keys[COLUMN_REVISION] = -workload->revision;
    row->keys[COLUMN_CHANGE] = workload->last_change ? -workload->last_change->time : 0;
    row->keys[COLUMN_FINDING] = workload_rank(workload);
    row->version = workload->version;
    row->changed = view_last_changed(workload);
    row->troubled =
        workload->state < STATE_ROLLING || (worst && worst->severity >= SEVERITY_WARNING);

    char *cells[COLUMN_COUNT];
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        cells[column] = cell_text(workload, column);
        row->widths[column] = text_width(cells[column]);
    }
    g_autofree char *more = cell_search_words(workload);
    g_free(row->words);
    row->words = g_strconcat(workload->namespace, "/", workload->name, " ", cells[COLUMN_NAME], " ",
                             workload->edited->kind->name, " ", cells[COLUMN_STATE], " ",
                             cells[COLUMN_FINDING], " ",
                             worst ? finding_type(worst->code)->code : "", " ", more, NULL);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        g_free(cells[column]);
}

static Row *row_for(Rows *rows, const Workload *workload)
{
    Row *row = g_hash_table_lookup(rows->by_uid, workload->uid);
    if (row && row->version == workload->version)
        return row;
    if (!row) {
        row = g_new0(Row, 1);
        row->uid = g_strdup(workload->uid);
        row->namespace = g_strdup(workload->namespace);
        row->name = g_strdup(workload->name);
        g_hash_table_insert(rows->by_uid, row->uid, row);
    }
    gint64 key = row->keys[rows->arrangement.sort];
    row_read(row, workload);
    row->selected = rows->selects(workload, rows->data);
    row->matches = matches(rows->filter, row->words);
    if (row->iter && key != row->keys[rows->arrangement.sort])
        g_sequence_sort_changed(row->iter, row_compare, &rows->arrangement);
    return row;
}

static void show_or_hide_row(Rows *rows, Row *row, Time now)
{
    const Arrangement *arrangement = &rows->arrangement;
    bool shows = row->selected && row->matches && (row->troubled || !arrangement->only_trouble) &&
                 (!arrangement->since || row->changed >= now - arrangement->since);
    if (shows && !row->iter)
        row->iter = g_sequence_insert_sorted(rows->shown, row, row_compare, &rows->arrangement);
    else if (!shows)
        g_clear_pointer(&row->iter, g_sequence_remove);

    rows->total += row->selected;
    for (Column column = 0; shows && column < COLUMN_COUNT; column++)
        rows->widths[column] = MAX(rows->widths[column], row->widths[column]);
}

static gboolean is_gone(G_GNUC_UNUSED gpointer uid, gpointer row, gpointer rows)
{
    return ((Row *)row)->pass != ((Rows *)rows)->pass;
}

void rows_update(Rows *rows, const GPtrArray *workloads, Time now)
{
    rows->pass++;
    rows->total = 0;
    memset(rows->widths, 0, sizeof rows->widths);
    EACH (const Workload, workload, workloads) {
        Row *row = row_for(rows, workload);
        row->pass = rows->pass;
        show_or_hide_row(rows, row, now);
    }
    if (g_hash_table_size(rows->by_uid) > workloads->len)
        g_hash_table_foreach_remove(rows->by_uid, is_gone, rows);
}

bool arrangement_hides(const Arrangement *arrangement)
{
    return arrangement->filter || arrangement->only_trouble || arrangement->since;
}

static void match_again(G_GNUC_UNUSED gpointer uid, gpointer value, gpointer rows)
{
    Row *row = value;
    row->matches = matches(((Rows *)rows)->filter, row->words);
}

void rows_arrange(Rows *rows, const Arrangement *arrangement)
{
    bool resorted = arrangement->sort != rows->arrangement.sort ||
                    arrangement->reversed != rows->arrangement.reversed;
    rows->arrangement = *arrangement;
    rows->arrangement.filter = NULL;
    g_strfreev(rows->filter);
    rows->filter = arrangement->filter ? g_strsplit(arrangement->filter, " ", -1) : NULL;
    g_hash_table_foreach(rows->by_uid, match_again, rows);
    if (resorted)
        g_sequence_sort(rows->shown, row_compare, &rows->arrangement);
}

Rows *rows_new(RowSelector selects, void *data)
{
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){selects, data, {.sort = COLUMN_FINDING}};
    rows->by_uid = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, row_free);
    rows->shown = g_sequence_new(NULL);
    return rows;
}

void rows_free(Rows *rows)
{
    g_hash_table_unref(rows->by_uid);
    g_sequence_free(rows->shown);
    g_strfreev(rows->filter);
    g_free(rows);
}

int rows_count(const Rows *rows)
{
    return g_sequence_get_length(rows->shown);
}

int rows_total(const Rows *rows)
{
    return rows->total;
}

const char *rows_at(const Rows *rows, int position)
{
    if (position < 0 || position >= rows_count(rows))
        return NULL;
    return ((Row *)g_sequence_get(g_sequence_get_iter_at_pos(rows->shown, position)))->uid;
}

int rows_position(const Rows *rows, const char *uid)
{
    const Row *row = uid ? g_hash_table_lookup(rows->by_uid, uid) : NULL;
    return row && row->iter ? g_sequence_iter_get_position(row->iter) : -1;
}

int rows_width(const Rows *rows, Column column)
{
    return rows->widths[column];
}
