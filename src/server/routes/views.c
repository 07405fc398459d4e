/* Routes to the tables that a model works out on request. */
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

static err_code run_view(http_call *call, ml_view_request request, const served_model **served, table **out,
                         err_info *err)
{
    model_ref ref;
    TRY(request_model_options(call, &request.options, &request.option_count, err));
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    TRY(models_open(call->context, ref, call->arena, served, err));
    request.arguments = call->captures + 1;
    request.stamp = (*served)->bundle;
    return ml_model_view((*served)->model, &request, call->arena, out, err);
}

/* Only the best rows are made. */
static err_code reply_view(http_call *call, ml_view_request request, err_info *err)
{
    size_t reach = count_option(call, "offset", 0) + count_option(call, "limit", RANKING_LIMIT);
    request.depth = size_min(size_max(reach, LEAST_DEPTH), GREATEST_DEPTH);
    const served_model *served;
    table *ranked;
    TRY(run_view(call, request, &served, &ranked, err));
    return reply_ranking(call, ranked, err);
}

err_code get_row_view(http_call *call, err_info *err)
{
    ml_view_request request = {
        .table = call->captures[1], .id = call->captures[2], .name = call->captures[3]};
    return reply_view(call, request, err);
}

/* The next two answer with the view that the path ends in. */
static const char *last_part(const http_call *call)
{
    return strrchr(call->path, '/') + 1;
}

err_code post_view(http_call *call, err_info *err)
{
    json_t *body;
    TRY(request_object(call, &body, err));
    return reply_view(call, (ml_view_request){.name = last_part(call), .body = body}, err);
}

err_code get_table_view(http_call *call, err_info *err)
{
    const served_model *served;
    table *rows;
    TRY(run_view(call, (ml_view_request){.name = last_part(call)}, &served, &rows, err));
    return reply_table(call, table_source_of(rows), err);
}

static err_code reply_places(http_call *call, const char *view, err_info *err)
{
    const served_model *served;
    table *places;
    TRY(run_view(call, (ml_view_request){.name = view}, &served, &places, err));
    call->content_type = "application/geo+json";
    reply_open_from_model(served, &call->reply);
    buffer_append_string(&call->reply, "\"type\":\"FeatureCollection\",\"features\":[");
    table_write_features(places, &call->reply);
    buffer_append_string(&call->reply, "]}\n");
    return buffer_status(&call->reply, err);
}

err_code get_markers(http_call *call, err_info *err)
{
    return reply_places(call, "markers", err);
}

err_code get_tile(http_call *call, err_info *err)
{
    return reply_places(call, "tiles", err);
}
