#include "server/routes/request.h"

#include "base/text.h"
#include "server/routes/reply.h"
#include "table/read/packing.h"

enum { LONGEST_IDEMPOTENCY_KEY = 255 };

static err_code parse_object(span text, arena *a, json_t **out, err_info *err)
{
    const span byte_order_mark = span_of("\xef\xbb\xbf");
    if (text.size >= byte_order_mark.size &&
        memcmp(text.data, byte_order_mark.data, byte_order_mark.size) == 0)
        text = (span){text.data + byte_order_mark.size, text.size - byte_order_mark.size};
    TRY(json_parse(text_trim(text).size > 0 ? text : span_of("{}"), a, out, err));
    return json_is_object(*out) ? ERR_OK : err_set(err, ERR_INVALID, "The body must be a JSON object.");
}

err_code request_object(http_call *call, json_t **out, err_info *err)
{
    buffer scratch = {};
    span text;
    err_code code = spool_view(&call->body, 0, call->body.size, &scratch, &text, err);
    if (code == ERR_OK)
        code = parse_object(text, call->arena, out, err);
    buffer_destroy(&scratch);
    return code;
}

/* The reader tells gzip by its first bytes, so the header only has to rule out the other codings. */
static err_code check_content_encoding(const http_call *call, err_info *err)
{
    const char *header = http_header(call, "Content-Encoding");
    span coding = text_trim(span_of(header ? header : ""));
    if (coding.size == 0 || text_is(coding, "gzip") || text_is(coding, "x-gzip") ||
        text_is(coding, "identity"))
        return ERR_OK;
    return err_set(err, ERR_UNSUPPORTED, "Content-Encoding can be gzip or identity, not '%.*s'.",
                   QUOTED(coding));
}

err_code request_rows(const http_call *call, read_request *out, err_info *err)
{
    TRY(check_content_encoding(call, err));
    *out = (read_request){.body = &call->body, .content_type = http_header(call, "Content-Type")};
    return read_options_parse(call->options, call->option_count, call->arena, &out->options, err);
}

static void release_buffer(void *b)
{
    buffer_destroy(b);
}

err_code request_file(const http_call *call, arena *a, span *out, err_info *err)
{
    buffer *scratch = arena_adopt(a, arena_zeroed(a, 1, sizeof *scratch), release_buffer);
    if (!scratch)
        return err_nomem(err);
    const char *content_type = http_header(call, "Content-Type");
    source file = source_of(&call->body);
    if (is_multipart(content_type))
        TRY(multipart_find_file(content_type, &file, err));
    return source_view(&file, 0, file.size, scratch, out, err);
}

static bool is_server_option(const char *name)
{
    static const char *const names[] = {TABLE_OPTION_NAMES, READ_OPTION_NAMES, "notify"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(name, names[i], strcspn(names[i], "*")) == 0)
            return true;
    return false;
}

err_code request_model_options(const http_call *call, const name_value **out, size_t *count, err_info *err)
{
    name_value *options = arena_array(call->arena, call->option_count, sizeof *options);
    if (!options)
        return err_nomem(err);
    *out = options;
    *count = 0;
    for (size_t i = 0; i < call->option_count; i++)
        if (!is_server_option(call->options[i].name))
            options[(*count)++] = call->options[i];
    return ERR_OK;
}

err_code request_idempotency_key(const http_call *call, const char **out, err_info *err)
{
    *out = http_header(call, "Idempotency-Key");
    if (!*out)
        return ERR_OK;
    span key = span_of(*out);
    if (key.size == 0 || key.size > LONGEST_IDEMPOTENCY_KEY || text_valid_prefix(key) < key.size)
        return err_field(err, "Idempotency-Key", "An Idempotency-Key is text of 1 to %d bytes.",
                         LONGEST_IDEMPOTENCY_KEY);
    return ERR_OK;
}

err_code request_flag(const http_call *call, const char *name, bool *out, err_info *err)
{
    const char *value = http_option(call, name);
    *out = false;
    return value ? option_read_flag((name_value){name, value}, out, err) : ERR_OK;
}
