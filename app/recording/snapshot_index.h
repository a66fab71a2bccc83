/* Which rows of a recording make up one source's present state. A snapshot is no more than their
 * ids, so it costs a few bytes for each object. */
#pragma once

#include "model/types/observation.h"

typedef struct SnapshotIndex SnapshotIndex;

SnapshotIndex *snapshot_index_new(void);
void snapshot_index_free(SnapshotIndex *snapshots);

void snapshot_index_note(SnapshotIndex *snapshots, const Observation *observation, gint64 row);

guint snapshot_index_size(const SnapshotIndex *snapshots);
/* While a list is under way, it is not known which objects are gone. */
bool snapshot_index_is_listing(const SnapshotIndex *snapshots);

/* Appends the ids, as gint64, in an order in which they can be played as a first list. */
void snapshot_index_list_rows(const SnapshotIndex *snapshots, GArray *rows);

/* What tells an object from the others of its resource, and a release's error from others. */
char *snapshot_index_key(struct json_object *object);
