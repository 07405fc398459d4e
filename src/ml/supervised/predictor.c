#include "ml/supervised/predictor.h"

err_code learning_open(ml_opening *opening, err_info *err)
{
    predictor *p = arena_zeroed(opening->arena, 1, sizeof *p);
    if (!p)
        return err_nomem(err);
    const table *classes = artifact_find(opening->artifact, CLASSES_TABLE);
    p->classes = classes ? table_find(classes, "class") : nullptr;
    if (!p->classes || p->classes->rows > MOST_CLASSES || p->classes->type > COLUMN_DATETIME)
        return artifact_damaged(CLASSES_TABLE, err);
    p->learner = opening->algorithm->variant;
    TRY(encoder_open(opening->artifact, opening->arena, &p->encoder, err));
    TRY(p->learner->open(opening, &p->encoder, p->classes->rows, err));
    p->state = opening->state;
    opening->state = p;
    encoder_add_inputs(&p->encoder, opening->inputs);
    return ERR_OK;
}

err_code predictor_run(const predictor *p, const table *rows, team *t, arena *a, outcomes *out,
                       encoded_rows *bound, err_info *err)
{
    *out = (outcomes){.rows = rows->rows, .class_count = p->classes->rows};
    if (out->class_count == 0) {
        out->values = arena_array(a, out->rows, sizeof *out->values);
    } else {
        out->classes = arena_array(a, out->rows, sizeof *out->classes);
        out->probabilities = arena_array(a, out->rows * out->class_count, sizeof *out->probabilities);
    }
    TRY(arena_status(a, err));
    return p->learner->predict(p->state, rows, t, a, out, bound, err);
}

static void add_classes(const column *classes, const outcomes *predicted, table *fields)
{
    arena *a = fields->arena;
    if (classes->type == COLUMN_TEXT && !classes->codes) {
        column_set_codes(table_share(fields, "prediction", classes), predicted->classes, predicted->rows);
        return;
    }
    table_share(fields, "prediction", column_take(a, classes, predicted->classes, predicted->rows));
}

void predictor_add_fields(const predictor *p, const outcomes *predicted, table *fields)
{
    arena *a = fields->arena;
    size_t rows = predicted->rows;
    if (predicted->class_count == 0) {
        table_share(fields, "prediction",
                    &(column){.type = COLUMN_NUMBER, .rows = rows, .numbers = predicted->values});
        return;
    }
    add_classes(p->classes, predicted, fields);
    table *by_class = table_new(a, rows);
    for (size_t c = 0; c < predicted->class_count; c++) {
        char scratch[NUMBER_TEXT_MAX];
        column chances = {.type = COLUMN_FLOAT, .rows = rows, .floats = predicted->probabilities + c * rows};
        table_share(by_class, arena_string(a, column_spell(p->classes, c, scratch)), &chances);
    }
    if (by_class)
        table_share(fields, "probabilities",
                    &(column){.type = COLUMN_STRUCT,
                              .rows = rows,
                              .children = by_class->columns,
                              .child_count = by_class->column_count});
}

err_code learning_predict(const void *state, const ml_question *question, table *answers, err_info *err)
{
    const predictor *p = state;
    outcomes predicted;
    encoded_rows bound;
    TRY(predictor_run(p, question->rows, question->team, answers->arena, &predicted, &bound, err));
    predictor_add_fields(p, &predicted, answers);
    encoder_add_warnings(&p->encoder, &bound, nullptr, answers);
    return ERR_OK;
}
