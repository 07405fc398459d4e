#include "support/stored.h"

#include "base/hash.h"
#include "table/codec.h"

enum { SAMPLE_CHUNK_ROWS = 10000 };
constexpr double SHORT_LEASE_SECONDS = 0.01;

const char *stored_path()
{
    return database_new(test_directory());
}

store *stored_open(const char *path)
{
    store *s = nullptr;
    database_end_leases(path);
    assert_ok(store_open(path, &s, &test_error));
    store_set_lease(s, SHORT_LEASE_SECONDS);
    return s;
}

static void close_store(void *s)
{
    store_close(s);
}

store *stored_new()
{
    return arena_adopt(test_arena, stored_open(stored_path()), close_store);
}

int64_t stored_sql(const char *path, const char *sql)
{
    return database_number(path, sql);
}

static double sample_noise(int64_t n)
{
    return (double)(hash_mix((uint64_t)n) >> 11) * 0x1p-53;
}

static span sample_label(int64_t n)
{
    static const char *const labels[] = {"tea", "", "it's \"new\"; --", "café"};
    return span_of(labels[(size_t)n % COUNT_OF(labels)]);
}

table *sample_table(arena *a, int64_t seed, size_t rows)
{
    table *t = table_new(a, rows);
    column *n = table_add(t, "n", COLUMN_INTEGER);
    column *x = table_add(t, "x", COLUMN_NUMBER);
    column *label = table_add(t, "label", COLUMN_TEXT);
    for (size_t row = 0; row < rows && !arena_failed(a); row++) {
        n->integers[row] = seed + (int64_t)row;
        x->numbers[row] = sample_noise(n->integers[row]);
        column_push_text(a, label, sample_label(n->integers[row]));
    }
    return arena_failed(a) ? nullptr : t;
}

void assert_sample(const table *t, int64_t seed, size_t rows)
{
    ck_assert_uint_eq(t->rows, rows);
    ck_assert_uint_eq(t->column_count, 3);
    size_t wrong = 0;
    for (size_t row = 0; row < rows; row++) {
        int64_t n = seed + (int64_t)row;
        wrong += t->columns[0]->integers[row] != n || t->columns[1]->numbers[row] != sample_noise(n) ||
                 !span_equal(column_text(t->columns[2], row), sample_label(n));
    }
    ck_assert_uint_eq(wrong, 0);
}

static err_code put_chunk(chunk_sink sink, const table *t, size_t first, err_info *err)
{
    size_t count = size_min(SAMPLE_CHUNK_ROWS, t->rows - first);
    buffer chunk = {};
    err_code code = table_encode(t, first, count, &chunk, err);
    if (code == ERR_OK)
        code = sink.put(sink.context, buffer_span(&chunk), count, err);
    buffer_destroy(&chunk);
    return code;
}

err_code stage_sample(store_stage *stage, arena *a, int64_t seed, size_t rows, table_summary *summary,
                      err_info *err)
{
    const table *t = sample_table(a, seed, rows);
    *summary = (table_summary){
        .rows = rows,
        .schema = sample_table(a, seed, 0),
        .description = json_in(a, json_pack("{sI}", "seed", (json_int_t)seed)),
    };
    if (!t || !summary->schema || !summary->description)
        return err_nomem(err);
    for (size_t first = 0; first < rows; first += SAMPLE_CHUNK_ROWS)
        TRY(put_chunk(store_stage_sink(stage), t, first, err));
    return ERR_OK;
}

err_code put_sample(store *s, const char *name, int64_t seed, size_t rows, arena *a, dataset_record *out,
                    err_info *err)
{
    store_stage *stage;
    table_summary summary;
    bool created;
    TRY(store_stage_new(s, a, &stage, err));
    TRY(stage_sample(stage, a, seed, rows, &summary, err));
    return store_dataset_put(s, name, stage, &summary, a, out, &created, err);
}

job_request sample_request(const char *model, const dataset_record *dataset)
{
    return (job_request){
        .model = model,
        .algorithm = "kmeans",
        .spec = "{\"seed\":1}",
        .promote = true,
        .dataset = dataset,
        .max_queued = SIZE_MAX,
    };
}

err_code publish_sample(store *s, const job_record *job, int64_t seed, size_t rows, arena *a,
                        model_record *out, err_info *err)
{
    const table *t = sample_table(a, seed, rows);
    if (!t)
        return err_nomem(err);
    store_stage *stage;
    TRY(store_stage_new(s, a, &stage, err));
    TRY(store_stage_table(stage, "rows", t, nullptr, err));
    return store_model_publish(s, job, stage, "{\"inertia\":2}", 0, nullptr, a, out, err);
}

dataset_record stored_dataset(store *s, const char *name, int64_t seed, size_t rows)
{
    dataset_record dataset;
    assert_ok(put_sample(s, name, seed, rows, test_arena, &dataset, &test_error));
    return dataset;
}

job_record stored_submit(store *s, const char *model, const dataset_record *dataset)
{
    job_request request = sample_request(model, dataset);
    job_record job;
    assert_ok(store_job_submit(s, &request, test_arena, &job, &test_error));
    return job;
}

job_record stored_claim(store *s)
{
    job_record job;
    assert_ok(store_job_claim(s, test_arena, &job, &test_error));
    return job;
}

job_record stored_job(store *s, const char *id)
{
    job_record job;
    assert_ok(store_job_get(s, id, test_arena, &job, &test_error));
    return job;
}

model_record stored_publish(store *s, const job_record *job)
{
    model_record model;
    assert_ok(publish_sample(s, job, 0, 10, test_arena, &model, &test_error));
    return model;
}

void assert_dataset_holds(store *s, const dataset_record *dataset, int64_t seed, size_t rows)
{
    arena *scratch = arena_child(test_arena);
    table *t;
    assert_ok(store_dataset_load(s, dataset, dataset->summary.schema, nullptr, scratch, &t, &test_error));
    assert_sample(t, seed, rows);
    arena_free(scratch);
}

void assert_bundle_holds(store *s, int64_t bundle, int64_t seed, size_t rows)
{
    arena *scratch = arena_child(test_arena);
    stored_tables loaded;
    assert_ok(store_bundle_load(s, bundle, nullptr, scratch, &loaded, &test_error));
    ck_assert_uint_eq(loaded.count, 1);
    assert_sample(loaded.tables[0], seed, rows);
    arena_free(scratch);
}

void stored_sweep(const char *path)
{
    if (store_location_is_shared(path))
        store_close(stored_open(path));
}

void assert_no_garbage(const char *path)
{
    static const char unowned_bundles[] =
        "SELECT count(*) FROM bundles "
        "WHERE id NOT IN (SELECT bundle FROM dataset_versions UNION SELECT bundle FROM model_versions)";
    static const char unused_versions[] =
        "SELECT count(*) FROM dataset_versions WHERE retired = 1 "
        "AND bundle NOT IN (SELECT dataset_bundle FROM jobs WHERE finished_at IS NULL)";
    static const char *const faults[] = {
        "SELECT count(*) FROM chunks WHERE id NOT IN (SELECT chunk FROM bundle_chunks)",
        unowned_bundles,
        unused_versions,
    };
    stored_sweep(path);
    if (!store_location_is_shared(path)) {
        ck_assert_str_eq(database_text(path, "PRAGMA integrity_check"), "ok");
        ck_assert_str_eq(database_text(path, "PRAGMA foreign_key_check"), "");
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        ck_assert_msg(stored_sql(path, faults[i]) == 0, "%s", faults[i]);
}
