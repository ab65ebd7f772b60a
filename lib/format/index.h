/* The index file: a copy of the anchor, then one run of records cut into frames. */
#ifndef TARC_FORMAT_INDEX_H
#define TARC_FORMAT_INDEX_H

#include "format/anchor.h"

/* Replaces the index by rename. A failure leaves the old one, or none. */
tarc_status index_write(const char *archive, const anchor *head, const bytes *records,
                        bool durable);

/* Appends the index's records, if it is whole and belongs to `head`. */
tarc_status index_read(const char *archive, const anchor *head, bytes *records);

#endif
