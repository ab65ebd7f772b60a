/* The index file: a copy of the anchor, then one run of records cut into frames. */
#ifndef TARC_FORMAT_INDEX_H
#define TARC_FORMAT_INDEX_H

#include "format/anchor.h"

tarc_status index_build(bytes *contents, const anchor *head, const bytes *records);

/* Appends the index's records, if it is whole and belongs to `head`. */
tarc_status index_read(const frame_file *frames, const anchor *head, bytes *records);

#endif
