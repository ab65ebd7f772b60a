/* Events from before the archive is open, kept in memory until it is. */
#ifndef TRACE_HELD_H
#define TRACE_HELD_H

#include "source.h"

typedef enum held_kind { HELD_ENTER, HELD_LEAVE, HELD_COUNT } held_kind;

/* False if the session has begun or ended, or if a bound is reached. That of a held Enter's Leave
 * never is. */
bool held_add(thread *self, held_kind kind, site *place, double value);
bool held_any(void);

/* For a thread that ends. Afterwards nothing gives it a writer. */
void held_forget_thread(thread *self);

/* In a forked child, since they are the parent's. */
void held_drop_all(void);

/* Writes them and begins the session, or with NULL for `first` ends it. Threads that have no writer
 * get one from `open_writer`. */
void held_release(const tarc_writer *first, tarc_writer *(*open_writer)(bool is_main));

#endif
