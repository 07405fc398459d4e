/* The default detector's model and kernels. A row's score is its distance to the nearest of a few random
 * training rows, averaged over many draws and over their first 8, 16, 32 and 64 rows. Small draws seldom
 * hold a member of a cluster of anomalies, and large ones follow the shape of the ordinary rows. */
#ifndef ML_ANOMALY_DRAWS_H
#define ML_ANOMALY_DRAWS_H

#include "ml/anomaly/yardstick.h"
#include "ml/kernels/isa.h"

enum { DRAWS = 32, DRAW_SIZES = 4, SMALLEST_DRAW = 8, LARGEST_DRAW = SMALLEST_DRAW << (DRAW_SIZES - 1) };

/* The most rows that one call scores. */
enum { DRAWS_BATCH = 32 };

/* The number of a row that is in no draw. */
constexpr uint32_t NEW_ROW = UINT32_MAX;

typedef struct {
    yardstick yardstick;

    /* Mapped rows, with a draw in each lane: row place * cols + c holds column c of each draw's row there. */
    matrix values;
    uint32_t numbers[LARGEST_DRAW][DRAWS]; /* Which training rows they are. */
} row_draws;

typedef struct {
    /* Maps one row, to values whose squares a float can add up. */
    void (*map)(const yardstick *y, const float *row, float *out);

    /* Scores mapped rows. None is compared with the drawn row that has its number. */
    void (*score)(const row_draws *draws, matrix mapped, const uint32_t *numbers, float *scores);
} draw_kernels;

ISA_DECLARE(draw_kernels, draw_kernels);

#endif
