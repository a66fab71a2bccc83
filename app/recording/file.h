/* A recording on disk: its writer's lock, and the -wal and -shm files that SQLite keeps beside it
 * while it is written. `fd` is the recording, and `path` is where it was opened. */
#pragma once

#include "app/recording/format.h"

/* Takes the writer's lock until `fd` is closed. False if another writer has the lock. */
bool recording_lock(int fd);

/* False once the file was deleted, moved or replaced. */
bool recording_is_at(int fd, const char *path);

/* Whether the file is in SQLite's WAL mode, which means that a writer has it open or did not close
 * it. */
bool recording_is_in_wal_mode(int fd);

/* Connects for reading, without creating any side file. Close `db` even if this fails. */
bool recording_connect_reader(int fd, const char *path, sqlite3 **db, GError **error);

/* Removes side files that hold no data and that this user may not write, such as those of another
 * user's SQLite shell. Fails if an unwritable one remains. */
bool recording_clear_side_files(const char *path, GError **error);

/* Moves the committed rows into the main file, and removes the side files if possible. */
void recording_finish(int fd, const char *path, sqlite3 *db);
