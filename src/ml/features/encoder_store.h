/* The encoder as a model's private tables. */
#ifndef ML_FEATURES_ENCODER_STORE_H
#define ML_FEATURES_ENCODER_STORE_H

#include "ml/features/encoder.h"

/* Takes the names of the levels from `profiles`. encoder_open reads it all back. */
void encoder_store(const encoder *e, feature_list profiles, ml_draft *draft);

#endif
