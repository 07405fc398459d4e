#include "server/config.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"
#include "server/machine.h"

enum { NAME_MAX_SIZE = 48, MIN_KEY_LENGTH = 16, MAX_THREADS = 512, MAX_CONNECTIONS = 1000000 };
enum { MAX_SECONDS = 7 * 86400, MAX_HISTORY_SECONDS = 3650 * 86400 };

#define KEY_VARIABLE "KINDRED_API_KEY"

typedef enum { KIND_TEXT, KIND_COUNT, KIND_SECONDS, KIND_SIZE, KIND_RANGES, KIND_ORIGINS } setting_kind;

static const char *const placeholders[] = {[KIND_TEXT] = "TEXT",       [KIND_COUNT] = "N",
                                           [KIND_SECONDS] = "SECONDS", [KIND_SIZE] = "SIZE",
                                           [KIND_RANGES] = "CIDR",     [KIND_ORIGINS] = "ORIGIN"};

typedef struct {
    const char *flag; /* Its twin in the environment is spelled from it. */
    size_t offset;
    setting_kind kind;
    const char *fallback; /* As a user would write it. Null where the machine decides. */
    const char *help;
    size_t most;                /* 0 for no bound. */
    const char *const *choices; /* Ended by null. */
} setting;

static const char *const instruction_sets[] = {"base", "avx2", "avx512", nullptr};
static const char *const roles[] = {"all", "api", "worker", nullptr};
static const char *const log_formats[] = {"text", "json", nullptr};

#define FIELD(name) offsetof(config, name)

static const setting settings[] = {
    {"--listen", FIELD(listen), KIND_TEXT, "127.0.0.1:8080", .help = "Address and port to serve on"},
    {"--db", FIELD(db), KIND_TEXT, "kindred.db", .help = "SQLite file, or postgresql:// address"},
    {"--role", FIELD(role), KIND_TEXT, "all", .choices = roles, .help = "On PostgreSQL: all, api or worker"},
    {"--lease", FIELD(lease), KIND_SECONDS, "20", .most = MAX_SECONDS,
     .help = "Silence after which a replica's work goes to others"},
    {"--max-staleness", FIELD(max_staleness), KIND_SECONDS, "60", .most = MAX_SECONDS,
     .help = "Time that a replica serves without its database"},
    {"--threads", FIELD(threads), KIND_COUNT, .most = MAX_THREADS,
     .help = "Cores to use (default: all that are available)"},
    {"--memory-limit", FIELD(memory_limit), KIND_SIZE,
     .help = "Memory to use (default: 75% of the container's or machine's)"},
    {"--simd", FIELD(simd), KIND_TEXT, .choices = instruction_sets,
     .help = "Instruction set: base, avx2 or avx512 (default: the best)"},
    {"--disk-reserve", FIELD(disk_reserve), KIND_SIZE,
     .help = "Disk to leave free (default: 512M, or a quarter of a small disk)"},
    {"--keep-history", FIELD(keep_history), KIND_SECONDS, "2592000", .most = MAX_HISTORY_SECONDS,
     .help = "Age at which ended jobs, deliveries and idempotency keys go"},
    {"--log-format", FIELD(log_format), KIND_TEXT, "text", .choices = log_formats, .help = "text or json"},
    {"--cors-origin", FIELD(cors_origins), KIND_ORIGINS, .help = "A web app that may call; may be repeated"},
    {"--webhook-allow", FIELD(webhook_allow), KIND_RANGES,
     .help = "Private addresses that webhooks may reach; may be repeated"},
    {"--max-upload-size", FIELD(max_upload_size), KIND_SIZE, "8G", .help = "Largest upload"},
    {"--max-rows", FIELD(max_rows), KIND_COUNT, "100000000", .most = INT32_MAX,
     .help = "Most rows in an upload"},
    {"--max-columns", FIELD(max_columns), KIND_COUNT, "4096", .help = "Most columns in an upload"},
    {"--max-cell-size", FIELD(max_cell_size), KIND_SIZE, "1M", .help = "Largest value in an upload"},
    {"--max-predict-size", FIELD(max_predict_size), KIND_SIZE, "256M", .help = "Largest prediction body"},
    {"--max-predict-rows", FIELD(max_predict_rows), KIND_COUNT, "1000000", .most = INT32_MAX,
     .help = "Most rows in a prediction"},
    {"--max-spec-size", FIELD(max_spec_size), KIND_SIZE, "1M", .help = "Largest job spec or other body"},
    {"--max-image-size", FIELD(max_image_size), KIND_SIZE, "64M", .help = "Largest image file"},
    {"--max-image-pixels", FIELD(max_image_pixels), KIND_COUNT, "100000000", .most = INT32_MAX,
     .help = "Most pixels in an image"},
    {"--max-running-jobs", FIELD(max_running_jobs), KIND_COUNT, "2", .most = MAX_THREADS / 2,
     .help = "Jobs that run at once"},
    {"--max-queued-jobs", FIELD(max_queued_jobs), KIND_COUNT, "10000", .help = "Most jobs that wait to run"},
    {"--max-job-time", FIELD(max_job_time), KIND_SECONDS, "21600", .most = MAX_SECONDS,
     .help = "Longest run of a job"},
    {"--max-webhook-backlog", FIELD(max_webhook_backlog), KIND_COUNT, "10000",
     .help = "Most events that wait for one webhook"},
    {"--max-features", FIELD(max_features), KIND_COUNT, "10000", .help = "Most features after encoding"},
    {"--max-k", FIELD(max_k), KIND_COUNT, "4096", .help = "Most clusters in a model"},
    {"--max-rules", FIELD(max_rules), KIND_COUNT, "1000000", .help = "Most basket rules in a model"},
    {"--max-connections", FIELD(max_connections), KIND_COUNT, "10000", .most = MAX_CONNECTIONS,
     .help = "Most open connections"},
    {"--max-long-polls", FIELD(max_long_polls), KIND_COUNT, "1000", .most = MAX_CONNECTIONS,
     .help = "Most requests that wait for a job"},
    {"--max-wait", FIELD(max_wait), KIND_SECONDS, "600", .most = MAX_SECONDS,
     .help = "Longest wait for a job"},
    {"--idle-timeout", FIELD(idle_timeout), KIND_SECONDS, "120", .most = MAX_SECONDS,
     .help = "Silence after which a connection is closed"},
    {"--header-timeout", FIELD(header_timeout), KIND_SECONDS, "15", .most = MAX_SECONDS,
     .help = "Time to send a request's headers"},
    {"--min-transfer-rate", FIELD(min_transfer_rate), KIND_SIZE, "1K",
     .help = "Bytes a second at which a body must be sent or read"},
    {"--transfer-window", FIELD(transfer_window), KIND_SECONDS, "60", .most = MAX_SECONDS,
     .help = "Time over which that rate is measured"},
    {"--max-waiting-requests", FIELD(max_waiting_requests), KIND_COUNT, "2000", .most = MAX_CONNECTIONS,
     .help = "Most requests that have or wait for a thread"},
};

/* The bytes in a unit such as "", "K", "MB" or "GiB", or 0 if it is none. */
static size_t unit_size(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || text_is(span_of(unit), "b"))
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    span rest = span_of(unit + 1);
    if (!prefix || !(rest.size == 0 || text_is(rest, "b") || text_is(rest, "ib")))
        return 0;
    return KIB(1) << (10 * (prefix - prefixes));
}

static err_code parse_size(const char *text, const char *source, size_t *out, err_info *err)
{
    span digits = {text, strspn(text, "0123456789.")};
    double count;
    double bytes = number_parse_double(digits, &count) ? count * (double)unit_size(text + digits.size) : 0;
    if (bytes < 1 || bytes > 0x1p60)
        return err_field(err, source, "%s must be a size such as 4096, 512M or 4G, not '%.*s'.", source,
                         QUOTED(span_of(text)));
    *out = (size_t)bytes;
    return ERR_OK;
}

static err_code parse_count(const setting *s, const char *text, const char *source, size_t *out,
                            err_info *err)
{
    int64_t count;
    if (!number_parse_integer(span_of(text), &count) || count < 1)
        return err_field(err, source, "%s must be a whole number of at least 1, not '%.*s'.", source,
                         QUOTED(span_of(text)));
    if (s->most > 0 && (size_t)count > s->most)
        return err_field(err, source, "%s can be at most %zu, not %s.", source, s->most, text);
    *out = (size_t)count;
    return ERR_OK;
}

static err_code parse_text(const setting *s, const char *text, const char *source, const char **out,
                           err_info *err)
{
    *out = text;
    if (!s->choices)
        return ERR_OK;
    size_t count = 0;
    for (; s->choices[count]; count++)
        if (strcmp(text, s->choices[count]) == 0)
            return ERR_OK;
    char kind[2 * NAME_MAX_SIZE];
    snprintf(kind, sizeof kind, "%s value", source);
    return err_unknown(err, source, kind, text, s->choices, count);
}

static err_code add_range(span range, const char *source, ip_ranges *out, err_info *err)
{
    if (out->count == MAX_IP_RANGES)
        return err_field(err, source, "%s can have at most %d ranges.", source, MAX_IP_RANGES);
    if (!ip_range_parse(range, &out->items[out->count++]))
        return err_field(err, source, "%s must be a range such as 10.0.0.0/8 or fd00::/8, not '%.*s'.",
                         source, QUOTED(range));
    return ERR_OK;
}

static err_code add_origin(span origin, const char *source, origin_list *out, err_info *err)
{
    if (out->count == MAX_ORIGINS)
        return err_field(err, source, "%s can have at most %d origins.", source, MAX_ORIGINS);
    const char *end = origin.data + origin.size, *host = memmem(origin.data, origin.size, "://", 3);
    if (!host || host + 3 == end || memchr(host + 3, '/', end - host - 3) ||
        memchr(origin.data, '*', origin.size))
        return err_field(err, source,
                         "%s must be one origin with no path, such as https://shop.example, not '%.*s'.",
                         source, QUOTED(origin));
    out->items[out->count++] = origin;
    return ERR_OK;
}

/* Adds the items of a list with commas. */
static err_code parse_list(const setting *s, const char *text, const char *source, void *list, err_info *err)
{
    static const char separators[] = ", ";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        span item = {text, strcspn(text, separators)};
        TRY(s->kind == KIND_RANGES ? add_range(item, source, list, err)
                                   : add_origin(item, source, list, err));
        text += item.size;
    }
    return ERR_OK;
}

/* `source` is the flag or the variable that `text` came from. */
static err_code assign(const setting *s, const char *text, const char *source, config *out, err_info *err)
{
    void *field = (char *)out + s->offset;
    if (s->kind == KIND_TEXT)
        return parse_text(s, text, source, field, err);
    if (s->kind == KIND_SIZE)
        return parse_size(text, source, field, err);
    if (s->kind == KIND_RANGES || s->kind == KIND_ORIGINS)
        return parse_list(s, text, source, field, err);
    return parse_count(s, text, source, field, err);
}

static err_code read_defaults(config *out, err_info *err)
{
    machine available = machine_available();
    *out =
        (config){.threads = size_min(available.cores, MAX_THREADS), .memory_limit = available.memory / 4 * 3};
    for (const setting *s = settings; s < settings + COUNT_OF(settings); s++)
        if (s->fallback)
            TRY(assign(s, s->fallback, s->flag, out, err));
    return ERR_OK;
}

/* An empty variable counts as unset, since that is how compose files pass on one that is. */
static err_code read_variable(const setting *s, config *out, err_info *err)
{
    char name[NAME_MAX_SIZE];
    snprintf(name, sizeof name, "KINDRED_%s", s->flag + strlen("--"));
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    const char *text = getenv(name);
    return text && *text ? assign(s, text, name, out, err) : ERR_OK;
}

/* An empty key is refused: whoever set it meant the server to be locked. */
static err_code read_key(config *out, err_info *err)
{
    const char *key = getenv(KEY_VARIABLE);
    if (!key)
        return ERR_OK;
    size_t length = 0;
    while (isgraph((unsigned char)key[length]))
        length++;
    if (key[length] || length < MIN_KEY_LENGTH)
        return err_field(err, KEY_VARIABLE,
                         KEY_VARIABLE " must be at least %d ASCII characters, with no spaces. "
                                      "Make one with `openssl rand -hex 24`.",
                         MIN_KEY_LENGTH);
    out->api_key = key;
    return ERR_OK;
}

static const setting *find_flag(const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (strcmp(flag, settings[i].flag) == 0)
            return &settings[i];
    return nullptr;
}

static err_code refuse_flag(const char *flag, err_info *err)
{
    if (strcmp(flag, "--api-key") == 0)
        return err_field(err, flag, "Set the key in " KEY_VARIABLE ": other users can see a flag with `ps`.");
    const char *flags[COUNT_OF(settings)];
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        flags[i] = settings[i].flag;
    return err_unknown(err, flag, "flag", flag, flags, COUNT_OF(flags));
}

/* Takes both "--flag value" and "--flag=value". */
static err_code read_flags(int argc, char **argv, config *out, err_info *err)
{
    bool seen[COUNT_OF(settings)] = {};
    for (int i = 0; i < argc; i++) {
        const char *equals = strchrnul(argv[i], '=');
        char flag[NAME_MAX_SIZE];
        snprintf(flag, sizeof flag, "%.*s", (int)(equals - argv[i]), argv[i]);
        const setting *s = find_flag(flag);
        if (!s)
            return refuse_flag(flag, err);

        const char *text = "";
        if (*equals)
            text = equals + 1;
        else if (i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            text = argv[++i];
        if (!*text)
            return err_field(err, flag, "%s needs a value.", flag);
        /* Repeated flags add up, but replace what the variable gave. */
        if (s->kind == KIND_RANGES && !seen[s - settings])
            out->webhook_allow.count = 0;
        if (s->kind == KIND_ORIGINS && !seen[s - settings])
            out->cors_origins.count = 0;
        seen[s - settings] = true;
        TRY(assign(s, text, flag, out, err));
    }
    return ERR_OK;
}

err_code config_parse(int argc, char **argv, config *out, err_info *err)
{
    TRY(read_defaults(out, err));
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        TRY(read_variable(&settings[i], out, err));
    TRY(read_key(out, err));
    return read_flags(argc, argv, out, err);
}

void config_print_help(FILE *out)
{
    fputs("Flags:\n", out);
    for (const setting *s = settings; s < settings + COUNT_OF(settings); s++) {
        char usage[NAME_MAX_SIZE];
        snprintf(usage, sizeof usage, "%s %s", s->flag, placeholders[s->kind]);
        fprintf(out, "  %-27s %s", usage, s->help);
        if (s->fallback)
            fprintf(out, " (default: %s)", s->fallback);
        fputc('\n', out);
    }
    fputs("\nA SIZE is in bytes, or ends in K, M, G or T (powers of 1024).\n"
          "Each flag has a twin in the environment, such as KINDRED_MAX_ROWS; the flag wins.\n" KEY_VARIABLE
          " sets the key that clients send as `Authorization: Bearer KEY`.\n"
          "Without a key, the server listens on loopback only.\n",
          out);
}
