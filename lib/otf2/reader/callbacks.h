/* Sets of callbacks. A program makes one before it says for which reader, and a newer libotf2 has
 * setters that the drop-in lacks. So where there is a libotf2 the handle is that library's, and the
 * drop-in keeps a table of its own beside it. */
#ifndef TARC_OTF2_READER_CALLBACKS_H
#define TARC_OTF2_READER_CALLBACKS_H

#include "otf2/drop_in/real.h"

typedef void (*any_callback)(void);

/* A set is for events, or for definitions, or for markers. */
enum { UNKNOWN_SLOT = 127, SLOT_COUNT };
#define SLOT_OF(kind) ((kind) % SLOT_COUNT)

/* What a reader was given. */
typedef struct callback_table {
    any_callback at[SLOT_COUNT];
    void *data;
} callback_table;

/* Returns the handle: `real`, or without one a handle of ours. NULL if memory ran out. */
void *callbacks_new(void *real);

/* These leave libotf2's part of a handle to the caller. */
void callbacks_set(void *handle, unsigned slot, any_callback callback);
void callbacks_clear(void *handle);
void callbacks_delete(void *handle);

OTF2_ErrorCode callbacks_copy(callback_table *table, const void *handle, void *data);

/* A handle of ours means nothing to libotf2, which takes NULL for a mistake. */
#define FOR_REAL(handle) (is_ours(handle) ? NULL : (handle))

static inline OTF2_ErrorCode after_callback(OTF2_CallbackCode code)
{
    return code == OTF2_CALLBACK_SUCCESS ? OTF2_SUCCESS : OTF2_ERROR_INTERRUPTED_BY_CALLBACK;
}

#endif
