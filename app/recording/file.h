/* A recording on disk: its writer's lock, and the -wal and -shm files that SQLite keeps beside it
 * while it is written. `fd` is the recording, and `path` is where it was opened. */
#pragma once

#include "app/recording/format.h"

/* False if another writer has the lock. It lasts until `fd` is closed. */
bool recording_lock(int fd);

/* False once the file was deleted, moved or replaced. */
bool recording_is_at(int fd, const char *path);

/* Whether it is in SQLite's WAL mode: it is being written, or its writer did not close it. */
bool recording_is_in_wal_mode(int fd);

/* Connects without making a file, or needing to. Close `db` even if this fails. */
bool recording_connect_reader(int fd, const char *path, sqlite3 **db, GError **error);

/* Removes side files that hold no data and that this user may not write, such as those of another
 * user's SQLite shell. Fails if one remains in the way. */
bool recording_clear_side_files(const char *path, GError **error);

/* Moves all that was committed into the file itself, and removes the side files if it can. */
void recording_finish(int fd, const char *path, sqlite3 *db);
