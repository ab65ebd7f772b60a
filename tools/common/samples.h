/* The values of Metric events, as the definitions say they are to be read. */
#ifndef TOOLS_SAMPLES_H
#define TOOLS_SAMPLES_H

#include <tarc/analysis.h>

/* What the n-th value of a metric's events on one location is a sample of. */
typedef struct sampled {
    char *name;       /* the caller's to free */
    const char *unit; /* or "" */
    double scale;
    bool is_defined;
    bool is_total;   /* it adds up from the start of the run */
    bool of_process; /* whichever thread samples it */
} sampled;

sampled sampled_by(const tarc_reader *reader, const tarc_place *place, tarc_id metric,
                   size_t index);

/* Not yet scaled. */
double sample_value(const tarc_event *event, size_t index);

#endif
