/* Routes about the service itself. */
#include "base/embedded.h"
#include "ml/ml.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"

/* The server listens only once the database is open, and answers 503 itself while it drains. */
err_code get_health(http_call *call, err_info *err)
{
    buffer_append_string(&call->reply, "{\"status\":\"ok\",\"version\":\"" KINDRED_VERSION "\"}\n");
    return buffer_status(&call->reply, err);
}

err_code get_openapi(http_call *call, err_info *err)
{
    for (const embedded_file *file = embedded_files; file->path; file++)
        if (strcmp(file->path, "api/openapi.yaml") == 0)
            buffer_append(&call->reply, file->content.data, file->content.size);
    call->content_type = "application/yaml";
    return buffer_status(&call->reply, err);
}

err_code list_algorithms(http_call *call, err_info *err)
{
    const table *algorithms = ml_algorithms(call->arena);
    return algorithms ? reply_table(call, table_source_of(algorithms), err) : err_nomem(err);
}
