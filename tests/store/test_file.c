/* The database as a file: who may open it, and how large it gets. */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/instant.h"
#include "support/stored.h"

static struct stat status_of(const char *path, const char *suffix)
{
    struct stat status;
    ck_assert_int_eq(stat(arena_printf(test_arena, "%s%s", path, suffix), &status), 0);
    return status;
}

static size_t bytes_on_disk(const char *path)
{
    return (size_t)(status_of(path, "").st_size + status_of(path, "-wal").st_size);
}

START_TEST(the_files_are_private_and_a_clean_close_leaves_one)
{
    umask(0);
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    assert_dataset_holds(s, &dataset, 0, 10);
    const char *suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        ck_assert_int_eq(status_of(path, suffixes[i]).st_mode & 0777, 0600);
    store_close(s);
    for (size_t i = 1; i < COUNT_OF(suffixes); i++)
        ck_assert_int_ne(access(arena_printf(test_arena, "%s%s", path, suffixes[i]), F_OK), 0);
}
END_TEST

START_TEST(a_newer_file_is_refused)
{
    const char *path = stored_path();
    store_close(stored_open(path));
    stored_sql(path, "PRAGMA user_version = 9999");
    store *s;
    assert_fails(store_open(path, &s, &test_error), ERR_CONFLICT, "newer release");
    ck_assert_int_eq(stored_sql(path, "PRAGMA user_version"), 9999);
}
END_TEST

START_TEST(another_programs_database_is_left_alone)
{
    const char *path = stored_path();
    stored_sql(path, "CREATE TABLE notes (text)");
    store *s;
    assert_fails(store_open(path, &s, &test_error), ERR_INVALID, "not a Kindred database");
    ck_assert_int_eq(stored_sql(path, "SELECT count(*) FROM sqlite_master"), 1);
    ck_assert(stored_sql(path, "SELECT journal_mode = 'delete' FROM pragma_journal_mode"));
}
END_TEST

START_TEST(a_path_that_is_no_database_is_refused)
{
    const char *path = stored_path();
    const char *content = "age,spend\n31,2.5\n";
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
    store *s;
    assert_fails(store_open(path, &s, &test_error), ERR_INVALID, "not a Kindred database");
    ck_assert_int_eq(status_of(path, "").st_size, strlen(content));

    const char *nowhere = arena_printf(test_arena, "%s/absent/kindred.db", test_directory());
    assert_fails(store_open(nowhere, &s, &test_error), ERR_INVALID, "No such file");
    assert_fails(store_open("mysql:///kindred", &s, &test_error), ERR_INVALID, "postgresql://");
    assert_fails(store_open("/absent/ user=me password=secret", &s, &test_error), ERR_INVALID,
                 "postgresql://");
}
END_TEST

START_TEST(a_second_process_is_refused)
{
    const char *path = stored_path();
    int opened[2];
    char signal = 0;
    store *s;
    ck_assert_int_eq(pipe(opened), 0);
    pid_t child = fork();
    if (child == 0) {
        close(opened[1]);
        bool refused = read(opened[0], &signal, 1) == 1 && store_open(path, &s, &test_error) == ERR_CONFLICT;
        _exit(refused && strstr(test_error.detail, "Another process") ? 0 : 1);
    }
    s = stored_open(path);
    ck_assert_int_eq(write(opened[1], &signal, 1), 1);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    stored_dataset(s, "shop", 0, 10);
    store_close(s);
}
END_TEST

START_TEST(the_log_stays_bounded_and_abandoned_space_is_given_back)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record kept = stored_dataset(s, "kept", 3, 20000);
    arena *upload = arena_child(test_arena);
    store_stage *stage;
    assert_ok(store_stage_new(s, upload, &stage, &test_error));
    chunk_sink sink = store_stage_sink(stage);
    span chunk = {arena_zeroed(upload, MIB(1), 1), MIB(1)};
    for (int i = 0; i < 170; i++)
        assert_ok(sink.put(sink.context, chunk, 1, &test_error));
    ck_assert_uint_lt(status_of(path, "-wal").st_size, MIB(140));
    ck_assert_uint_gt(bytes_on_disk(path), MIB(160));

    arena_free(upload);
    double deadline = monotonic_seconds() + 30;
    while (bytes_on_disk(path) > MIB(4) && monotonic_seconds() < deadline)
        usleep(20000);
    ck_assert_uint_le(bytes_on_disk(path), MIB(4));
    assert_dataset_holds(s, &kept, 3, 20000);
    store_close(s);
    assert_no_garbage(path);
}
END_TEST

START_TEST(a_shared_chunk_stays_while_any_bundle_lists_it)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    stored_dataset(s, "first", 1, 10);
    dataset_record second = stored_dataset(s, "second", 2, 10);
    store_close(s);
    stored_sql(path, "UPDATE bundle_chunks SET chunk = (SELECT min(id) FROM chunks);"
                     "DELETE FROM chunks WHERE id NOT IN (SELECT chunk FROM bundle_chunks)");

    s = stored_open(path);
    assert_ok(store_dataset_delete(s, "first", &test_error));
    store_close(s);
    assert_no_garbage(path);
    s = stored_open(path);
    assert_dataset_holds(s, &second, 1, 10);
    store_close(s);
}
END_TEST

void add_tests(TCase *tests)
{
    add_sqlite_test(tests, the_files_are_private_and_a_clean_close_leaves_one);
    add_sqlite_test(tests, a_newer_file_is_refused);
    add_sqlite_test(tests, another_programs_database_is_left_alone);
    add_sqlite_test(tests, a_path_that_is_no_database_is_refused);
    add_sqlite_test(tests, a_second_process_is_refused);
    add_sqlite_test(tests, the_log_stays_bounded_and_abandoned_space_is_given_back);
    tcase_add_test(tests, a_shared_chunk_stays_while_any_bundle_lists_it);
}
