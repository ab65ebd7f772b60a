/* By kind: the function that calls a callback with a record's values. NULL for a kind that OTF2
 * lacks. They are generated. */
#ifndef TARC_OTF2_READER_DELIVERERS_H
#define TARC_OTF2_READER_DELIVERERS_H

#include "callbacks.h"

/* Positions count from 1. With 0, the callback is a global reader's, which takes none. */
typedef OTF2_ErrorCode event_deliverer(any_callback callback, const tarc_event *record,
                                       uint64_t position, void *data, OTF2_AttributeList *list);
typedef OTF2_ErrorCode definition_deliverer(any_callback callback, const tarc_definition *record,
                                            void *data);

extern event_deliverer *const event_deliverers[TARC_KIND_LIMIT];
extern definition_deliverer *const definition_deliverers[TARC_KIND_LIMIT];

#endif
