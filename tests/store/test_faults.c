/* Damage, a full disk and failing allocations. */
#include <unistd.h>

#include "store/internal.h"
#include "store/keys.h"
#include "support/stored.h"

static const struct {
    const char *sql, *words;
} DAMAGE[] = {
    {"UPDATE chunks SET data = substr(data, 1, 999) || 'oops' || substr(data, 1004) "
     "WHERE id = (SELECT max(id) FROM chunks)",
     ""},
    {"UPDATE chunks SET data = substr(data, 1, 0) WHERE id = (SELECT max(id) FROM chunks)", ""},
    {"DELETE FROM chunks WHERE id = (SELECT max(id) FROM chunks)", "missing"},
    {"DELETE FROM bundle_chunks WHERE chunk = (SELECT max(id) FROM chunks)", "missing"},
};

/* The setting turns foreign keys off, as they are by default in SQLite. */
static void damage(const char *path, const char *sql)
{
    const char *unchecked = on_postgres() ? "SET session_replication_role = replica;" : "";
    stored_sql(path, arena_printf(test_arena, "%s%s", unchecked, sql));
}

START_TEST(a_damaged_chunk_spoils_only_its_own_dataset)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record sound = stored_dataset(s, "sound", 1, 100);
    dataset_record damaged = stored_dataset(s, "damaged", 2, 25000);
    store_close(s);
    damage(path, DAMAGE[_i].sql);

    s = stored_open(path);
    table *t;
    assert_fails(
        store_dataset_load(s, &damaged, damaged.summary.schema, nullptr, test_arena, &t, &test_error),
        ERR_CORRUPT, DAMAGE[_i].words);
    assert_dataset_holds(s, &sound, 1, 100);
    assert_ok(store_dataset_delete(s, "damaged", &test_error));
    store_close(s);
    stored_sweep(path);
    ck_assert_int_eq(stored_sql(path, "SELECT count(*) FROM bundles"), 1);
}
END_TEST

START_TEST(a_damaged_model_does_not_load)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record dataset = stored_dataset(s, "shop", 1, 100);
    stored_submit(s, "m", &dataset);
    job_record job = stored_claim(s);
    model_record model;
    assert_ok(publish_sample(s, &job, 0, 1000, test_arena, &model, &test_error));
    store_close(s);
    damage(path, DAMAGE[_i].sql);

    s = stored_open(path);
    stored_tables loaded;
    assert_fails(store_bundle_load(s, model.bundle, nullptr, test_arena, &loaded, &test_error), ERR_CORRUPT,
                 DAMAGE[_i].words);
    store_close(s);
}
END_TEST

/* SQLite reports a file that has reached its page limit just as it does a full disk. */
static void limit_growth(store *s, const char *pragma)
{
    transaction *tx;
    assert_ok(db_begin(s->db, DB_WRITE, &tx, &test_error));
    assert_ok(db_end(tx, db_run(tx, pragma, nullptr, &test_error), &test_error));
}

START_TEST(a_full_disk_loses_nothing)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record dataset = stored_dataset(s, "shop", 1, 100);
    limit_growth(s, "PRAGMA max_page_count = 150");
    assert_fails(put_sample(s, "shop", 2, 1000000, test_arena, &dataset, &test_error), ERR_DISK_FULL, "full");
    assert_ok(store_dataset_find(s, "shop", test_arena, &dataset, &test_error));
    assert_dataset_holds(s, &dataset, 1, 100);

    limit_growth(s, "PRAGMA max_page_count = 1000000");
    ck_assert_int_eq(stored_dataset(s, "shop", 3, 300000).version, 2);
    store_close(s);
    assert_no_garbage(path);
}
END_TEST

static err_code open_and_close(void *path, [[maybe_unused]] arena *a, err_info *err)
{
    store *s;
    TRY(store_open(path, &s, err));
    store_close(s);
    return ERR_OK;
}

static err_code upload_and_read(void *s, arena *a, err_info *err)
{
    dataset_record dataset;
    table *t;
    table_source source;
    const table *batch;
    size_t first;
    TRY(put_sample(s, "shop", 1, 12000, a, &dataset, err));
    TRY(store_dataset_find(s, "shop", a, &dataset, err));
    TRY(store_dataset_list(s, a, &t, err));
    TRY(store_dataset_load(s, &dataset, dataset.summary.schema, nullptr, a, &t, err));
    assert_sample(t, 1, 12000);
    TRY(store_dataset_source(s, &dataset, a, &source, err));
    return source.fetch(source.context, 11000, source.schema, a, &batch, &first, err);
}

static err_code train_and_read(void *s, arena *a, err_info *err)
{
    err_code deleted = store_model_delete(s, "m", 0, err);
    ck_assert(deleted == ERR_OK || deleted == ERR_NOT_FOUND);

    dataset_record dataset;
    job_record job;
    model_record model;
    stored_tables loaded;
    TRY(store_dataset_find(s, "shop", a, &dataset, err));
    job_request request = sample_request("m", &dataset);
    request.keep_versions = 1;
    TRY(store_job_submit(s, &request, a, &job, err));
    TRY(store_job_claim(s, a, &job, err));
    TRY(publish_sample(s, &job, 4, 2000, a, &model, err));
    TRY(store_bundle_load(s, model.bundle, nullptr, a, &loaded, err));
    assert_sample(loaded.tables[0], 4, 2000);
    return ERR_OK;
}

static err_code list_all(void *s, arena *a, err_info *err)
{
    job_record *jobs;
    model_record *models;
    size_t count;
    TRY(store_job_list(s, a, &jobs, &count, err));
    return store_model_list(s, nullptr, a, &models, &count, err);
}

static err_code add_key(void *s, arena *a, err_info *err)
{
    key_record key = {.name = "till", .scope = "read", .digest = "0f", .models = "[\"m\"]"};
    return store_key_add(s, &key, a, err);
}

static err_code keep_house(void *s, arena *a, err_info *err)
{
    key_record *keys;
    size_t count;
    store_backlogs backlogs;
    int copy;
    TRY(store_key_list(s, a, &keys, &count, err));
    ck_assert(count > 0);
    for (size_t i = 0; i < count; i++)
        ck_assert(keys[i].id && keys[i].name && keys[i].scope && keys[i].digest && keys[i].models);
    TRY(store_count_backlogs(s, &backlogs, err));
    TRY(store_expire(s, 0, err));
    TRY(store_backup(s, &copy, err));
    close(copy);
    return ERR_OK;
}

START_TEST(any_allocation_may_fail)
{
    const char *path = stored_path();
    fail_each_allocation(open_and_close, (void *)path);
    store *s = stored_open(path);
    fail_each_allocation(upload_and_read, s);
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    stored_submit(s, "other", &dataset);
    job_record job = stored_claim(s);
    stored_publish(s, &job);
    fail_each_allocation(list_all, s);
    fail_each_allocation(train_and_read, s);
    fail_each_allocation(add_key, s);
    fail_each_allocation(keep_house, s);
    store_close(s);
    assert_no_garbage(path);
}
END_TEST

static err_code open_and_upload(void *path, arena *a, err_info *err)
{
    store *s;
    TRY(store_open(path, &s, err));
    err_code code = upload_and_read(s, a, err);
    store_close(s);
    return code;
}

/* A connection to PostgreSQL keeps a list of its statements, which would count as a leak while it is open. */
START_TEST(any_allocation_may_fail_on_new_connections)
{
    const char *path = stored_path();
    fail_each_allocation(open_and_upload, (void *)path);
    assert_no_garbage(path);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_damaged_chunk_spoils_only_its_own_dataset, 0, COUNT_OF(DAMAGE));
    tcase_add_loop_test(tests, a_damaged_model_does_not_load, 0, COUNT_OF(DAMAGE));
    add_sqlite_test(tests, a_full_disk_loses_nothing);
    tcase_add_test(tests,
                   on_postgres() ? any_allocation_may_fail_on_new_connections : any_allocation_may_fail);
}
