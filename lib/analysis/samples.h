/* The values of Metric events, as the definitions say they are to be read. */
#ifndef TARC_ANALYSIS_SAMPLES_H
#define TARC_ANALYSIS_SAMPLES_H

#include <string.h>
#include <tarc/analysis/walk.h>
#include <tarc/records.h>

/* Of a metric or an instance of it; NULL if nobody defined one. */
const tarc_definition *metric_class_of(const tarc_reader *reader, tarc_id metric);

enum { COUNTER_LABEL_BYTES = sizeof "counter 4294967295" };

/* Its name, or else its number in `spare`. */
const char *counter_name(const tarc_counter_info *counter, char spare[static COUNTER_LABEL_BYTES]);

static inline double sample_number(uint64_t type, uint64_t bits)
{
    if (type == TARC_TYPE_DOUBLE)
        return tarc_bits_to_double(bits);
    if (type == TARC_TYPE_FLOAT) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        return single;
    }
    return type >= TARC_TYPE_INT8 ? (double)(int64_t)bits : (double)bits;
}

static inline bool mode_accumulates(uint32_t mode)
{
    return mode % TARC_METRIC_ACCUMULATED_POINT == 0;
}

#endif
