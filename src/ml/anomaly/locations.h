/* The distinct training rows with their counts, which the detectors that go by neighbours keep. */
#ifndef ML_ANOMALY_LOCATIONS_H
#define ML_ANOMALY_LOCATIONS_H

#include "ml/anomaly/detector.h"
#include "ml/neighbors/distinct.h"
#include "ml/neighbors/neighbors.h"

typedef struct {
    detection_params detection;
    size_t neighbors;
} neighbor_params;

enum { MOST_NEIGHBORS = 1000, USUAL_NEIGHBORS = 20 };

#define LOCATIONS_TABLE "_locations"

typedef struct {
    distinct_rows distinct;
    neighbor_lists nearest; /* Each location's nearest others; fewer than `neighbors` if there are no more. */
    table *stored;          /* A row for each location, to which a detector may add columns. */
} location_survey;

/* Stores the locations, and lowers `neighbors` to what the number of rows allows. */
[[nodiscard]] err_code locations_survey(ml_training *training, matrix x, location_survey *out, err_info *err);

typedef struct {
    const neighbor_index *index;
    const int64_t *counts;
    size_t neighbors;
} locations;

/* Sets the opening's row cost too. */
[[nodiscard]] err_code locations_open(ml_opening *opening, size_t cols, locations *out, err_info *err);

[[nodiscard]] err_code locations_erase(ml_erasing *erasing, matrix x, err_info *err);

#endif
