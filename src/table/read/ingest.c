/* An upload. Types must fit every row, yet reading everything twice would double the time. So they are
 * guessed from the first rows, and blocks go to the sink as they are read. If a later cell overturns a type,
 * the sink is restarted and the text is read again with all that is known by then. */
#include "table/codec.h"
#include "table/read/conclusions.h"
#include "table/read/pipeline.h"

typedef struct {
    reading reading;
    chunk_sink sink;
    census census;
    profile *profile;
    arena *profile_arena;
    size_t wasted_bytes; /* Read by passes that were given up. */
} ingest;

/* Fewer rows than this are added to the upload's profile for less than it costs to merge one of their own. */
enum { ROWS_WORTH_A_PROFILE = 4096 };

typedef struct {
    table filled;     /* The columns that have values: the type of any other says nothing. */
    profile *profile; /* Or null. */
} prepared_block;

static err_code encode_block([[maybe_unused]] const void *context, parcel *p, err_info *err)
{
    const field_set *fields = &p->block.fields;
    arena *a = p->block.arena;
    prepared_block *b = arena_zeroed(a, 1, sizeof *b);
    column **columns = arena_array(a, fields->count, sizeof(column *));
    if (!b || !columns)
        return err_nomem(err);
    b->filled = (table){.arena = a, .rows = fields->rows, .columns = columns};
    for (size_t i = 0; i < fields->count; i++) {
        if (!column_is_empty(&fields->items[i]->column))
            columns[b->filled.column_count++] = &fields->items[i]->column;
    }
    if (fields->rows >= ROWS_WORTH_A_PROFILE) {
        b->profile = profile_new(a);
        TRY(b->profile ? profile_add(b->profile, &b->filled, err) : err_nomem(err));
    }
    p->prepared = b;
    return table_encode(&b->filled, 0, b->filled.rows, &p->bytes, err);
}

static err_code profile_block(ingest *in, const prepared_block *b, err_info *err)
{
    return b->profile ? profile_merge(in->profile, b->profile, err)
                      : profile_add(in->profile, &b->filled, err);
}

static err_code store_block(void *context, const parcel *p, bool *stop, err_info *err)
{
    ingest *in = context;
    TRY(census_add(&in->census, &p->block.fields, err));
    if (!in->census.is_overturned) {
        TRY(profile_block(in, p->prepared, err));
        return in->sink.put(in->sink.context, buffer_span(&p->bytes), p->block.fields.rows, err);
    }

    /* Starting over at once is cheapest, but column after column could force it. Once that has cost as much
     * as the text, the pass goes on for the evidence alone, and the next is then sure to be the last. */
    *stop = in->wasted_bytes + p->block.end <= in->reading.text.size;
    if (*stop)
        in->wasted_bytes += p->block.end;
    return ERR_OK;
}

/* Fills the census from the first rows, unless one block holds them all. */
static err_code sample_types(ingest *in, err_info *err)
{
    const reading *r = &in->reading;
    size_t first = r->layout.first_row, block_bytes = reading_block_bytes(r);
    if (r->text.size - first <= block_bytes)
        return ERR_OK;
    buffer scratch = {};
    block sample = {.arena = arena_new(), .scratch = &scratch};
    err_code rc;
    if (!sample.arena)
        rc = err_nomem(err);
    else if (block_read(r, first, first + size_groups(block_bytes, 4), &sample, err) != ERR_OK)
        rc = block_locate(r, &sample, 0, err);
    else
        rc = census_add(&in->census, &sample.fields, err);
    arena_free(sample.arena);
    buffer_destroy(&scratch);
    return rc;
}

/* Reads the text once, starting from the census so far, and leaves a new one. */
static err_code run_pass(ingest *in, arena *a, err_info *err)
{
    census earlier = in->census;
    in->reading.plan = census_plan(&earlier, &in->reading.premises);
    TRY(census_init(&in->census, a, err));
    TRY(census_add_base(&in->census, &in->reading.premises, &in->reading.request->limits, err));
    arena_free(in->profile_arena);
    in->profile_arena = arena_child(a);
    in->profile = in->profile_arena ? profile_new(in->profile_arena) : nullptr;
    if (!in->profile)
        return err_nomem(err);
    TRY(pipeline_run(&in->reading, (block_consumer){in, encode_block, store_block}, err));
    return in->census.is_overturned ? ERR_OK : conclusions_settle(&in->census, err);
}

err_code table_ingest(const read_request *request, chunk_sink sink, arena *a, table_summary *out,
                      err_info *err)
{
    ingest in = {.sink = sink};
    TRY(reading_open(request, nullptr, a, &in.reading, err));
    TRY(census_init(&in.census, a, err));
    TRY(sample_types(&in, err));
    TRY(run_pass(&in, a, err));
    while (in.census.is_overturned) {
        TRY(sink.restart(sink.context, err));
        TRY(run_pass(&in, a, err));
    }
    if (in.census.rows == 0)
        return err_set(err, ERR_INVALID, "The body has no rows. %s",
                       in.reading.layout.form == FORM_CSV ? "Its one line was read as the header."
                                                          : "Send at least one object.");
    if (dictionary_count(in.census.names) == 0)
        return err_set(err, ERR_INVALID, "The rows have no columns. Give each object at least one key.");
    in.census.is_json = in.reading.layout.form != FORM_CSV;
    TRY(census_summarize(&in.census, in.profile, a, out, err));
    arena_free(in.profile_arena);
    TRY(conclusions_record(&in.census, &in.reading, out->schema, err));
    return warnings_report(&in.reading.warnings, out->description, err);
}
