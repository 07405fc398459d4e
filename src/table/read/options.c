/* The query options that override the reader's guesses. */
#include <ctype.h>

#include "base/text.h"
#include "table/read.h"

typedef struct {
    const char *word;
    int value;
} choice;

/* Each list ends with the words that a refusal offers. */
static const choice delimiters[] = {
    {"comma", ','}, {"semicolon", ';'},
    {"tab", '\t'},  {"\\t", '\t'},
    {"\t", '\t'},   {"bar", '|'},
    {"pipe", '|'},  {"space", ' '},
    {" ", ' '},     {"comma, semicolon, tab, bar, space or one punctuation mark", 0}};
static const choice decimals[] = {{".", '.'}, {"point", '.'}, {"dot", '.'},
                                  {",", ','}, {"comma", ','}, {"'.' or ','", 0}};
static const choice orders[] = {{"dmy", ORDER_DMY}, {"mdy", ORDER_MDY}, {"dmy or mdy", 0}};
static const choice headers[] = {{"true", HEADER_PRESENT},
                                 {"1", HEADER_PRESENT},
                                 {"false", HEADER_ABSENT},
                                 {"0", HEADER_ABSENT},
                                 {"true or false", 0}};

static err_code choose(name_value option, const choice *choices, int *out, err_info *err)
{
    for (; choices->value != 0; choices++) {
        if (text_is(span_of(option.value), choices->word)) {
            *out = choices->value;
            return ERR_OK;
        }
    }
    return err_field(err, option.name, "'%s' is %s, not '%.80s'.", option.name, choices->word, option.value);
}

static err_code parse_delimiter(name_value option, int *out, err_info *err)
{
    *out = (unsigned char)option.value[0];
    if (ispunct(*out) && *out != '"' && option.value[1] == '\0')
        return ERR_OK;
    return choose(option, delimiters, out, err);
}

static err_code parse_skip(name_value option, read_options *out, err_info *err)
{
    int64_t lines;
    if (!number_parse_integer(span_of(option.value), &lines) || lines < 0)
        return err_field(err, "skip", "'skip' is a number of lines, not '%.80s'.", option.value);
    out->has_skip = true;
    out->skip = (size_t)lines;
    return ERR_OK;
}

static err_code parse_type(name_value option, chosen_type *out, err_info *err)
{
    const char *names[COLUMN_DATETIME + 1];
    for (size_t type = 0; type < COUNT_OF(names); type++) {
        names[type] = column_type_name((column_type)type);
        if (text_is(span_of(option.value), names[type])) {
            *out = (chosen_type){option.name + strlen(TYPE_OPTION_PREFIX), (column_type)type};
            return ERR_OK;
        }
    }
    return err_unknown(err, option.name, "type", option.value, names, COUNT_OF(names));
}

static err_code parse_option(name_value option, read_options *out, err_info *err)
{
    int value = 0;
    err_code code = ERR_OK;
    if (strcmp(option.name, "delimiter") == 0) {
        code = parse_delimiter(option, &value, err);
        out->delimiter = (char)value;
    } else if (strcmp(option.name, "decimal") == 0) {
        code = choose(option, decimals, &value, err);
        out->decimal = (char)value;
    } else if (strcmp(option.name, "date_order") == 0) {
        code = choose(option, orders, &value, err);
        out->date_order = (date_order)value;
    } else if (strcmp(option.name, "header") == 0) {
        code = choose(option, headers, &value, err);
        out->header = (header_option)value;
    } else if (strcmp(option.name, "skip") == 0) {
        code = parse_skip(option, out, err);
    } else if (strcmp(option.name, "charset") == 0) {
        out->charset = option.value;
    }
    return code;
}

err_code read_options_parse(const name_value *options, size_t count, arena *a, read_options *out,
                            err_info *err)
{
    *out = (read_options){};
    chosen_type *types = nullptr;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(options[i].name, TYPE_OPTION_PREFIX, strlen(TYPE_OPTION_PREFIX)) != 0) {
            TRY(parse_option(options[i], out, err));
            continue;
        }
        if (!types)
            out->types = types = arena_array(a, count, sizeof *types);
        if (!types)
            return err_nomem(err);
        TRY(parse_type(options[i], &types[out->type_count++], err));
    }
    return ERR_OK;
}
