/* Failures as values, so that they can be kept until close and sent between ranks. */
#ifndef TARC_BASE_ERROR_H
#define TARC_BASE_ERROR_H

#include "support/status.h"

/* Has no padding: all of it is initialised when it goes on the wire. Zero means success. */
typedef struct {
    int32_t status;
    int32_t error_number;
    int64_t rank;
    char message[1008];
} failure;

/* If `status` is the first failure that `first` sees, copies the thread's error into it. */
void failure_keep(failure *first, tarc_status status);

/* Adds to the end of its message, behind errno's text. */
void failure_add(failure *kept, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes a kept failure the thread's error again, and returns its status. */
tarc_status failure_raise(const failure *kept);

/* The same for one that never changes or goes away. It copies nothing. */
tarc_status failure_raise_constant(const failure *constant);

extern const failure out_of_memory;

#endif
