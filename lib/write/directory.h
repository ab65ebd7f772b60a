/* The archive's directory: creating it, or joining one that is there. */
#ifndef TARC_WRITE_DIRECTORY_H
#define TARC_WRITE_DIRECTORY_H

#include "format/anchor.h"

typedef struct {
    const char *job, *creator;
    bool join;
    bool together;  /* several ranks have agreed that this one is the root */
    uint64_t flags; /* of a new archive's statement */
} directory_request;

/* `path` is absolute. A failure leaves what was there untouched. Free `head` after any result. */
tarc_status directory_open(const char *path, directory_request request, anchor *head,
                           bool *created);

/* Whether a directory that another node may just have made is there; if not, errno says why. */
bool directory_exists(const char *path);

#endif
