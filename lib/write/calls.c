/* Calls that the inline functions do not cover: those with attributes, and spans. */
#include "write/archive.h"

static tarc_status write_with(tarc_writer *writer, uint32_t kind, uint64_t time,
                              const uint64_t *fields, const tarc_attribute *attributes,
                              uint32_t count)
{
    return tarc_write(writer, &(tarc_event){time, 0, kind, 0, fields, NULL, attributes, count});
}

tarc_status tarc_enter_with(tarc_writer *writer, tarc_id region, const tarc_attribute *attributes,
                            uint32_t count)
{
    return write_with(writer, TARC_EVENT_ENTER, tarc_now(writer), &(uint64_t){region}, attributes,
                      count);
}

tarc_status tarc_leave_with(tarc_writer *writer, tarc_id region, const tarc_attribute *attributes,
                            uint32_t count)
{
    return write_with(writer, TARC_EVENT_LEAVE, tarc_now(writer), &(uint64_t){region}, attributes,
                      count);
}

/* Each stream counts for itself: threads share no cache line, and the ids compress. */
static uint64_t new_span_id(const tarc_writer *writer)
{
    enum { COUNT_BITS = 40 };
    location_writer *own = location_of(writer);
    return own ? ((uint64_t)own->file.output.stream << COUNT_BITS) + ++own->spans_begun : 0;
}

tarc_span tarc_span_begin_at(tarc_writer *writer, uint64_t time, tarc_id region,
                             const tarc_attribute *attributes, uint32_t count)
{
    tarc_span span = {new_span_id(writer), region};
    write_with(writer, TARC_EVENT_SPAN_BEGIN, time, (uint64_t[]){region, span.id}, attributes,
               count);
    return span;
}

tarc_status tarc_span_end_at(tarc_writer *writer, uint64_t time, tarc_span span,
                             const tarc_attribute *attributes, uint32_t count)
{
    return write_with(writer, TARC_EVENT_SPAN_END, time, (uint64_t[]){span.region, span.id},
                      attributes, count);
}

tarc_span tarc_span_begin(tarc_archive *archive, tarc_id region)
{
    tarc_writer *writer = tarc_thread_writer(archive);
    return tarc_span_begin_at(writer, tarc_now(writer), region, NULL, 0);
}

tarc_status tarc_span_end(tarc_archive *archive, tarc_span span)
{
    tarc_writer *writer = tarc_thread_writer(archive);
    return tarc_span_end_at(writer, tarc_now(writer), span, NULL, 0);
}
