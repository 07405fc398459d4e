/* Tells a column of text from one of numbers or dates that a few stray words have spoiled. */
#ifndef TABLE_READ_STRAYS_H
#define TABLE_READ_STRAYS_H

#include "table/read/evidence.h"

enum { STRAY_KINDS_MAX = 12, STRAY_BYTES_MAX = 40 };

typedef struct {
    char word[STRAY_BYTES_MAX]; /* Its start. */
    size_t size;
    size_t offset; /* In the text, of the first row that has it. */
    size_t line;   /* Worked out last, and only if it is reported. */
} stray;

/* The cells of a text column by kind. Zeroed, it has seen none. Counting ends once `e` is SAW_PLAIN_TEXT. */
typedef struct {
    size_t numbers, dates, words;
    stray kinds[STRAY_KINDS_MAX]; /* The distinct words, in the text's order. */
    size_t kind_count;
} stray_tally;

void strays_add(stray_tally *t, evidence *e, span cell, size_t offset);

/* Adds the tally of the rows that come next. */
void strays_merge(stray_tally *t, evidence *e, const stray_tally *next);

/* Whether the words are few enough beside `values` numbers or dates to be mistakes. */
bool strays_are_few(const stray_tally *t, size_t values);

#endif
