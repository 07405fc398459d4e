#include "server/problem.h"

typedef struct {
    unsigned status;
    const char *title;
} problem_kind;

static problem_kind kind_of(err_code code)
{
    switch (code) {
    case ERR_MALFORMED:
        return (problem_kind){400, "Bad Request"};
    case ERR_UNAUTHORIZED:
        return (problem_kind){401, "Unauthorized"};
    case ERR_FORBIDDEN:
        return (problem_kind){403, "Forbidden"};
    case ERR_NOT_FOUND:
        return (problem_kind){404, "Not Found"};
    case ERR_METHOD:
        return (problem_kind){405, "Method Not Allowed"};
    case ERR_CONFLICT:
    case ERR_CANCELED:
        return (problem_kind){409, "Conflict"};
    case ERR_TOO_LARGE:
        return (problem_kind){413, "Content Too Large"};
    case ERR_UNSUPPORTED:
        return (problem_kind){415, "Unsupported Media Type"};
    case ERR_INVALID:
        return (problem_kind){422, "Unprocessable Content"};
    case ERR_NOMEM:
    case ERR_UNAVAILABLE:
        return (problem_kind){503, "Service Unavailable"};
    case ERR_DISK_FULL:
        return (problem_kind){507, "Insufficient Storage"};
    case ERR_OK:
    case ERR_CORRUPT:
    case ERR_INTERNAL:
        break;
    }
    return (problem_kind){500, "Internal Server Error"};
}

unsigned problem_status(err_code code)
{
    return kind_of(code).status;
}

static bool add_name(json_t *problem, const char *key, const char *name)
{
    return !*name || json_object_set_new(problem, key, json_string(name)) == 0;
}

static bool add_position(json_t *problem, const char *key, size_t position)
{
    return position == 0 || json_object_set_new(problem, key, json_integer((json_int_t)position)) == 0;
}

json_t *problem_new(const err_info *err)
{
    problem_kind kind = kind_of(err->code);
    json_t *problem = json_pack("{s:i, s:s, s:s, s:s}", "status", (int)kind.status, "title", kind.title,
                                "code", err_name(err->code), "detail", err->detail);
    if (problem && add_name(problem, "field", err->field) && add_name(problem, "column", err->column) &&
        add_position(problem, "line", err->line) && add_position(problem, "row", err->row))
        return problem;
    json_decref(problem);
    return nullptr;
}
