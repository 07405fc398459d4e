#include "server/routes/reply.h"

#include <ctype.h>

#include "server/app/app.h"
#include "server/routes/request.h"

enum { DEFAULT_LIMIT = 100 };
constexpr size_t STREAM_PIECE = KIB(512);

static const char *const format_names[] = {
    [FORMAT_JSON] = "json", [FORMAT_NDJSON] = "ndjson", [FORMAT_CSV] = "csv"};
static const struct {
    const char *accepted, *sent;
} media_types[] = {
    [FORMAT_JSON] = {"application/json", "application/json"},
    [FORMAT_NDJSON] = {"ndjson", "application/x-ndjson"},
    [FORMAT_CSV] = {"text/csv", "text/csv; charset=utf-8"},
};

/* The format that Accept lists first. */
static table_format accepted_format(const char *accept)
{
    table_format chosen = FORMAT_JSON;
    const char *earliest = nullptr;
    for (size_t i = 0; accept && i < COUNT_OF(media_types); i++) {
        const char *found = strcasestr(accept, media_types[i].accepted);
        if (found && (!earliest || found < earliest)) {
            earliest = found;
            chosen = (table_format)i;
        }
    }
    return chosen;
}

static err_code named_format(const char *name, table_format *out, err_info *err)
{
    for (size_t i = 0; i < COUNT_OF(format_names); i++) {
        if (strcmp(name, format_names[i]) == 0) {
            *out = (table_format)i;
            return ERR_OK;
        }
    }
    return err_unknown(err, "format", "format", name, format_names, COUNT_OF(format_names));
}

err_code reply_choose_format(http_call *call, write_options *out, err_info *err)
{
    *out = (write_options){.format = accepted_format(http_header(call, "Accept"))};
    const char *name = http_option(call, "format");
    if (name)
        TRY(named_format(name, &out->format, err));
    call->content_type = media_types[out->format].sent;
    return request_flag(call, "raw", &out->raw, err);
}

static void append_percent_encoded(const char *text, const char *kept, buffer *out)
{
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || strchr(kept, *text))
            buffer_append_char(out, *text);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*text);
    }
}

/* The same request at another offset. Nothing in it needs escaping as JSON. */
static void append_next_url(const http_call *call, size_t offset, buffer *out)
{
    append_percent_encoded(call->path, "-._~/@%", out);
    buffer_append_char(out, '?');
    for (size_t i = 0; i < call->option_count; i++) {
        if (strcmp(call->options[i].name, "offset") == 0)
            continue;
        append_percent_encoded(call->options[i].name, "-._~", out);
        buffer_append_char(out, '=');
        append_percent_encoded(call->options[i].value, "-._~,", out);
        buffer_append_char(out, '&');
    }
    buffer_printf(out, "offset=%zu", offset);
}

static err_code reply_page(http_call *call, const table_query *query, table_source source, err_info *err)
{
    table_page page;
    TRY(table_query_page(query, source, call->arena, &page, err));
    buffer *out = &call->reply;
    buffer_append_string(out, "{\"rows\":[");
    table_write_rows(page.rows, 0, page.rows->rows, (write_options){.format = FORMAT_JSON}, out);
    buffer_printf(out, "],\"total\":%zu,\"next\":", page.total);
    if (page.next_offset > 0) {
        buffer_append_char(out, '"');
        append_next_url(call, page.next_offset, out);
        buffer_append_string(out, "\"}\n");
    } else {
        buffer_append_string(out, "null}\n");
    }
    return buffer_status(out, err);
}

typedef struct {
    table_cursor *cursor;
    line_writer *writer;
    bool ended;
} export;

static err_code produce_export(void *context, buffer *out, err_info *err)
{
    export *e = context;
    for (size_t start = out->size; !e->ended && !out->failed && out->size - start < STREAM_PIECE;) {
        const table *batch;
        TRY(table_cursor_next(e->cursor, &batch, err));
        e->ended = !batch;
        if (batch)
            TRY(line_writer_append(e->writer, batch, out, err));
    }
    return buffer_status(out, err);
}

/* The first piece is made at once, so that an early error is still a problem and not a cut stream. */
static err_code reply_export(http_call *call, const table_query *query, table_source source,
                             write_options options, err_info *err)
{
    export *e = arena_array(call->arena, 1, sizeof *e);
    team *t = team_in(call->arena, ((const app *)call->context)->config->threads);
    line_writer *writer = line_writer_new(call->arena, t, options);
    if (!e || !writer)
        return err_nomem(err);
    *e = (export){.writer = writer};
    TRY(table_cursor_new(query, source, call->arena, &e->cursor, err));
    table_write_header(table_cursor_schema(e->cursor), options, &call->reply);
    TRY(produce_export(e, &call->reply, err));
    if (!e->ended)
        http_stream(call, produce_export, e);
    return ERR_OK;
}

static err_code reply_rows(http_call *call, table_source source, size_t page_limit, size_t export_limit,
                           err_info *err)
{
    write_options options;
    table_query *query;
    TRY(reply_choose_format(call, &options, err));
    bool paged = options.format == FORMAT_JSON;
    TRY(table_query_parse(call->options, call->option_count, source.schema, paged ? page_limit : export_limit,
                          call->arena, &query, err));
    return paged ? reply_page(call, query, source, err) : reply_export(call, query, source, options, err);
}

err_code reply_table(http_call *call, table_source source, err_info *err)
{
    return reply_rows(call, source, DEFAULT_LIMIT, SIZE_MAX, err);
}

err_code reply_ranking(http_call *call, const table *ranked, err_info *err)
{
    return reply_rows(call, table_source_of(ranked), RANKING_LIMIT, RANKING_LIMIT, err);
}

err_code reply_row(http_call *call, const table *t, size_t row, err_info *err)
{
    table_write_rows(t, row, 1, (write_options){.format = FORMAT_NDJSON}, &call->reply);
    return buffer_status(&call->reply, err);
}

err_code reply_json(http_call *call, const json_t *value, err_info *err)
{
    json_write(value, &call->reply);
    buffer_append_char(&call->reply, '\n');
    return buffer_status(&call->reply, err);
}

void reply_open_from_model(const served_model *served, buffer *out)
{
    char version[NUMBER_TEXT_MAX];
    buffer_append_string(out, "{\"model\":\"");
    buffer_append_string(out, served->name);
    buffer_append_string(out, "\",\"version\":");
    buffer_append(out, version, number_format_integer(served->version, version));
    buffer_append_char(out, ',');
}
