/* Routes about the service itself. */
#include <unistd.h>

#include "base/instant.h"
#include "ml/ml.h"
#include "server/app/metrics.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"

constexpr size_t FILE_PIECE = KIB(512);

/* The server listens only once the database is open, and answers 503 itself while it drains. */
err_code get_health(http_call *call, err_info *err)
{
    buffer_append_string(&call->reply, "{\"status\":\"ok\",\"version\":\"" KINDRED_VERSION "\"}\n");
    return buffer_status(&call->reply, err);
}

err_code get_readiness(http_call *call, err_info *err)
{
    const app *service = call->context;
    if (!service->is_warm)
        return err_set(err, ERR_UNAVAILABLE, "The server is still opening its models. Try again shortly.");
    TRY(keyring_check_fresh(&service->keys, monotonic_seconds(), err));
    return get_health(call, err);
}

/* An overloaded server is the one to watch, so it answers at once with what it knows without the database. */
err_code get_metrics(http_call *call, err_info *err)
{
    app *service = call->context;
    if (call->is_inline && http_defer_if_idle(call))
        return ERR_OK;
    if (!call->is_inline)
        metrics_write_backlogs(service->store, &call->reply);
    http_write_metrics(call, &call->reply);
    metrics_write(service, &call->reply);
    call->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return buffer_status(&call->reply, err);
}

static void close_file(void *file)
{
    close(*(int *)file);
}

static err_code produce_file(void *file, buffer *out, err_info *err)
{
    char *room = buffer_reserve(out, FILE_PIECE);
    if (!room)
        return err_nomem(err);
    ssize_t size = read(*(int *)file, room, FILE_PIECE);
    out->size += size > 0 ? (size_t)size : 0;
    return size >= 0 ? ERR_OK : err_system(err, "read the backup");
}

err_code get_backup(http_call *call, err_info *err)
{
    const app *service = call->context;
    int *file = arena_array(call->arena, 1, sizeof *file);
    if (!file)
        return err_nomem(err);
    TRY(store_backup(service->store, file, err));
    if (!arena_adopt(call->arena, file, close_file))
        return err_nomem(err);
    call->content_type = "application/vnd.sqlite3";
    http_add_header(call, "Content-Disposition", "attachment; filename=\"kindred.db\"");
    http_stream(call, produce_file, file);
    return ERR_OK;
}

err_code list_algorithms(http_call *call, err_info *err)
{
    const table *algorithms = ml_algorithms(call->arena);
    return algorithms ? reply_table(call, table_source_of(algorithms), err) : err_nomem(err);
}
