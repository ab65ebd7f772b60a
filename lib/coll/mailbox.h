/* Waiting for files that other processes make, perhaps on other nodes.
 *
 * An NFS client remembers that a name did not exist, for up to a minute. But it asks the server
 * again whenever a directory is opened. So nothing here waits by looking up a name: it lists the
 * directory, and opens only what the list shows. */
#ifndef TARC_COLL_MAILBOX_H
#define TARC_COLL_MAILBOX_H

#include "base/file.h"

typedef struct {
    uint64_t began, limit; /* in nanoseconds */
    uint64_t next_touch;
} patience;

patience patience_begin(uint64_t nanoseconds);

/* Sleeps, the longer the longer the wait has been, before the next look at `directory`. False, at
 * once, when the time is up. */
bool patience_pause(patience *wait, const char *directory);

/* Whether a failure means that the file is not there. NFS says ESTALE if another client took it. */
bool mailbox_is_gone(tarc_status status);

/* directory_list(), where a directory that is not there lists nothing. */
tarc_status mailbox_list(const char *directory, bytes *names);

/* The file appears whole, or not at all. It replaces one of that name. */
tarc_status mailbox_put(const char *directory, const char *name, const bytes *contents);

/* Opens the file if the directory lists it; else file->descriptor is -1. */
tarc_status mailbox_look(const char *directory, const char *name, input_file *file);

#endif
