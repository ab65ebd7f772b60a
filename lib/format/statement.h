/* Statements: the records that are not definitions. Each struct is the record's values, in order.
 * A later release may add values at the end, so missing ones read as zero and extra ones are
 * ignored. */
#ifndef TARC_FORMAT_STATEMENT_H
#define TARC_FORMAT_STATEMENT_H

#include "format/record.h"

enum {
    STATEMENT_ARCHIVE = 512,
    STATEMENT_KIND,
    STATEMENT_PART,
    STATEMENT_STREAM,
    STATEMENT_STREAM_END,
    STATEMENT_CALIBRATION,
    STATEMENT_SYNC,
    STATEMENT_PROPERTY,
    STATEMENT_SHIFT,
    STATEMENT_PART_END,
    STATEMENT_COVERS,
    STATEMENT_STREAM_LOCATION
};

enum { ARCHIVE_FINAL = 1 /* made offline: ranks that are absent are not expected any more */ };

/* Texts: creator, job, host. */
typedef struct {
    tarc_key uuid;
    uint64_t flags, created, pid;
} archive_statement;

enum {
    PART_CALLER_IDS = 1,
    PART_STAGE_ELSEWHERE = 2, /* in a node-local directory */
    PART_STAGE_IN_MEMORY = 4,
    PART_IN_SEGMENTS = 32, /* it has a bounded tail */
    PART_AUXILIARY = 64    /* its world comes after the others */
};

/* A part is what one tarc_open() writes. This is its journal's first record. Its texts are the
 * host, and the stage's directory if that is not the part's own. A later one, without texts,
 * replaces its values. */
enum { PART_TEXT_STAGES = 1 };
typedef struct {
    tarc_key id, archive, world;
    uint64_t rank, size, flags, pid, opened;
    uint64_t clock, ticks_per_second;
    uint64_t domain;                            /* of its own monotonic clock */
    uint64_t reference_domain, reference_epoch; /* of the clock that its sync points lead to */
    uint64_t pid_space, started;                /* where its pid counts, or 0; see base/process.h */
    uint64_t lease, ticket;                     /* its host's, or 0; its number on that lease */
} part_statement;

/* Also of STREAM_LOCATION, which gives a location to a stream that began without one. */
typedef struct {
    uint64_t stream, location;
} stream_statement;

typedef struct {
    uint64_t stream, file_size, seek_table_offset, last_chunk_offset;
    uint64_t events, dropped;
    time_range times;
} stream_end_statement;

static inline stream_end_statement empty_stream(uint64_t stream)
{
    return (stream_end_statement){stream, 0, NO_OFFSET, NO_OFFSET, 0, 0, NO_TIMES};
}

/* Calibration (cycles to nanoseconds) and sync (those to the reference clock): at `time`, add
 * `offset`, modulo 2^64. */
typedef struct {
    uint64_t time, offset;
} clock_point;

/* Added to all times of the part, in place of aligning it by the wall clock. */
typedef struct {
    uint64_t ticks;
} shift_statement;

typedef struct {
    uint64_t dropped; /* events that had no stream to go to */
} part_end_statement;

/* Only in the file of names. Texts: identity, the CodeRegion's name, function, symbol, file. */
enum { STATEMENT_CODE_NAME = 530 };
typedef struct {
    uint64_t use, offset, line;
} code_name_statement;

enum { HOLDS_DECLARATIONS = 1 };

/* Only in the index: what a reader would have learnt from finding and reading the journal. */
typedef struct {
    uint64_t shard, journal_size, holds, instance;
} covers_statement;

#define STATEMENT(number, statement)                                                               \
    ((record){.kind = (number),                                                                    \
              .values = (const uint64_t *)(statement),                                             \
              .value_count = sizeof *(statement) / sizeof(uint64_t)})

static inline void statement_read(const record *item, void *statement, size_t size)
{
    size_t stored = item->value_count * sizeof(uint64_t);
    memset(statement, 0, size);
    memcpy(statement, item->values, stored < size ? stored : size);
}

/* Appends `item` with these texts. */
static inline void statement_put(bytes *output, record item, const char *const *texts, size_t count)
{
    bytes joined = {0};
    for (size_t i = 0; i < count; i++)
        bytes_append(&joined, texts[i], strlen(texts[i]) + 1);
    item.text = (const char *)joined.data;
    item.text_size = joined.size;
    record_put(output, &item);
    output->failed |= joined.failed;
    bytes_free(&joined);
}

#endif
