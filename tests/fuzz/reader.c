#include "fuzz/reader.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "table/codec.h"
#include "table/read.h"
#include "table/write.h"

enum { MOST_ROWS = 1024 };

static const read_limits limits = {MOST_ROWS, "--max-rows", 64, KIB(64), MIB(1), "--max-upload-size"};

typedef struct {
    arena *arena;
    span items[MOST_ROWS];
    size_t count;
} chunk_list;

/* A reading in a form that can be compared. */
typedef struct {
    const table *schema; /* null if the body was refused. */
    const char *text;    /* The types, the warnings and the rows, or else the error. */
} outcome;

static void require(bool holds, const char *rule, const char *evidence)
{
    if (holds)
        return;
    fprintf(stderr, "Broken: %s\n%s\n", rule, evidence);
    abort();
}

static err_code keep_chunk(void *context, span chunk, size_t rows, err_info *err)
{
    chunk_list *list = context;
    require(rows > 0 && list->count < MOST_ROWS, "each chunk has rows", "");
    list->items[list->count++] = (span){arena_copy(list->arena, chunk.data, chunk.size, 1), chunk.size};
    return arena_status(list->arena, err);
}

static err_code forget_chunks(void *context, [[maybe_unused]] err_info *err)
{
    chunk_list *list = context;
    list->count = 0;
    return ERR_OK;
}

static void require_json(const char *text)
{
    json_t *parsed = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, nullptr);
    require(parsed, "the output is JSON", text);
    json_decref(parsed);
}

static outcome refused(arena *a, const err_info *err)
{
    span detail = span_of(err->detail);
    require(err->code != ERR_NOMEM && err->code != ERR_INTERNAL, "a refusal blames the body", err->detail);
    require(detail.size > 0 && text_valid_prefix(detail) == detail.size, "an error is UTF-8", err->detail);
    return (outcome){nullptr, arena_string(a, detail)};
}

static outcome accepted(arena *a, const table *schema, const table *rows, const char *warnings)
{
    buffer text = {};
    buffer_printf(&text, "[%s,", warnings);
    for (size_t i = 0; i < rows->column_count; i++)
        buffer_printf(&text, "\"%s\",", column_type_name(rows->columns[i]->type));
    buffer_append_char(&text, '[');
    table_write_rows(rows, 0, rows->rows, (write_options){.format = FORMAT_JSON}, &text);
    buffer_append_string(&text, "]]");
    outcome result = {schema, arena_string(a, buffer_span(&text))};
    buffer_destroy(&text);
    require_json(result.text);
    return result;
}

static outcome upload(const read_request *request, arena *a)
{
    chunk_list chunks = {.arena = a};
    table_summary summary;
    err_info err = {};
    if (table_ingest(request, (chunk_sink){&chunks, keep_chunk, forget_chunks}, a, &summary, &err) != ERR_OK)
        return refused(a, &err);
    require_json(json_text(a, summary.description));

    table *rows = nullptr;
    table_decoder *decoder = table_decoder_new(a, summary.schema, summary.rows);
    bool is_decoded = table_decoder_add(decoder, chunks.items, chunks.count, nullptr, &err) == ERR_OK &&
                      table_decoder_finish(decoder, &rows, &err) == ERR_OK;
    require(is_decoded, "what was stored can be read back", err.detail);
    return accepted(a, summary.schema, rows, json_text(a, json_object_get(summary.description, "warnings")));
}

static outcome read_by(const table *schema, const read_request *request, arena *a)
{
    table *rows;
    err_info err = {};
    if (table_read(request, table_binding_new(a, schema), a, &rows, &err) != ERR_OK)
        return refused(a, &err);
    return accepted(a, schema, rows, "[]");
}

/* A column of each type, under names that the dictionaries hold. */
static const table *fixed_schema(arena *a)
{
    table *schema = table_new(a, 0);
    table_add(schema, "id", COLUMN_INTEGER)->optional = true;
    table_add(schema, "lat", COLUMN_NUMBER)->optional = true;
    table_add(schema, "a.b", COLUMN_BOOLEAN)->optional = true;
    table_add(schema, "name", COLUMN_TEXT)->optional = true;
    table_add(schema, "date", COLUMN_DATETIME)->optional = true;
    return schema;
}

/* Of a body with several faults, either reading may name any one. */
static void require_same(outcome whole, outcome split, arena *a)
{
    if (whole.schema || split.schema)
        require(strcmp(whole.text, split.text) == 0, "the block size changes nothing",
                arena_printf(a, "%s\n%s", whole.text, split.text));
}

void check_reader(span body)
{
    arena *a = arena_new();
    spool spooled = {};
    err_info err = {};
    require(spool_append(&spooled, body, &err) == ERR_OK, "the body is spooled", err.detail);
    read_request whole = {.body = &spooled, .limits = limits}, split = whole;
    split.block_bytes = 1 + body.size / (2 + body.size % 7);

    outcome uploaded = upload(&whole, a);
    require_same(uploaded, upload(&split, a), a);
    const table *schemas[] = {fixed_schema(a), uploaded.schema};
    for (size_t i = 0; i < COUNT_OF(schemas) && schemas[i]; i++)
        require_same(read_by(schemas[i], &whole, a), read_by(schemas[i], &split, a), a);
    spool_destroy(&spooled);
    arena_free(a);
}

bool starts_as_json(span body)
{
    span text = text_trim(body);
    return text.size > 0 && (*text.data == '{' || *text.data == '[');
}
