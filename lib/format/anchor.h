/* The anchor, which makes a directory an archive. The index starts with a copy of it. */
#ifndef TARC_FORMAT_ANCHOR_H
#define TARC_FORMAT_ANCHOR_H

#include "format/statement.h"

typedef struct {
    archive_statement statement;
    uint32_t version;
    const char *creator, *job, *host;
    const tarc_kind **newer_kinds; /* NULL, or by number: those that this library lacks */
    bytes stored;                  /* the whole anchor, as on disk */
    arena memory;
} anchor;

/* A new anchor with a fresh UUID. After any result of this or the next, call anchor_free(). */
tarc_status anchor_make(anchor *head, const char *creator, const char *job, uint64_t flags);

/* Reads the anchor at the start of `frames` into an empty one. `archive` is for messages. */
tarc_status anchor_read(anchor *head, const frame_file *frames, const char *archive);
void anchor_free(anchor *head);

#endif
