/* Pairs the beginning of each I/O operation with its completion. */
#ifndef TARC_ANALYSIS_OPERATIONS_H
#define TARC_ANALYSIS_OPERATIONS_H

#include "analysis/topology.h"

/* Zero is empty. */
typedef struct operations {
    key_map begun[2]; /* by process, handle and id: the latest, and older ones */
} operations;

static inline bool is_io_kind(uint32_t kind)
{
    return kind >= TARC_EVENT_IO_CREATE_HANDLE && kind <= TARC_EVENT_IO_OPERATION_CANCELLED;
}

/* The operation does not have its names yet. */
typedef tarc_status operation_callback(void *context, tarc_io_operation *operation);

tarc_status operations_feed(operations *self, const tarc_place *place, const tarc_event *event,
                            operation_callback *take, void *context);
void operations_free(operations *self);

/* A handle without a file, such as standard output, goes by its own name. */
const char *file_of_handle(const tarc_reader *reader, tarc_id id);

/* Such as "POSIX", or NULL. */
const char *interface_of_handle(const tarc_reader *reader, tarc_id id);

#endif
