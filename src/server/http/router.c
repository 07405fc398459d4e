#include "server/http/router.h"

#include <assert.h>

#include "base/text.h"
#include "server/http/url.h"

/* Gives the rest of the pattern if its next part is `literal`, and otherwise null. */
static const char *skip_literal(const char *pattern, span literal)
{
    for (size_t i = 0; i < literal.size; i++)
        if (pattern[i] != literal.data[i] || pattern[i] == '/')
            return nullptr;
    return pattern + literal.size;
}

static bool matches(const char *pattern, const url_path *path, const char *captures[HTTP_MAX_CAPTURES])
{
    size_t captured = 0;
    for (size_t i = 0; i < path->count; i++) {
        span segment = path->segments[i];
        if (*pattern++ != '/')
            return false;
        if (*pattern != '{') {
            pattern = skip_literal(pattern, segment);
        } else {
            assert(captured < HTTP_MAX_CAPTURES);
            captures[captured++] = segment.data;
            pattern = segment.size > 0 ? strchrnul(pattern, '/') : nullptr;
        }
        if (!pattern)
            return false;
    }
    while (captured < HTTP_MAX_CAPTURES)
        captures[captured++] = nullptr;
    return *pattern == '\0';
}

/* The first pattern that matches owns the path, so that GET .../predict is a wrong method and not a table. */
static const char *owning_pattern(const http_setup *setup, const url_path *path, http_call *call)
{
    for (size_t i = 0; i < setup->route_count; i++)
        if (matches(setup->routes[i].pattern, path, call->captures))
            return setup->routes[i].pattern;
    return nullptr;
}

/* The methods of the routes with that pattern, as an Allow header lists them; null when out of memory. */
static const char *list_methods(const http_setup *setup, const char *pattern, http_call *call)
{
    const char *list = "";
    for (size_t i = 0; list && i < setup->route_count; i++) {
        const http_route *route = &setup->routes[i];
        if (strcmp(route->pattern, pattern) != 0)
            continue;
        const char *methods = strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method;
        list = arena_printf(call->arena, "%s%s%s", list, *list ? ", " : "", methods);
    }
    return list;
}

err_code router_find(const http_setup *setup, const char *method, http_call *call, route_match *out,
                     err_info *err)
{
    *out = (route_match){};
    url_path path;
    TRY(url_split_path(call->path, call->arena, &path, err));
    const char *pattern = owning_pattern(setup, &path, call);
    if (!pattern)
        return err_set(err, ERR_NOT_FOUND, "There is nothing at '%.*s'. /openapi.yaml lists the paths.",
                       QUOTED(span_of(call->path)));
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (size_t i = 0; i < setup->route_count; i++) {
        const http_route *route = &setup->routes[i];
        if (strcmp(route->method, wanted) == 0 && strcmp(route->pattern, pattern) == 0) {
            out->route = route;
            return ERR_OK;
        }
    }

    out->allow = list_methods(setup, pattern, call);
    if (!out->allow)
        return err_nomem(err);
    return err_set(err, ERR_METHOD, "'%.*s' does not take %.*s. Use %s.", QUOTED(span_of(call->path)),
                   QUOTED(span_of(method)), out->allow);
}

/* Whether `known` is a family such as "where.*", and `name` one of it. */
static bool is_in_family(const char *name, const char *known)
{
    size_t stem = strcspn(known, "*");
    return known[stem] == '*' && strncmp(name, known, stem) == 0 && name[stem] != '\0';
}

/* The call holds the options that came before `name`. */
static err_code check_option(const http_route *route, const http_call *call, const char *name, err_info *err)
{
    size_t count = 0;
    for (; route->options && route->options[count]; count++) {
        if (is_in_family(name, route->options[count]))
            return ERR_OK;
        if (strcmp(name, route->options[count]) != 0)
            continue;
        if (http_option(call, name))
            return err_field(err, name, "The option '%s' is given twice. Give it once.", name);
        return ERR_OK;
    }
    return err_unknown(err, name, "option", name, route->options, count);
}

static enum MHD_Result collect_option(void *context, [[maybe_unused]] enum MHD_ValueKind kind,
                                      const char *name, const char *value)
{
    name_value **next = context;
    if (*name || value) /* Two ampersands in a row hold no option. */
        *(*next)++ = (name_value){name, value ? value : ""};
    return MHD_YES;
}

err_code router_read_options(const http_route *route, struct MHD_Connection *connection, http_call *call,
                             err_info *err)
{
    int count = MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, nullptr, nullptr);
    if (count <= 0)
        return ERR_OK;
    name_value *options = arena_array(call->arena, (size_t)count, sizeof *options);
    if (!options)
        return err_nomem(err);
    name_value *end = options;
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, collect_option, &end);

    call->options = options;
    for (name_value *option = options; option < end; option++) {
        span name, value;
        TRY(url_decode(span_of(option->name), call->arena, &name, err));
        TRY(url_decode(span_of(option->value), call->arena, &value, err));
        TRY(check_option(route, call, name.data, err));
        *option = (name_value){name.data, value.data};
        call->option_count++;
    }
    return ERR_OK;
}

const char *http_option(const http_call *call, const char *name)
{
    return option_find(call->options, call->option_count, name);
}
