#include "app/recording/snapshot_index.h"

#include "util/json_path.h"

typedef struct {
    gint64 object;
    gint64 release_error; /* Or 0. */
} Holding;

/* A row is 0 until there is one. */
struct Ledger {
    gint64 first_state;
    gint64 last_state;
    gint64 list_begin;
    gint64 list_end;
    bool listing;
    GHashTable *holdings;
};

Ledger *ledger_new(void)
{
    Ledger *ledger = g_new0(Ledger, 1);
    ledger->holdings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_hash_table_unref(ledger->holdings);
    g_free(ledger);
}

char *ledger_key(json_object *object)
{
    const char *namespace = lookup_text(object, "metadata.namespace");
    const char *name = lookup_text(object, "metadata.name");
    return g_strconcat(namespace ? namespace : "", "/", name, NULL);
}

static gboolean is_unlisted(G_GNUC_UNUSED gpointer key, gpointer value, gpointer data)
{
    const Holding *holding = value;
    const Ledger *ledger = data;
    return holding->object < ledger->list_begin;
}

static void note_object(Ledger *ledger, const Observation *observation, gint64 row)
{
    g_autofree char *key = ledger_key(observation->object);
    Holding *holding = g_hash_table_lookup(ledger->holdings, key);
    if (observation->type == OBSERVED_DELETION) {
        g_hash_table_remove(ledger->holdings, key);
    } else if (observation->type == OBSERVED_RELEASE_ERROR) {
        if (holding)
            holding->release_error = row;
    } else {
        if (!holding) {
            holding = g_new0(Holding, 1);
            g_hash_table_insert(ledger->holdings, g_steal_pointer(&key), holding);
        }
        holding->object = row;
    }
}

void ledger_note(Ledger *ledger, const Observation *observation, gint64 row)
{
    switch (observation->type) {
    case OBSERVED_STATE:
        *(ledger->first_state ? &ledger->last_state : &ledger->first_state) = row;
        ledger->listing = false;
        break;
    case OBSERVED_LIST_BEGIN:
        ledger->list_begin = row;
        ledger->listing = true;
        break;
    case OBSERVED_LIST_END:
        ledger->list_end = row;
        ledger->listing = false;
        g_hash_table_foreach_remove(ledger->holdings, is_unlisted, ledger);
        break;
    default:
        note_object(ledger, observation, row);
    }
}

guint ledger_size(const Ledger *ledger)
{
    return g_hash_table_size(ledger->holdings);
}

bool ledger_is_listing(const Ledger *ledger)
{
    return ledger->listing;
}

static void add(GArray *rows, gint64 row)
{
    if (row)
        g_array_append_val(rows, row);
}

static int compare_rows(gconstpointer one, gconstpointer other)
{
    gint64 difference = *(const gint64 *)one - *(const gint64 *)other;
    return (difference > 0) - (difference < 0);
}

void ledger_list_rows(const Ledger *ledger, GArray *rows)
{
    g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(gint64));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ledger->holdings);
    for (Holding *holding; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&holding);) {
        add(objects, holding->object);
        add(errors, holding->release_error);
    }
    /* In the file's order they are quicker to read, and their ids compress better. */
    g_array_sort(objects, compare_rows);

    add(rows, ledger->first_state);
    add(rows, ledger->list_begin);
    g_array_append_vals(rows, objects->data, objects->len);
    add(rows, ledger->list_end);
    g_array_append_vals(rows, errors->data, errors->len);
    add(rows, ledger->last_state);
}
