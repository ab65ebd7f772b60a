/* What the tracer needs to stage an event inline, where tarc_write() would cost as much as the rest
 * of a call's tracing. It is no part of the interface, so it may change with any release.
 * format/raw.h has the rest of the words' layout. */
#ifndef TARC_SUPPORT_STAGING_H
#define TARC_SUPPORT_STAGING_H

#include <tarc/writer.h>

/* The low two bits of an event's first word. tarc_write_region() makes the two short forms. */
enum { RAW_ENTER = 1, RAW_LEAVE = 2, RAW_GENERAL = 3 };

/* A general event is its head, its time step, its values, and two words for each attribute. */
enum { RAW_PREFIX_WORDS = 2 };

static inline uint64_t raw_general_head(uint32_t kind, size_t value_count, size_t attribute_count)
{
    return (uint64_t)value_count << 32 | attribute_count << 16 | kind << 2 | RAW_GENERAL;
}

/* How what a tarc_writer points to begins. */
typedef struct writer_head {
    tarc_writer fast;
    uint64_t further_words; /* those in the buffer that are not an event's first */
} writer_head;

/* For an event of a kind that has `count` fields and no list. False if there is no room, as there
 * is none in a writer that has failed: then it must go to tarc_write(). */
static inline bool stage_fields(tarc_writer *writer, uint32_t kind, uint64_t time,
                                const uint64_t *fields, size_t count)
{
    uint64_t used = writer->used + RAW_PREFIX_WORDS + count;
    if (__builtin_expect(used > writer->room, 0))
        return false;
    uint64_t *words = writer->words + writer->used, *published = writer->published;
    uint64_t step = time - writer->latest_time;
    writer->latest_time = time;
    writer->used = used;
    ((writer_head *)writer)->further_words += RAW_PREFIX_WORDS + count - 1;
    __atomic_store_n(&words[0], raw_general_head(kind, count, 0), __ATOMIC_RELAXED);
    __atomic_store_n(&words[1], step, __ATOMIC_RELAXED);
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&words[RAW_PREFIX_WORDS + i], fields[i], __ATOMIC_RELAXED);
    __atomic_store_n(published, used, __ATOMIC_RELEASE);
    return true;
}

#endif
