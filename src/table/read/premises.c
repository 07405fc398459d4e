#include "table/read/premises.h"

#include "table/read/binding.h"

err_code premises_open(const read_request *request, const layout *l, arena *a, premise_book *out,
                       err_info *err)
{
    const read_options *options = &request->options;
    bool is_csv = l->form == FORM_CSV;
    *out =
        (premise_book){.common = {.given = {.decimal = options->decimal, .date_order = options->date_order},
                                  .likely_decimal = is_csv && l->csv.delimiter == ';' ? ',' : '.',
                                  .is_json = !is_csv}};
    out->base = request->base ? table_binding_new(a, request->base) : nullptr;
    if (request->base && !out->base)
        return err_nomem(err);
    if (options->type_count == 0)
        return ERR_OK;
    table *chosen = table_new(a, 0);
    for (size_t i = 0; i < options->type_count; i++)
        table_add(chosen, options->types[i].name, options->types[i].type);
    TRY(arena_status(a, err));
    out->chosen = table_binding_new(a, chosen);
    return out->chosen ? ERR_OK : err_nomem(err);
}

static err_code find_in(const table_binding *b, span name, const column **out, err_info *err)
{
    size_t index = NOT_FOUND;
    if (b)
        TRY(binding_find(b, name, 0, &index, err));
    *out = index == NOT_FOUND ? nullptr : b->schema->columns[index];
    return ERR_OK;
}

err_code premises_find_base(const premise_book *book, span name, const column **out, err_info *err)
{
    return find_in(book->base, name, out, err);
}

premises premises_of_column(const premise_book *book, const column *schema)
{
    premises p = book->common;
    if (!p.given.decimal)
        p.given.decimal = schema->format.decimal;
    if (!p.given.date_order)
        p.given.date_order = schema->format.date_order;
    p.given.has_date_numbers = schema->format.has_date_numbers;
    return p;
}

static bool widens_to(const column *base, column_type type)
{
    if (base->format.is_blank || base->type == type || type == COLUMN_TEXT)
        return true;
    return base->type == COLUMN_INTEGER && type == COLUMN_NUMBER && !base->format.has_long_integers;
}

err_code premises_start(const premise_book *book, span name, evidence *out, err_info *err)
{
    const column *base, *chosen;
    TRY(find_in(book->base, name, &base, err));
    TRY(find_in(book->chosen, name, &chosen, err));
    *out = (evidence){.premises = base ? premises_of_column(book, base) : book->common};
    out->premises.given.has_date_numbers |= name_suggests_date(name);
    out->premises.has_stored_values = base && !base->format.is_blank;
    if (base)
        evidence_add_column(out, base);
    if (!chosen)
        return ERR_OK;
    if (base && !widens_to(base, chosen->type))
        return err_column(err, base->name, "'%s' is stored as %s, which an append cannot turn into %s.",
                          base->name, column_type_name(base->type), column_type_name(chosen->type));
    evidence_add_column(out, chosen);
    out->premises.is_chosen = true;
    out->premises.chosen = chosen->type;
    out->premises.given.has_date_numbers |= chosen->type == COLUMN_DATETIME;
    return ERR_OK;
}
