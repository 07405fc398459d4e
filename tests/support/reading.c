#include "support/reading.h"

#include "support/suite.h"
#include "table/codec.h"

typedef struct {
    arena *arena;
    span *chunks;
    size_t count, capacity, rows, restarts, room;
} chunk_list;

static err_code keep_chunk(void *context, span chunk, size_t rows, err_info *err)
{
    chunk_list *list = context;
    if (list->room > 0 && list->count == list->room)
        return err_set(err, ERR_DISK_FULL, "The sink is full.");
    if (list->count == list->capacity) {
        list->capacity = 2 * list->count + 1;
        list->chunks = arena_resize(list->arena, list->chunks, list->count, list->capacity, sizeof(span));
    }
    const char *copy = arena_copy(list->arena, chunk.data, chunk.size, 1);
    if (!list->chunks || !copy)
        return err_nomem(err);
    list->chunks[list->count++] = (span){copy, chunk.size};
    list->rows += rows;
    return ERR_OK;
}

static err_code forget_chunks(void *context, [[maybe_unused]] err_info *err)
{
    chunk_list *list = context;
    list->count = list->rows = 0;
    list->restarts++;
    return ERR_OK;
}

static void release_spool(void *body)
{
    spool_destroy(body);
}

static err_code make_request(span text, read_setup setup, arena *a, read_request *out, err_info *err)
{
    static const read_limits generous = {100000000, "--max-rows", 4096, MIB(1), GIB(8), "--max-upload-size"};
    spool *body = arena_adopt(a, arena_zeroed(a, 1, sizeof *body), release_spool);
    team *t = setup.threads > 1 ? team_in(a, setup.threads) : nullptr;
    if (!body || (setup.threads > 1 && !t))
        return err_nomem(err);
    *out = (read_request){.body = body,
                          .content_type = setup.content_type,
                          .options = setup.options,
                          .limits = setup.limits.rows > 0 ? setup.limits : generous,
                          .team = t,
                          .base = setup.base,
                          .block_bytes = setup.block_bytes};
    if (setup.is_on_disk) {
        body->directory = test_directory();
        TRY(spool_expect(body, GIB(1), err));
        ck_assert(body->on_disk);
    }
    return spool_append(body, text, err);
}

err_code upload_text(span text, read_setup setup, arena *a, uploaded *out, err_info *err)
{
    read_request request;
    chunk_list list = {.arena = a, .room = setup.sink_room};
    TRY(make_request(text, setup, a, &request, err));
    TRY(table_ingest(&request, (chunk_sink){&list, keep_chunk, forget_chunks}, a, &out->summary, err));
    ck_assert_uint_eq(list.rows, out->summary.rows);
    out->chunks = list.count;
    out->restarts = list.restarts;

    table_decoder *decoder = table_decoder_new(a, out->summary.schema, list.rows);
    if (!decoder)
        return err_nomem(err);
    TRY(table_decoder_add(decoder, list.chunks, list.count, nullptr, err));
    return table_decoder_finish(decoder, &out->rows, err);
}

err_code read_text(span text, const table *schema, read_setup setup, arena *a, table **out, err_info *err)
{
    read_request request;
    TRY(make_request(text, setup, a, &request, err));
    table_binding *binding = table_binding_new(a, schema);
    return binding ? table_read(&request, binding, a, out, err) : err_nomem(err);
}

const char *spell_table(const table *t)
{
    buffer text = {};
    for (size_t i = 0; i < t->column_count; i++) {
        ck_assert_uint_eq(t->columns[i]->rows, t->rows);
        buffer_printf(&text, "%s:%s%c", t->columns[i]->name, column_type_name(t->columns[i]->type),
                      i + 1 < t->column_count ? '|' : '\n');
    }
    for (size_t row = 0; row < t->rows; row++) {
        for (size_t i = 0; i < t->column_count; i++) {
            char scratch[NUMBER_TEXT_MAX];
            span cell = column_spell(t->columns[i], row, scratch);
            buffer_append(&text, cell.data, cell.size);
            buffer_append_char(&text, i + 1 < t->column_count ? '|' : '\n');
        }
    }
    const char *spelled = arena_string(test_arena, buffer_span(&text));
    buffer_destroy(&text);
    return spelled;
}
