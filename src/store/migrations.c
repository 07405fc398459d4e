/* Brings a database up to date. The nth file in migrations/ makes version n. */
#include <inttypes.h>

#include "base/embedded.h"
#include "store/internal.h"

static bool is_migration(const embedded_file *file)
{
    static const char folder[] = "migrations/";
    return strncmp(file->path, folder, strlen(folder)) == 0;
}

err_code migrations_apply(transaction *tx, err_info *err)
{
    int64_t found, known = 0;
    TRY(db_schema_version(tx, &found, err));
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (!is_migration(file))
            continue;
        known++;
        if (known > found)
            TRY(db_migrate(tx, file->content.data, known, err));
    }
    if (found > known)
        return err_set(err, ERR_CONFLICT,
                       "The database comes from a newer release of Kindred: its schema is version %" PRId64
                       ", and this release knows up to %" PRId64 ". Upgrade Kindred.",
                       found, known);
    return ERR_OK;
}
