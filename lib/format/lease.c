#include "format/lease.h"

#include <stdlib.h>

enum { FIXED_WORDS = 3 };

tarc_status lease_build(bytes *contents, const lease_terms *terms, uint64_t name)
{
    const uint64_t fixed[FIXED_WORDS] = {terms->date, terms->monotonic, terms->tickets};
    size_t start = frame_begin(contents);
    bytes_append(contents, fixed, sizeof fixed);
    bytes_append(contents, terms->living.at, terms->living.count * sizeof(uint64_t));
    frame_header header = {.type = FRAME_LEASE,
                           .stream = JOURNAL_STREAM,
                           .previous_offset = NO_OFFSET,
                           .times = NO_TIMES};
    return frame_end(contents, start, &header, name);
}

static tarc_status take_words(const uint64_t *words, size_t count, lease_terms *terms)
{
    *terms = (lease_terms){.date = words[0], .monotonic = words[1], .tickets = words[2]};
    for (size_t i = FIXED_WORDS; i < count; i++)
        if (!ARRAY_PUSH(terms->living, words[i]))
            return fail_memory();
    return TARC_OK;
}

tarc_status lease_read(const frame_file *frames, lease_terms *terms)
{
    *terms = (lease_terms){0};
    frame_header header;
    TRY(frame_read_header(frames, 0, &header));
    size_t count = header.payload_size / sizeof(uint64_t);
    if (header.type != FRAME_LEASE || count < FIXED_WORDS)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' is no lease", frames->file.name.text);
    bytes payload = {0};
    tarc_status status = frame_read_payload(frames, 0, &header, &payload);
    if (status == TARC_OK)
        status = take_words((const uint64_t *)payload.data, count, terms);
    bytes_free(&payload);
    return status;
}

static int compare_tickets(const void *left, const void *right)
{
    ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
    return 0;
}

bool lease_covers(const lease_terms *terms, uint64_t ticket)
{
    return ticket >= terms->tickets ||
           (terms->living.count > 0 && bsearch(&ticket, terms->living.at, terms->living.count,
                                               sizeof ticket, compare_tickets));
}
