/* Overwrites the people's ids and own values where a model has taken them for categories, classes
 * or items. */
#include <ctype.h>

#include "base/hash.h"
#include "base/text.h"
#include "ml/algorithm.h"
#include "ml/erasure/internal.h"

static bool has_learnt_from(const ml_erasing *e, const ml_erasure *request, const char *name)
{
    return erasure_names_column(json_object_get(e->artifact.report, "features"), name) ||
           erasure_names_column(json_object_get(request->spec, "target"), name);
}

static void add_own_values(const column *c, const dictionary *own, dictionary *secrets)
{
    for (size_t row = 0; row < c->rows; row++) {
        span value = column_text(c, row);
        if (dictionary_find(own, value) != NOT_FOUND) {
            dictionary_add(secrets, value);
            dictionary_add(secrets, text_trim(value));
        }
    }
}

err_code erasure_find_secrets(ml_erasing *e, const ml_erasure *request, err_info *err)
{
    e->secrets = dictionary_new(e->arena, 0);
    TRY(arena_status(e->arena, err));
    if (has_learnt_from(e, request, request->column))
        for (size_t i = 0; i < dictionary_count(request->ids); i++)
            dictionary_add(e->secrets, dictionary_key(request->ids, i));
    for (size_t i = 0; i < request->rows->column_count; i++) {
        const column *c = request->rows->columns[i];
        if (c->type == COLUMN_TEXT && has_learnt_from(e, request, c->name))
            add_own_values(c, request->own_values, e->secrets);
    }
    return arena_status(e->arena, err);
}

static bool is_secret(const ml_erasing *e, span text)
{
    return dictionary_find(e->secrets, text) != NOT_FOUND;
}

/* As long as before. The tilde keeps it from passing for a real value. */
static void blot(char *text, size_t size)
{
    uint64_t bits = hash_keyed((span){text, size});
    for (size_t i = 0; i < size; i++, bits = hash_mix(bits))
        text[i] = (char)(i == 0 ? '~' : 'a' + bits % 26);
}

const char *erasing_blotted(ml_erasing *e, const char *text)
{
    char *copy = is_secret(e, span_of(text)) ? arena_string(e->arena, span_of(text)) : nullptr;
    if (copy)
        blot(copy, strlen(copy));
    return copy ? copy : text;
}

/* A secret may be a whole cell, a JSON string, or the level of a term such as user=17. */
static span value_in(const ml_erasing *e, const column *c, size_t entry)
{
    span cell = column_entry(c, entry);
    if (c->type == COLUMN_JSON)
        return cell.size >= 2 && cell.data[0] == '"' ? (span){cell.data + 1, cell.size - 2} : (span){};
    const char *equals = cell.size > 0 ? memchr(cell.data, '=', cell.size) : nullptr;
    if (!equals || is_secret(e, cell))
        return cell;
    return (span){equals + 1, cell.size - (size_t)(equals + 1 - cell.data)};
}

static size_t count_text_entries(const column *c)
{
    if (c->type != COLUMN_TEXT && c->type != COLUMN_JSON)
        return 0;
    return c->codes ? c->entries : c->rows;
}

static void blot_cells(ml_erasing *e, const column *c)
{
    for (size_t i = 0; i < c->child_count; i++)
        blot_cells(e, c->children[i]);
    for (size_t i = 0; i < count_text_entries(c); i++) {
        span value = value_in(e, c, i);
        if (value.size > 0 && is_secret(e, value)) {
            blot(c->bytes + (value.data - c->bytes), value.size);
            e->is_changed = true;
        }
    }
}

/* Secrets within the names, traits and rules of groups. */

/* Anything else could be a number, or a word of JSON or SQL, and would name nobody. */
static bool stands_out(span secret)
{
    enum { SHORTEST = 4 };
    double number;
    return secret.size >= SHORTEST && !number_parse_double(secret, &number) && !text_is(secret, "true") &&
           !text_is(secret, "false") && !text_is(secret, "null");
}

/* The bytes that the secret takes as the first words of `text`, where JSON or SQL may have escaped it;
 * or 0. */
static size_t match_words(span text, span secret)
{
    size_t at = 0;
    for (size_t i = 0; i < secret.size; i++) {
        char wanted = secret.data[i];
        at += at < text.size && text.data[at] == '\\' && wanted == '"';
        if (at == text.size || tolower((unsigned char)text.data[at]) != tolower((unsigned char)wanted))
            return 0;
        at++;
        bool may_be_doubled =
            (wanted == '\'' || wanted == '\\') && i + 1 < secret.size && secret.data[i + 1] != wanted;
        at += may_be_doubled && at < text.size && text.data[at] == wanted;
    }
    return at < text.size && isalnum((unsigned char)text.data[at]) ? 0 : at;
}

static void blot_words(ml_erasing *e, const column *c, span secret)
{
    for (size_t i = 0; i < c->child_count; i++)
        blot_words(e, c->children[i], secret);
    for (size_t entry = 0; entry < count_text_entries(c); entry++) {
        char *text = c->bytes + c->offsets[entry];
        size_t size = column_entry(c, entry).size;
        for (size_t at = 0; at < size; at++) {
            bool begins_word = at == 0 || !(isalnum((unsigned char)text[at - 1]) || text[at - 1] == '\\');
            size_t length = begins_word ? match_words((span){text + at, size - at}, secret) : 0;
            if (length > 0) {
                blot(text + at, length);
                e->is_changed = true;
            }
        }
    }
}

static void blot_descriptions(ml_erasing *e, const ml_grouping *grouping)
{
    const table *groups = artifact_find(&e->artifact, grouping->groups_table);
    for (size_t i = 0; i < dictionary_count(e->secrets); i++) {
        span secret = dictionary_key(e->secrets, i);
        for (size_t c = 0; stands_out(secret) && c < groups->column_count; c++)
            blot_words(e, groups->columns[c], secret);
    }
}

void erasure_blot_secrets(ml_erasing *e)
{
    for (size_t i = 0; dictionary_count(e->secrets) > 0 && i < e->artifact.table_count; i++) {
        const named_table *t = &e->artifact.tables[i];
        for (size_t c = is_table_of_rows(t); c < t->table->column_count; c++)
            blot_cells(e, t->table->columns[c]);
    }
    if (e->algorithm->grouping)
        blot_descriptions(e, e->algorithm->grouping);
}
