/* Records: the definitions and statements in the anchor, the journals and the index. */
#ifndef TARC_FORMAT_RECORD_H
#define TARC_FORMAT_RECORD_H

#include "format/frame.h"
#include "support/array.h"

#include <zstd.h>

enum {
    RECORD_KEYED = 1,    /* an identity definition, with its key */
    RECORD_DECLARED = 2, /* a definition with the caller's ids */
    RECORD_LOCAL = 4,    /* a definition that belongs to one location */
    RECORD_REQUIRED = 8, /* a reader that does not know the kind must refuse the archive */
    RECORD_REPEATED = 16 /* a local definition whose items are those of an earlier with its key */
};

typedef struct {
    uint32_t kind, flags;
    tarc_key key;
    uint64_t location;
    /* Writing stores `items` after `values`; parsing gives them all as `values`. */
    const uint64_t *values, *items;
    size_t value_count, item_value_count;
    const char *text; /* may hold several texts, each ended by a NUL */
    size_t text_size;
} record;

void record_put(bytes *output, const record *item);

/* For a definition that has been checked against its kind. */
record record_of_definition(const tarc_definition *definition, uint32_t flags);

/* False if the record is no definition that this library knows, or does not fit its kind. */
bool record_to_definition(const record *item, tarc_definition *definition);

/* Text number `index` of a record; empty if there are fewer. */
const char *record_text(const record *item, size_t index);

/* What a reader does with a kind that it does not know: nothing, unless the record forbids that. */
tarc_status record_skip_unknown(const record *item);

/* Calls `visit` for each record, which is valid during the call, until one fails. */
typedef tarc_status record_visitor(void *context, const record *item);
tarc_status records_parse(const void *data, size_t size, record_visitor *visit, void *context);

/* Appends a frame that holds `size` bytes of records, compressed. `zstd` may be NULL. */
tarc_status records_to_frame(bytes *output, const void *data, size_t size, ZSTD_CCtx *zstd,
                             frame_header *header, uint64_t seed);

/* Refuses a file that has unpacked to `size` bytes, if no real one of its length would. */
tarc_status records_check_size(const input_file *file, size_t size);

/* Replaces `records` with those in the frame at `offset`, whose header is good. `zstd` may be NULL.
 */
tarc_status records_from_frame(const frame_file *frames, uint64_t offset,
                               const frame_header *header, ZSTD_DCtx *zstd, bytes *records);

#endif
