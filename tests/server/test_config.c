#include <stdlib.h>
#include <sys/stat.h>

#include "server/config.h"
#include "server/machine.h"
#include "support/suite.h"

static config settings;

static err_code parse(const char *line)
{
    char *argv[16];
    int argc = 0;
    char *rest = arena_string(test_arena, span_of(line));
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        argv[argc++] = word;
    return config_parse(argc, argv, &settings, &test_error);
}

START_TEST(defaults_are_the_documented_ones)
{
    clearenv();
    assert_ok(parse(""));
    ck_assert_str_eq(settings.listen, "127.0.0.1:8080");
    ck_assert(!settings.api_key && !settings.simd);
    ck_assert_uint_eq(settings.threads, machine_available().cores);
    ck_assert_uint_eq(settings.memory_limit, machine_available().memory / 4 * 3);
    ck_assert_uint_eq(settings.max_upload_size, GIB(8));
    ck_assert_uint_eq(settings.max_predict_size, MIB(256));
    ck_assert_uint_eq(settings.max_rows, 100000000);
    ck_assert_uint_eq(settings.max_wait, 600);
}
END_TEST

START_TEST(a_flag_beats_its_variable)
{
    clearenv();
    setenv("KINDRED_MAX_K", "7", true);
    setenv("KINDRED_THREADS", "5", true);
    setenv("KINDRED_DB", "", true);
    assert_ok(parse("--threads 3 --listen=[::1]:9 --simd base"));
    ck_assert_uint_eq(settings.max_k, 7);
    ck_assert_uint_eq(settings.threads, 3);
    ck_assert_str_eq(settings.db, "kindred.db");
    ck_assert_str_eq(settings.listen, "[::1]:9");
    ck_assert_str_eq(settings.simd, "base");
}
END_TEST

START_TEST(sizes_take_units)
{
    static const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {{"4096", 4096}, {"12B", 12},      {"2k", KIB(2)},      {"512MB", MIB(512)},
                 {"4G", GIB(4)}, {"4GiB", GIB(4)}, {"1.5G", MIB(1536)}, {"1T", GIB(1024)}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_ok(parse(arena_printf(test_arena, "--memory-limit %s", sizes[i].text)));
        ck_assert_uint_eq(settings.memory_limit, sizes[i].bytes);
    }
    static const char *const wrong[] = {"0", "-1", "G", "4X", "4GG", "1.2.3M", "99999999999T"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_fails(parse(arena_printf(test_arena, "--memory-limit %s", wrong[i])), ERR_INVALID, "a size");
}
END_TEST

START_TEST(mistakes_name_their_source)
{
    assert_fails(parse("--thread 2"), ERR_INVALID, "'--threads'");
    assert_fails(parse("--threads"), ERR_INVALID, "--threads needs a value");
    assert_fails(parse("--db --threads 2"), ERR_INVALID, "--db needs a value");
    assert_fails(parse("--threads 0"), ERR_INVALID, "at least 1");
    assert_fails(parse("--threads 100000"), ERR_INVALID, "at most");
    assert_fails(parse("--simd avx51"), ERR_INVALID, "'avx512'");
    assert_fails(parse("--api-key=secret"), ERR_INVALID, "KINDRED_API_KEY");
    setenv("KINDRED_MAX_ROWS", "many", true);
    assert_fails(parse(""), ERR_INVALID, "KINDRED_MAX_ROWS");
}
END_TEST

START_TEST(a_weak_key_is_refused_and_not_repeated)
{
    static const char *const weak[] = {"", "hunter2", "hunter2 with some spaces", "hunter2-and-a-line-end\n"};
    for (size_t i = 0; i < COUNT_OF(weak); i++) {
        setenv("KINDRED_API_KEY", weak[i], true);
        assert_fails(parse(""), ERR_INVALID, "at least 16");
        ck_assert_ptr_null(strstr(test_error.detail, "hunter2"));
    }
    setenv("KINDRED_API_KEY", "0123456789abcdef", true);
    assert_ok(parse(""));
    ck_assert_str_eq(settings.api_key, "0123456789abcdef");
}
END_TEST

START_TEST(help_shows_flags_with_their_defaults)
{
    char help[KIB(8)] = "";
    FILE *out = fmemopen(help, sizeof help, "w");
    config_print_help(out);
    fclose(out);
    ck_assert(strstr(help, "--max-upload-size SIZE") && strstr(help, "(default: 8G)"));
    ck_assert_ptr_nonnull(strstr(help, "KINDRED_API_KEY"));
}
END_TEST

static void write_file(const char *root, const char *name, const char *content)
{
    char *path = arena_printf(test_arena, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(arena_string(test_arena, (span){path, (size_t)(slash - path)}), S_IRWXU);
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

static void assert_machine(const char *root, size_t cores, size_t memory)
{
    machine m =
        machine_within_cgroups((machine){16, GIB(64)}, arena_printf(test_arena, "%s/own", root), root);
    ck_assert_uint_eq(m.cores, cores);
    ck_assert_uint_eq(m.memory, memory);
}

START_TEST(the_tightest_control_group_counts)
{
    const char *v2 = test_directory();
    assert_machine(v2, 16, GIB(64));
    write_file(v2, "own", "0::/pod/app\n");
    write_file(v2, "pod/app/memory.max", "max\n");
    write_file(v2, "pod/app/cpu.max", "max 100000\n");
    assert_machine(v2, 16, GIB(64));
    write_file(v2, "pod/memory.max", "1073741824\n");
    write_file(v2, "cpu.max", "250000 100000\n");
    assert_machine(v2, 3, GIB(1));

    const char *v1 = test_directory();
    write_file(v1, "own", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n");
    write_file(v1, "memory/memory.limit_in_bytes", "536870912\n");
    write_file(v1, "cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write_file(v1, "cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_machine(v1, 16, MIB(512));
    write_file(v1, "cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    assert_machine(v1, 1, MIB(512));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, defaults_are_the_documented_ones);
    tcase_add_test(tests, a_flag_beats_its_variable);
    tcase_add_test(tests, sizes_take_units);
    tcase_add_test(tests, mistakes_name_their_source);
    tcase_add_test(tests, a_weak_key_is_refused_and_not_repeated);
    tcase_add_test(tests, help_shows_flags_with_their_defaults);
    tcase_add_test(tests, the_tightest_control_group_counts);
}
