/* OTF2's estimates of the sizes of its own records, for a program that has no libotf2. */
#ifndef TARC_OTF2_DROP_IN_ESTIMATOR_H
#define TARC_OTF2_DROP_IN_ESTIMATOR_H

#include "real.h"

OTF2_ErrorCode estimator_set_count(OTF2_EventSizeEstimator *estimator, tarc_space space,
                                   uint64_t count);

/* Without an estimator, every id counts at its widest. */
size_t estimate_event(const OTF2_EventSizeEstimator *estimator, uint32_t kind, size_t item_count);

#endif
