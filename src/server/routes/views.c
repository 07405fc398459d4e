/* Routes to the tables that a model works out on request. They rank rows, and only the best are made. */
#include "server/app/models.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "server/routes/request.h"

/* Filters and sorting see at least this many rows, and paging can reach that many. */
enum { LEAST_DEPTH = 100, GREATEST_DEPTH = 10000 };

/* A value that is no count is left for the query to refuse. */
static size_t count_option(const http_call *call, const char *name, size_t fallback)
{
    const char *text = http_option(call, name);
    int64_t value;
    bool is_count = text && number_parse_integer(span_of(text), &value) && value >= 0;
    return is_count ? size_min((size_t)value, GREATEST_DEPTH) : fallback;
}

static err_code reply_view(http_call *call, ml_view_request request, err_info *err)
{
    TRY(request_model_options(call, &request.options, &request.option_count, err));
    size_t reach = count_option(call, "offset", 0) + count_option(call, "limit", RANKING_LIMIT);
    request.depth = size_min(size_max(reach, LEAST_DEPTH), GREATEST_DEPTH);

    model_ref ref;
    const served_model *served;
    table *ranked;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    TRY(models_open(call->context, ref, call->arena, &served, err));
    TRY(ml_model_view(served->model, &request, call->arena, &ranked, err));
    return reply_ranking(call, ranked, err);
}

err_code get_row_view(http_call *call, err_info *err)
{
    ml_view_request request = {
        .table = call->captures[1], .id = call->captures[2], .name = call->captures[3]};
    return reply_view(call, request, err);
}

/* The view is the one that the path ends in. */
err_code post_view(http_call *call, err_info *err)
{
    json_t *body;
    TRY(request_object(call, &body, err));
    return reply_view(call, (ml_view_request){.name = strrchr(call->path, '/') + 1, .body = body}, err);
}
