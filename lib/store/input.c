/* Opening streams to read them. What their bytes mean is for lib/format. */
#include "format/index.h"
#include "store/shared.h"

static tarc_status add_part(void *parts, const layout_entry *entry)
{
    bool fits = entry->kind != ENTRY_PART || ARRAY_PUSH(*(part_places *)parts, entry->part);
    return fits ? TARC_OK : fail_memory();
}

tarc_status store_list_parts(const store *archive, part_places *parts)
{
    return layout_walk(WHOLE_ARCHIVE(archive), ENTRY_PARTS, ENTRY_PART, add_part, parts);
}

static tarc_status add_stream(void *streams, const layout_entry *entry)
{
    if (entry->kind == ENTRY_SHARED_EVENTS)
        return shared_list_streams(&entry->part, streams);
    bool fits = entry->kind != ENTRY_EVENTS ||
                ARRAY_PUSH(*(stream_numbers *)streams, (uint32_t)entry->number);
    return fits ? TARC_OK : fail_memory();
}

tarc_status store_list_streams(const part_place *part, stream_numbers *streams)
{
    return layout_walk(part, ENTRY_PART, ENTRY_EVENTS, add_stream, streams);
}

tarc_status store_open(const part_place *part, stream_id stream, frame_file *frames)
{
    return is_of_events(stream) ? open_events(part, (uint32_t)stream, frames)
                                : open_own_file(part, stream, frames);
}

tarc_status store_read_anchor(const store *archive, stream_id stream, anchor *head)
{
    frame_file frames;
    *head = (anchor){0};
    TRY(store_open(WHOLE_ARCHIVE(archive), stream, &frames));
    return input_close(&frames.file, anchor_read(head, &frames, archive->path));
}

tarc_status store_read_summary(const store *archive, stream_id stream, const anchor *head,
                               bytes *records)
{
    frame_file frames;
    TRY(store_open(&(part_place){.archive = archive, .id = head->statement.uuid}, stream, &frames));
    return input_close(&frames.file, index_read(&frames, head, records));
}

typedef struct {
    const store *archive;
    file_visitor *visit;
    void *context;
} file_tour;

static tarc_status visit_file(const file_tour *tour, const char *path)
{
    input_file file;
    TRY(path_format(&file.name, "%s", path));
    TRY(open_inside(tour->archive, &file));
    const char *name = path + strlen(tour->archive->path) + 1;
    return input_close(&file, tour->visit(tour->context, name, &file));
}

static tarc_status visit_entry(void *tour, const layout_entry *entry)
{
    bool belongs = entry->kind >= ENTRY_EVENTS && entry->kind != ENTRY_LEASE;
    return belongs ? visit_file(tour, entry->path) : TARC_OK;
}

tarc_status store_visit_files(const store *archive, file_visitor *visit, void *context)
{
    file_tour tour = {archive, visit, context};
    const part_place *whole = WHOLE_ARCHIVE(archive);
    TRY(visit_file(&tour, STREAM_NAME(whole, ANCHOR_STREAM)));
    tarc_status status = visit_file(&tour, STREAM_NAME(whole, INDEX_STREAM));
    TRY(status == TARC_ERROR_NOT_FOUND ? TARC_OK : status);
    status = visit_file(&tour, STREAM_NAME(whole, NAMES_STREAM));
    TRY(status == TARC_ERROR_NOT_FOUND ? TARC_OK : status);
    return layout_walk(whole, ENTRY_PARTS, ENTRY_EVENTS, visit_entry, &tour);
}
