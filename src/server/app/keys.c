#include "server/app/keys.h"

#include <sodium.h>

#include "base/log.h"
#include "store/keys.h"

#define KEY_PREFIX "kindred_"
enum { SECRET_BYTES = 24, LONGEST_KEY_NAME = 200 };

/* SCOPE_OPEN for a name that no key can have. */
static key_scope scope_named(const char *name)
{
    key_scope scope = SCOPE_ADMIN;
    while (scope > SCOPE_OPEN && strcmp(name, scope_names[scope]) != 0)
        scope--;
    return scope;
}

static err_code add_key(const key_record *record, key_list *keys, err_info *err)
{
    key_digest digest = {};
    json_t *models = nullptr;
    sodium_hex2bin(digest.bytes, sizeof digest.bytes, record->digest, strlen(record->digest), nullptr,
                   nullptr, nullptr);
    if (record->models)
        TRY(json_parse(span_of(record->models), keys->arena, &models, err));
    size_t number = dictionary_add(keys->digests, (span){(const char *)digest.bytes, sizeof digest.bytes});
    if (number == NOT_FOUND)
        return err_nomem(err);
    keys->grants[number] = (key_grant){scope_named(record->scope), models};
    return ERR_OK;
}

static err_code read_keys(const app *service, key_list *keys, err_info *err)
{
    key_record *records;
    size_t count;
    TRY(store_key_list(service->store, keys->arena, &records, &count, err));
    if (count > 0 && !service->config->api_key)
        return err_set(err, ERR_INVALID,
                       "The database has keys, so it is not meant to be open to every local program. Set "
                       "KINDRED_API_KEY.");
    keys->digests = dictionary_new(keys->arena, count);
    keys->grants = arena_array(keys->arena, count, sizeof *keys->grants);
    TRY(arena_status(keys->arena, err));
    for (size_t i = 0; i < count; i++)
        TRY(add_key(&records[i], keys, err));
    return ERR_OK;
}

/* In turns, so that an older list cannot replace a newer one. */
err_code keys_load(app *service, err_info *err)
{
    key_list keys = {.arena = arena_new()};
    pthread_mutex_lock(&service->keys_turn);
    err_code code = keys.arena ? read_keys(service, &keys, err) : err_nomem(err);
    if (code == ERR_OK)
        keyring_replace(&service->keys, keys);
    else
        arena_free(keys.arena);
    service->keys_are_behind = code != ERR_OK;
    pthread_mutex_unlock(&service->keys_turn);
    return code;
}

static table *describe_keys(const key_record *keys, size_t count, arena *a)
{
    static const column_spec columns[] = {{"id", COLUMN_TEXT},
                                          {"name", COLUMN_TEXT},
                                          {"scope", COLUMN_TEXT},
                                          {"models", COLUMN_JSON},
                                          {"created_at", COLUMN_DATETIME}};
    table *t = table_of(a, columns, COUNT_OF(columns));
    for (const key_record *k = keys; count-- > 0; k++)
        table_push_row(t, (table_value[]){{.text = k->id},
                                          {.text = k->name},
                                          {.text = k->scope},
                                          {.text = k->models},
                                          {k->created_at}});
    return t;
}

err_code keys_list(app *service, arena *a, table **out, err_info *err)
{
    key_record *keys;
    size_t count;
    TRY(store_key_list(service->store, a, &keys, &count, err));
    *out = describe_keys(keys, count, a);
    return arena_status(a, err);
}

static err_code read_fields(const json_t *fields, arena *a, key_record *out, err_info *err)
{
    static const char *const known[] = {"name", "scope", "models"};
    TRY(json_check_keys(fields, "field", known, COUNT_OF(known), err));
    *out = (key_record){.name = json_string_value(json_object_get(fields, "name")),
                        .scope = json_string_value(json_object_get(fields, "scope"))};
    if (!out->name || !*out->name || strlen(out->name) > LONGEST_KEY_NAME)
        return err_field(err, "name", "A key needs a 'name' of up to %d bytes, to know it by.",
                         LONGEST_KEY_NAME);
    if (!out->scope)
        return err_field(err, "scope",
                         "A key needs a 'scope': public, predict, lookup, read, write or admin.");
    if (scope_named(out->scope) == SCOPE_OPEN)
        return err_unknown(err, "scope", "scope", out->scope, scope_names + SCOPE_PUBLIC, SCOPE_ADMIN);

    const json_t *models = json_object_get(fields, "models");
    if (!models || json_is_null(models))
        return ERR_OK;
    if (scope_named(out->scope) == SCOPE_ADMIN)
        return err_field(err, "models", "An admin key cannot be limited to 'models'. Use the scope write.");
    TRY(app_check_models(models, err));
    out->models = json_text(a, models);
    return arena_status(a, err);
}

err_code keys_create(app *service, const json_t *fields, arena *a, table **out, err_info *err)
{
    if (!service->config->api_key)
        return err_set(err, ERR_CONFLICT,
                       "A server with no admin key makes no keys. Set KINDRED_API_KEY first.");
    key_record record;
    TRY(read_fields(fields, a, &record, err));

    unsigned char secret[SECRET_BYTES];
    char key[sizeof KEY_PREFIX + 2 * sizeof secret] = KEY_PREFIX, digest[2 * DIGEST_BYTES + 1];
    randombytes_buf(secret, sizeof secret);
    sodium_bin2hex(key + strlen(KEY_PREFIX), 2 * sizeof secret + 1, secret, sizeof secret);
    record.digest = sodium_bin2hex(digest, sizeof digest, key_digest_of(span_of(key)).bytes, DIGEST_BYTES);
    TRY(store_key_add(service->store, &record, a, err));
    log_field logged[] = {{"id", record.id, 0}, {"scope", record.scope, 0}};
    log_event(LOG_LEVEL_INFO, "key_made", logged, COUNT_OF(logged));

    *out = describe_keys(&record, 1, a);
    column_push_text(a, table_add(*out, "key", COLUMN_TEXT), span_of(key));
    TRY(keys_load(service, err));
    return arena_status(a, err);
}

err_code keys_revoke(app *service, const char *id, err_info *err)
{
    TRY(store_key_delete(service->store, id, err));
    log_event(LOG_LEVEL_INFO, "key_revoked", &(log_field){"id", id, 0}, 1);
    return keys_load(service, err);
}
