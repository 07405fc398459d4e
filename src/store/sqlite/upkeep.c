/* Keeps the log and the file from growing.
 * A commit is durable once it is in the log. Copying the log into the file (a checkpoint) holds up every
 * writer, so it waits for a quiet moment, unless the log has reached its limit. */
#include <fcntl.h>

#include "base/disk.h"
#include "base/instant.h"
#include "store/sqlite/driver.h"

constexpr double QUIET_SECONDS = 1.0;
constexpr size_t LOG_LIMIT = MIB(128);
constexpr size_t LOG_GRACE = MIB(16); /* Past the limit, for commits that a user is waiting on. */
constexpr size_t LOG_WORTH_TIDYING = MIB(4);
constexpr size_t LOG_SET_ASIDE = MIB(16);

/* Or a quarter of the file, if that is more: new chunks will reuse it. */
constexpr size_t FREE_SPACE_KEPT = MIB(16);

static int note_commit(void *context, [[maybe_unused]] sqlite3 *handle, [[maybe_unused]] const char *name,
                       int log_pages)
{
    db *d = context;
    d->log_size = (size_t)log_pages * d->page_size;
    if (d->log_size < d->log_tried)
        d->log_tried = 0;
    return SQLITE_OK;
}

/* Other programs do not respect the disk's reserve. With room of its own, the log can still take the deletes
 * that free the disk. Where the room cannot be had, only that is lost. */
static void set_room_aside(const db *d)
{
    fallocate(d->log_file, FALLOC_FL_KEEP_SIZE, 0, LOG_SET_ASIDE);
}

err_code sqlite_log_watch(db *d, err_info *err)
{
    int64_t page_size;
    TRY(db_number(&d->writer, "SELECT page_size FROM pragma_page_size, pragma_page_count", nullptr,
                  &page_size, err));
    d->page_size = (size_t)page_size;
    sqlite3_wal_hook(d->writer.handle, note_commit, d);

    /* SQLite holds no locks on the log, so a second descriptor does no harm. */
    const char *path = sqlite3_filename_wal(sqlite3_db_filename(d->writer.handle, "main"));
    d->log_file = open(path, O_WRONLY | O_CLOEXEC);
    if (d->log_file < 0)
        return err_system(err, "open the database's log");
    set_room_aside(d);
    return ERR_OK;
}

void sqlite_log_write_back(const db *d)
{
    sync_file_range(d->log_file, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* A failure, such as another program's long read, is not tried again until the log has grown further. */
static int checkpoint(db *d, int mode)
{
    int result = sqlite3_wal_checkpoint_v2(d->writer.handle, "main", mode, nullptr, nullptr);
    if (result == SQLITE_OK)
        d->log_size = 0;
    d->log_tried = d->log_size;
    if (mode == SQLITE_CHECKPOINT_TRUNCATE)
        set_room_aside(d);
    return result;
}

err_code sqlite_check_room(transaction *tx, size_t bytes, err_info *err)
{
    return disk_check_room(tx->owner->log_file, bytes, err);
}

static bool is_short_of_room(db *d)
{
    err_info unused;
    return sqlite_check_room(&d->writer, LOG_LIMIT, &unused) != ERR_OK;
}

/* The log keeps its length here, since writing over it is faster than growing it again. On a disk that is
 * nearly full it stays short, since the file needs as much room again to take it in.
 * If the checkpoint fails the write may still succeed, and it might be the delete that frees the disk. */
void sqlite_log_bound(db *d, db_access access)
{
    size_t limit = access == DB_WRITE ? LOG_LIMIT + LOG_GRACE : LOG_LIMIT;
    size_t growth = d->log_size - d->log_tried;
    if (growth >= limit || (growth >= LOG_WORTH_TIDYING && is_short_of_room(d)))
        checkpoint(d, SQLITE_CHECKPOINT_RESTART);
}

void sqlite_shrink_soon(db *d)
{
    pthread_mutex_lock(&d->write_lock);
    d->shrinking = true;
    pthread_mutex_unlock(&d->write_lock);
}

static err_code has_space_to_give(db *d, bool *out, err_info *err)
{
    int64_t pages, free_pages;
    TRY(db_number(&d->writer, "PRAGMA page_count", nullptr, &pages, err));
    TRY(db_number(&d->writer, "PRAGMA freelist_count", nullptr, &free_pages, err));
    size_t kept = size_max(FREE_SPACE_KEPT / d->page_size, (size_t)pages / 4);
    *out = free_pages > 0 && (d->shrinking || (size_t)free_pages > kept || is_short_of_room(d));
    return ERR_OK;
}

static err_code tidy(db *d, bool *more, err_info *err)
{
    bool was_shrinking = d->shrinking;
    TRY(has_space_to_give(d, &d->shrinking, err));
    *more = d->shrinking;
    if (d->shrinking) {
        sqlite_log_bound(d, DB_WRITE_UNSYNCED);
        return sqlite_script(&d->writer, "PRAGMA incremental_vacuum(128)", err);
    }
    /* The file itself gets shorter only at a checkpoint. */
    if (was_shrinking || d->log_size - d->log_tried >= LOG_WORTH_TIDYING)
        return sqlite_check(d->writer.handle, checkpoint(d, SQLITE_CHECKPOINT_TRUNCATE), err);
    return ERR_OK;
}

err_code sqlite_tidy(db *d, bool *more, err_info *err)
{
    *more = false;
    if (pthread_mutex_trylock(&d->write_lock) != 0)
        return ERR_OK;
    bool quiet = monotonic_seconds() - d->last_write >= QUIET_SECONDS || is_short_of_room(d);
    err_code code = quiet ? tidy(d, more, err) : ERR_OK;
    pthread_mutex_unlock(&d->write_lock);
    return code;
}
