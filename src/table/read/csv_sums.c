#include "table/read/csv_sums.h"

#include <math.h>

#include "base/number.h"

enum {
    VIEW_BYTES = KIB(256),
    PATIENCE_ROWS = 16, /* After these, a sum far past the total is not expected to come back. */
    FAR_PAST = 4,
    FEWEST_TERMS = 3,
    MANY_TERMS = 5,
};

/* A sum and its total may differ by the rounding of each term to cents. */
static const double ROUNDING = 0.005;

typedef struct {
    bool is_claimed; /* The line has an amount in this column. */
    double total, sum;
    size_t terms;  /* That are not 0. */
    size_t values; /* Cells that are not empty. */
    double last_term;
    bool is_varied; /* Ten 1s and then a 10 are more likely an outlier than a total. */
    span cell;
} column_sum;

typedef struct {
    const csv_dialect *dialect;
    column_sum *columns;
    span **targets;
    size_t rows;
    bool is_refuted;
} summation;

/* Roughly, since the column's format is not known yet: a last mark is decimal unless three digits follow. */
static bool read_amount(span cell, double *out)
{
    if (number_parse_double(cell, out))
        return true;
    if (look_of_cell(cell) != LOOK_AMOUNT)
        return false;
    double digits = 0, scale = 0, sign = 1;
    for (size_t i = 0; i < cell.size; i++) {
        char c = cell.data[i];
        if (c >= '0' && c <= '9') {
            digits = digits * 10 + (c - '0');
            scale *= 10;
        } else if (c == '.' || c == ',') {
            scale = 1;
        } else if (c == '-' || c == '(') {
            sign = -1;
        }
    }
    *out = sign * digits / (scale == 0 || scale == 1000 ? 1 : scale);
    return true;
}

static void add_row(summation *s)
{
    s->rows++;
    for (size_t i = 0; i < s->dialect->width; i++) {
        column_sum *c = &s->columns[i];
        double term;
        c->values += c->cell.size > 0;
        if (c->is_claimed && read_amount(c->cell, &term)) {
            c->sum += term;
            c->is_varied |= c->terms > 0 && term != c->last_term;
            c->last_term = term;
            c->terms += term != 0;
            s->is_refuted |= s->rows >= PATIENCE_ROWS && fabs(c->sum) > FAR_PAST * fabs(c->total);
        }
        c->cell.size = 0;
    }
}

/* Leaves the cursor after the last whole row. A faulty row is left for the reader of rows to report. */
static err_code add_view(summation *s, cursor *c)
{
    const char *first = c->at;
    while (c->at < c->end && !s->is_refuted) {
        const char *start = c->at;
        csv_shape shape;
        err_code rc = csv_split_row(c, s->dialect->delimiter, s->targets, s->dialect->width, 0, &shape);
        if (rc != ERR_OK) {
            s->is_refuted = !c->is_cut || start == first;
            c->at = start;
            return rc == ERR_NOMEM ? rc : ERR_OK;
        }
        if (shape.count > 1 || s->dialect->width == 1)
            add_row(s);
    }
    return ERR_OK;
}

static err_code add_rows(summation *s, const source *rows, size_t offset, const cursor *like)
{
    buffer scratch = {};
    err_code rc = ERR_OK;
    while (rc == ERR_OK && offset < rows->size && !s->is_refuted) {
        span view;
        rc = source_view(rows, offset, VIEW_BYTES, &scratch, &view, like->err);
        if (rc != ERR_OK)
            break;
        cursor c = cursor_over(view, offset + view.size == rows->size, like->limits, arena_new(), like->err);
        rc = c.arena ? add_view(s, &c) : err_nomem(c.err);
        arena_free(c.arena);
        offset += (size_t)(c.at - view.data);
    }
    buffer_destroy(&scratch);
    return rc;
}

static bool adds_up(const column_sum *c)
{
    bool is_whole = c->sum == floor(c->sum) && c->total == floor(c->total);
    double slack = is_whole ? 0 : fmin(ROUNDING * sqrt((double)c->terms + 1), fabs(c->total) * 1e-4);
    return fabs(c->sum - c->total) <= slack;
}

/* One sum may be chance. Two long ones are not, nor is one beside a gap in a column that is otherwise full.
 */
static sums_verdict judge(const summation *s, const csv_line *line)
{
    size_t sums = 0, sure_sums = 0, gaps = 0;
    for (size_t i = 0; i < s->dialect->width; i++) {
        const column_sum *c = &s->columns[i];
        if (c->is_claimed && !adds_up(c))
            return SUMS_NO;
        sums += c->is_claimed && c->terms >= FEWEST_TERMS;
        sure_sums += c->is_varied && c->terms >= MANY_TERMS;
        gaps += c->values == s->rows && (i >= line->count || line->cells[i].size == 0);
    }
    if (sums == 0)
        return SUMS_NO;
    return gaps > 0 || sure_sums >= 2 ? SUMS_YES : SUMS_PERHAPS;
}

err_code csv_check_sums(const source *rows, size_t first_row, const csv_dialect *d, const csv_line *line,
                        const cursor *like, sums_verdict *out)
{
    summation s = {.dialect = d,
                   .columns = arena_zeroed(like->arena, d->width, sizeof(column_sum)),
                   .targets = arena_array(like->arena, d->width, sizeof(span *)),
                   .is_refuted = true};
    if (!s.columns || !s.targets)
        return err_nomem(like->err);
    for (size_t i = 0; i < d->width; i++) {
        column_sum *c = &s.columns[i];
        s.targets[i] = &c->cell;
        c->is_claimed = i < line->count && read_amount(line->cells[i], &c->total);
        s.is_refuted &= c->total == 0;
    }
    TRY(add_rows(&s, rows, first_row, like));
    *out = s.is_refuted ? SUMS_NO : judge(&s, line);
    return ERR_OK;
}
