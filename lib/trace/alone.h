#ifndef TRACE_ALONE_H
#define TRACE_ALONE_H

#include "held.h"

/* For an event while the session is early. False if it is not held: then the session has begun, or
 * is over. */
bool hold_or_begin(thread *self, held_kind kind, site *place, double value);

#endif
