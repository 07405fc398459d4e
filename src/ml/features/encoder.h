/* Turns the columns of a table into a matrix. A fit writes the encoder into the model and then opens it as
 * serving does, so a training row is encoded to the same bits when it is predicted. */
#ifndef ML_FEATURES_ENCODER_H
#define ML_FEATURES_ENCODER_H

#include "ml/algorithm.h"
#include "ml/features/metric.h"
#include "ml/features/profile.h"

/* No encoded value is larger, so sums of their squares fit in a float. */
constexpr double ENCODED_MAX = 1e15;

/* A number becomes value * factor - offset. A category becomes one value for each of its commonest levels:
 * `factor` for the row's own, and 0 for the others. */
typedef struct {
    const char *name;
    column_type type; /* As a prediction reads it: number, boolean, datetime or text. */
    column_format format;
    size_t first, width; /* Its columns of the matrix. */
    double factor, offset;
    double fill; /* Stands in for a missing number. A missing category takes its commonest level. */
    const level_matcher *levels;
    const column *level_names; /* Its rows from `first_level` name the levels. */
    size_t first_level, level_count;
} encoded_feature;

typedef struct {
    encoded_feature *features;
    size_t feature_count;
    size_t width;
    metric_kind metric;
    bool keeps_residues; /* Not stored: set it after opening. */
} encoder;

typedef struct {
    scale_kind scale; /* SCALE_AUTO is SCALE_STANDARD. */
    /* Any but the Euclidean scales nothing. Haversine takes two numbers, latitude first. */
    metric_kind metric;
    bool keeps_residues;
} encoder_options;

/* Learns from the profiles alone, which may be of any table or part of one. The encoder goes into the
 * draft; `out` lives in the training's scratch arena. */
[[nodiscard]] err_code encoder_fit(ml_training *training, feature_list features, encoder_options options,
                                   encoder *out, err_info *err);

[[nodiscard]] err_code encoder_open(const ml_artifact *artifact, arena *a, encoder *out, err_info *err);

/* Adds the columns that encoder_apply reads to a schema. */
void encoder_add_inputs(const encoder *e, table *inputs);

/* A number in the user's units, with no more digits than the float held. */
double encoder_decode(const encoded_feature *feature, float encoded);

/* One feature of the rows that were encoded. */
typedef struct {
    const column *column;
    const uint32_t *levels; /* Of a category. */
} feature_input;

typedef struct {
    matrix x;
    feature_input *inputs;
    bool has_gaps;   /* Some value was missing, or was an unseen category. */
    float *residues; /* As in a fine_matrix, if the encoder keeps them. */
} encoded_rows;

/* Only binds the features by name: `x` has no values, and there may be gaps. */
[[nodiscard]] err_code encoder_bind(const encoder *e, const table *rows, team *t, arena *a, encoded_rows *out,
                                    err_info *err);

/* Binds and encodes them. */
[[nodiscard]] err_code encoder_apply(const encoder *e, const table *rows, team *t, arena *a,
                                     encoded_rows *out, err_info *err);

/* Adds the optional list `warnings`, with a sentence for each gap, and `note` for every row unless it is
 * null. A failure is left in the arena. */
void encoder_add_warnings(const encoder *e, const encoded_rows *rows, const char *note, table *answers);

#endif
