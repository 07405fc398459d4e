/* Copies the database while it is in use. VACUUM INTO reads one snapshot, and leaves out the free pages. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/disk.h"
#include "store/sqlite/driver.h"

/* The one name, so that a copy which a crash left behind is found again. A file of that name is removed,
 * so it is none that an operator would give a backup. */
static void name_copy(const db *d, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s-unfinished-copy", d->path);
}

void sqlite_remove_copy(const db *d)
{
    char path[PATH_MAX];
    name_copy(d, path);
    unlink(path);
}

static err_code write_copy(transaction *reader, const char *path, int file, err_info *err)
{
    int64_t size;
    TRY(sqlite_connect_reader(reader, err));
    TRY(db_number(reader,
                  "SELECT (page_count - freelist_count) * page_size "
                  "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                  nullptr, &size, err));
    TRY(disk_check_room(file, (size_t)size, err));
    return db_run(reader, "VACUUM INTO $1", ARGS(db_text(path)), err);
}

static err_code clean_copy(transaction *copy, const char *path, const char *script, err_info *err)
{
    int opened = sqlite3_open_v2(path, &copy->handle, SQLITE_OPEN_READWRITE, nullptr);
    TRY(sqlite_check(copy->handle, opened, err));
    TRY(sqlite_script(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON",
                      err));
    TRY(sqlite_script(copy, script, err));
    return sqlite_script(copy, "PRAGMA incremental_vacuum", err);
}

err_code sqlite_copy(db *d, const char *script, int *file, err_info *err)
{
    if (pthread_mutex_trylock(&d->copy_lock) != 0)
        return err_set(err, ERR_UNAVAILABLE, "Another backup is being made. Try again shortly.");
    char path[PATH_MAX];
    name_copy(d, path);
    transaction reader = {&sqlite_driver, .owner = d}, copy = {&sqlite_driver, .owner = d};
    *file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    err_code code =
        *file >= 0 ? write_copy(&reader, path, *file, err) : err_system(err, "make the backup's file");
    sqlite_disconnect(&reader);
    if (code == ERR_OK)
        code = clean_copy(&copy, path, script, err);
    sqlite_disconnect(&copy);
    unlink(path);
    pthread_mutex_unlock(&d->copy_lock);
    if (code != ERR_OK && *file >= 0)
        close(*file);
    return code;
}
