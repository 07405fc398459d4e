/* The columns that a job names for order lines: checked where they are given, and guessed where not. */
#include <ctype.h>

#include "ml/segments/orders.h"

bool orders_are_named(const order_params *params)
{
    return params->customer || params->date || params->amount || params->quantity || params->price ||
           params->order || params->item || params->item_name || params->as_of != MISSING_INTEGER ||
           json_array_size(params->exclude_items) > 0;
}

/* Guessing. Names are compared by their letters and digits alone, in lower case, and the likeliest is first.
 */

static const char *const customer_ids[] = {"customerid",   "customerno",   "customernumber", "customerkey",
                                           "customercode", "custid",       "clientid",       "userid",
                                           "memberid",     "membernumber", "buyerid",        "shopperid",
                                           "kundennummer", "kundennr",     "kundenid",       nullptr};

/* These may repeat in a sound table of customers. */
static const char *const customer_labels[] = {"customer",     "customeremail", "email", "billingemail",
                                              "customername", "client",        "user",  "emailbilling",
                                              "emailaddress", "kunde",         nullptr};

static const char *const dates[] = {
    "orderdate", "invoicedate", "transactiondate", "purchasedate",   "createdat", "orderedat", "date",
    "timestamp", "paidat",      "bestelldatum",    "rechnungsdatum", "datum",     nullptr};
static const char *const quantities[] = {"quantity", "lineitemquantity", "qty",  "units",
                                         "menge",    "anzahl",           nullptr};
static const char *const prices[] = {"unitprice", "lineitemprice", "itemprice", "price",
                                     "itemcost",  "einzelpreis",   "preis",     nullptr};
static const char *const amounts[] = {"amount",     "linetotal",   "total", "totalamount", "totalprice",
                                      "ordertotal", "ordervalue",  "sales", "revenue",     "betrag",
                                      "umsatz",     "gesamtpreis", nullptr};
static const char *const orders[] = {
    "orderid", "orderno",       "ordernumber",   "invoiceno", "invoicenumber",   "invoiceid",   "invoice",
    "order",   "transactionid", "bestellnummer", "bestellnr", "rechnungsnummer", "rechnungsnr", nullptr};
static const char *const items[] = {"sku",    "lineitemsku", "stockcode",     "productid", "productcode",
                                    "itemid", "item",        "artikelnummer", "artikelnr", nullptr};
static const char *const item_names[] = {"productname", "itemname", "lineitemname", "description",
                                         "product",     "artikel",  "bezeichnung",  nullptr};

static bool is_spelled(const char *name, const char *word)
{
    for (; *name; name++) {
        bool is_mark = (unsigned char)*name < 0x80 && !isalnum((unsigned char)*name);
        if (!is_mark && tolower((unsigned char)*name) != *word++)
            return false;
    }
    return *word == '\0';
}

static const column *find_named(const table *schema, const char *const *words)
{
    for (; *words; words++)
        for (size_t i = 0; i < schema->column_count; i++)
            if (is_spelled(schema->columns[i]->name, *words))
                return schema->columns[i];
    return nullptr;
}

static const column *find_numbers(const table *schema, const char *const *words)
{
    const column *c = find_named(schema, words);
    return c && (c->type == COLUMN_INTEGER || c->type == COLUMN_NUMBER) ? c : nullptr;
}

static const column *guess_date(const table *schema)
{
    const column *date = find_named(schema, dates);
    for (size_t i = 0; !date && i < schema->column_count; i++)
        if (schema->columns[i]->type == COLUMN_DATETIME)
            date = schema->columns[i];
    return date;
}

static const column *guess_customer(const table *schema)
{
    const column *id = find_named(schema, customer_ids);
    return id ? id : find_named(schema, customer_labels);
}

static order_params guess_params(const table *schema, const column *customer)
{
    order_params guess = {
        .customer = customer,
        .date = guess_date(schema),
        .quantity = find_numbers(schema, quantities),
        .price = find_numbers(schema, prices),
        .order = find_named(schema, orders),
        .item = find_named(schema, items),
        .item_name = find_named(schema, item_names),
    };
    /* Beside a quantity and a price, a total is often the whole order's, repeated on each of its lines. */
    if (!guess.quantity || !guess.price) {
        const column *amount = find_numbers(schema, amounts);
        guess.amount = amount ? amount : guess.price;
        guess.quantity = guess.price = nullptr;
    }
    if (!guess.item) {
        guess.item = guess.item_name;
        guess.item_name = nullptr;
    }
    if (!guess.order && table_find(schema, "Lineitem name"))
        guess.order = table_find(schema, "Name"); /* Shopify's "#1001". */
    return guess;
}

static bool is_complete(const order_params *params)
{
    return params->customer && params->date && (params->amount || (params->quantity && params->price));
}

static json_t *with_column(json_t *params, const char *role, const column *c, bool is_needed)
{
    return c || is_needed ? json_with(params, role, json_string(c ? c->name : "...")) : params;
}

static json_t *describe(const order_params *guess, bool marks_gaps)
{
    json_t *params = with_column(json_object(), "customer", guess->customer, marks_gaps);
    params = with_column(params, "date", guess->date, marks_gaps);
    params = with_column(params, "order", guess->order, false);
    params = with_column(params, "amount", guess->amount, marks_gaps && !guess->quantity);
    params = with_column(params, "quantity", guess->quantity, false);
    params = with_column(params, "price", guess->price, false);
    params = with_column(params, "item", guess->item, false);
    return with_column(params, "item_name", guess->item_name, false);
}

json_t *orders_guess(const table *schema)
{
    order_params guess = guess_params(schema, guess_customer(schema));
    return describe(&guess, false);
}

/* Ends the message of `err` with the `params` to send, in which dots stand for what could not be guessed. */
static err_code suggest(const order_params *guess, err_info *err)
{
    json_t *params = describe(guess, true);
    size_t used = strlen(err->detail), room = sizeof err->detail - used - 1;
    size_t size = params ? json_dumpb(params, err->detail + used, room, JSON_COMPACT) : 0;
    err->detail[size <= room ? used + size : used] = '\0';
    json_decref(params);
    return ERR_INVALID;
}

/* Checking. */

static err_code check_complete(const ml_spec *spec, const order_params *params, err_info *err)
{
    if (params->amount && (params->quantity || params->price))
        return err_field(err, "amount", "Name either 'amount', or 'quantity' and 'price', but not both.");
    if (!params->item && (params->item_name || json_array_size(params->exclude_items) > 0))
        return err_field(err, "item", "'%s' needs 'item', the column that says what was bought.",
                         params->item_name ? "item_name" : "exclude_items");
    if (is_complete(params))
        return ERR_OK;
    const char *absent = "amount";
    if (!params->customer || !params->date)
        absent = params->customer ? "date" : "customer";
    else if (params->quantity || params->price)
        absent = params->quantity ? "price" : "quantity";
    err_field(err, absent,
              "'%s' is missing. Order lines need the columns 'customer', 'date', and 'amount' or else "
              "'quantity' and 'price'. Try \"params\":",
              absent);
    order_params guess =
        guess_params(spec->schema, params->customer ? params->customer : guess_customer(spec->schema));
    return suggest(&guess, err);
}

static const char *field_for_tables(const ml_spec *spec)
{
    if (spec->id)
        return "id";
    if (spec->target)
        return "target";
    if (spec->features->column_count > 0)
        return "features";
    if (spec->exclude->column_count > 0)
        return "exclude";
    return spec->keep->column_count > 0 ? "keep" : nullptr;
}

err_code orders_plan(ml_spec *spec, const order_params *params, err_info *err)
{
    TRY(check_complete(spec, params, err));
    const char *field = field_for_tables(spec);
    if (field)
        return err_field(err, field,
                         "'%s' does not apply to order lines: each customer is known by 'customer', and "
                         "described by recency, frequency and monetary value. Leave it out.",
                         field);
    TRY(column_demand_dates(params->date, "date", err));
    if (params->amount)
        return column_demand_numbers(params->amount, "amount", err);
    TRY(column_demand_numbers(params->quantity, "quantity", err));
    return column_demand_numbers(params->price, "price", err);
}

/* The column that must not repeat in a table of customers, or null. */
static const column *column_to_check(const ml_spec *spec)
{
    const column *customer = guess_customer(spec->schema);
    if (!customer || (spec->id && spec->id != customer) || table_find(spec->exclude, customer->name))
        return nullptr;
    order_params guess = guess_params(spec->schema, customer);
    return find_named(spec->schema, customer_ids) || is_complete(&guess) ? customer : nullptr;
}

void orders_plan_check(ml_spec *spec)
{
    spec_need(spec, column_to_check(spec));
}

typedef struct {
    size_t count, first_row;
} repeats;

static repeats find_repeats(const groups *customers, size_t rows)
{
    repeats found = {};
    for (size_t row = 0, seen = 0; row < rows; row++) {
        if (customers->of_row[row] == seen)
            seen++;
        else if (customers->of_row[row] != NO_GROUP && found.count++ == 0)
            found.first_row = row;
    }
    return found;
}

enum { ROWS_PER_STRAY_REPEAT = 20 };

err_code orders_check_absent(ml_training *training, err_info *err)
{
    const column *customer = column_to_check(training->spec);
    if (!customer)
        return ERR_OK;
    size_t rows = training->data->rows;
    groups customers;
    TRY(groups_find(table_find(training->data, customer->name), training->scratch, &customers, err));
    repeats found = find_repeats(&customers, rows);
    if (found.count == 0)
        return ERR_OK;

    order_params guess = guess_params(training->spec->schema, customer);
    bool are_few = found.count <= 1 + rows / ROWS_PER_STRAY_REPEAT;
    if (are_few && !(guess.order && is_complete(&guess))) {
        char scratch[NUMBER_TEXT_MAX];
        span id = column_spell(customers.ids, customers.of_row[found.first_row], scratch);
        err_field(err, "dataset",
                  "A table of customers has one row for each, but '%s' has %zu %s: row %zu repeats '%.*s'. "
                  "Remove them, or put the column in 'exclude' to treat every row as a customer.",
                  customer->name, found.count, found.count == 1 ? "duplicate" : "duplicates",
                  found.first_row + 1, QUOTED(id));
        err->row = found.first_row + 1;
    } else {
        err_field(err, "params",
                  "'%s' repeats (%zu customers in %zu rows), so these look like order lines. Name their "
                  "columns: \"params\":",
                  customer->name, customers.count, rows);
        suggest(&guess, err);
    }
    return err_at_column(err, customer->name);
}
