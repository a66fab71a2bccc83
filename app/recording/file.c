#include "app/recording/file.h"

#include "app/common/error.h"
#include "util/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* The first byte after those that SQLite locks, in a page that it never reads or writes. */
    LOCKED_BYTE = 0x40000000 + 512,
    WRITE_VERSION_OFFSET = 18, /* In SQLite's header. */
    WAL_VERSION = 2,
    FINISH_MILLIS = 2000,
    RETRY_MILLIS = 2,
};

/* Locks one byte, because on NFS flock() would lock the whole file and block SQLite. */
bool recording_lock(int fd)
{
    return os_lock_byte(fd, LOCKED_BYTE);
}

bool recording_is_at(int fd, const char *path)
{
    struct stat opened, named;
    if (fstat(fd, &opened) || stat(path, &named))
        return errno != ENOENT && errno != ENOTDIR && errno != ESTALE;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool recording_is_in_wal_mode(int fd)
{
    guint8 version;
    return pread(fd, &version, 1, WRITE_VERSION_OFFSET) == 1 && version == WAL_VERSION;
}

/* SQLite keeps side files beside a symbolic link's target. */
static char *side_file(const char *path, const char *suffix)
{
    g_autofree char *target = realpath(path, NULL);
    return g_strconcat(target ? target : path, suffix, NULL);
}

static bool has_content(const char *path)
{
    struct stat file;
    return !stat(path, &file) && file.st_size > 0;
}

bool recording_connect_reader(int fd, const char *path, sqlite3 **db, GError **error)
{
    g_autofree char *wal = side_file(path, "-wal");
    g_autofree char *shm = side_file(path, "-shm");
    if (!recording_is_in_wal_mode(fd) || (has_content(wal) && has_content(shm)))
        return recording_connect(path, "mode=ro", db, error);
    /* No writer has the file open. `immutable` keeps SQLite from creating the missing side
     * files. */
    if (!has_content(wal))
        return recording_connect(path, "mode=ro&immutable=1", db, error);
    if (!recording_connect(path, "mode=ro&vfs=unix-none", db, error))
        return false;
    /* In this locking mode the index of the -wal file is kept in memory. */
    sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sqlite3_exec(*db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL) == SQLITE_OK ||
           recording_fail(*db, path, error);
}

static bool is_in_the_way(const char *path)
{
    return access(path, R_OK | W_OK) && errno == EACCES;
}

bool recording_clear_side_files(const char *path, GError **error)
{
    g_autofree char *wal = side_file(path, "-wal");
    g_autofree char *shm = side_file(path, "-shm");
    const char *stuck = NULL;
    if (is_in_the_way(wal) && (has_content(wal) || unlink(wal)))
        stuck = wal;
    else if (is_in_the_way(shm) && unlink(shm))
        stuck = shm;
    return !stuck || error_set(error, APP_ERROR_CONFIG,
                               "%s is part of the recording, and may not be written; have its "
                               "owner changed to you, or name another file",
                               stuck);
}

/* Retries until `deadline`, because SQLite does not wait for readers here. rollscope's readers
 * disconnect after each read. */
static void leave_wal_mode(sqlite3 *db, gint64 deadline)
{
    while (sqlite3_exec(db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL) == SQLITE_BUSY &&
           g_get_monotonic_time() < deadline)
        sqlite3_sleep(RETRY_MILLIS);
}

static void remove_side_file(const char *path, const char *suffix)
{
    g_autofree char *name = side_file(path, suffix);
    unlink(name);
}

void recording_finish(int fd, const char *path, sqlite3 *db)
{
    gint64 deadline = g_get_monotonic_time() + FINISH_MILLIS * G_TIME_SPAN_MILLISECOND;
    sqlite3_busy_timeout(db, FINISH_MILLIS);
    sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    /* If another file now has this name, the side files may belong to that file, and must be left
     * alone. */
    if (recording_is_at(fd, path)) {
        leave_wal_mode(db, deadline);
    } else if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        remove_side_file(path, "-wal");
        remove_side_file(path, "-shm");
    }
}
