/* The best single condition on one feature, and what a condition costs its reader. */
#ifndef ML_SEGMENTS_RULE_CONDITION_H
#define ML_SEGMENTS_RULE_CONDITION_H

#include "ml/segments/rule.h"

/* Some customers, and how many of them are in the segment. From a sample, both are estimates. */
typedef struct {
    float members, all;
} head_count;

/* What the rest of the rule leaves for a condition to decide. */
typedef struct {
    float segment_size;
    float f1_worth;             /* What an F1 of 1 counts against the costs of conditions. */
    head_count taken;           /* By the other alternative, whatever the condition says. */
    head_count bins[BIN_COUNT]; /* The others who meet the rest of this alternative. */
} condition_stakes;

typedef struct {
    bin_set bins; /* EVERY_BIN if no condition is worth its cost. */
    float score;  /* The worth of the rule's F1, less this condition's cost. */
} condition_choice;

constexpr uint64_t EVERY_BIN = UINT64_MAX;

condition_choice condition_choose(const binned_feature *feature, const condition_stakes *stakes);

/* The F1 that it must add to earn its place. */
float condition_cost(const binned_feature *feature, bin_set bins);

#endif
