/* Every record is in its ZIP64 form, so that a large file takes no other path than a small one. */
#include "store/zip_write.h"

#include "format/zip.h"
#include "support/units.h"

#include <sys/stat.h>
#include <time.h>

enum { BLOCK_BYTES = 1 << 20, ZIP64_VERSION = 45, MADE_ON_UNIX = 3 << 8 | ZIP64_VERSION };

typedef struct __attribute__((packed)) {
    uint16_t tag, length;
    uint64_t size, stored_size, offset; /* a local header has no offset */
} zip64_extra;

static tarc_status write_at(zip_writer *writer, const bytes *data, uint64_t offset)
{
    int descriptor;
    TRY(bytes_status(data));
    TRY(pooled_file_acquire(&writer->file, writer->path, &descriptor));
    return pooled_file_release(
        &writer->file, writer->path, descriptor,
        file_write_at(descriptor, writer->path, data->data, data->size, offset));
}

static zip_facts facts_for(const zip_writer *writer, const char *name)
{
    enum { FIRST_YEAR = 80, YEARS = 128 };
    struct tm date;
    if (!gmtime_r(&(time_t){(time_t)(writer->date / NANOSECONDS_PER_SECOND)}, &date) ||
        date.tm_year < FIRST_YEAR || date.tm_year >= FIRST_YEAR + YEARS)
        date = (struct tm){.tm_year = FIRST_YEAR, .tm_mday = 1};
    return (zip_facts){.version_needed = ZIP64_VERSION,
                       .time = (uint16_t)(date.tm_hour << 11 | date.tm_min << 5 | date.tm_sec / 2),
                       .date = (uint16_t)((date.tm_year - FIRST_YEAR) << 9 |
                                          (date.tm_mon + 1) << 5 | date.tm_mday),
                       .stored_size = UINT32_MAX,
                       .size = UINT32_MAX,
                       .name_length = (uint16_t)strlen(name)};
}

static tarc_status copy_contents(zip_writer *writer, const input_file *contents, uint64_t offset,
                                 uint32_t *crc)
{
    bytes *block = &writer->block;
    for (uint64_t done = 0; done < contents->size; done += block->size) {
        bytes_clear(block);
        NEED(bytes_room(block, BLOCK_BYTES));
        block->size = contents->size - done < BLOCK_BYTES ? contents->size - done : BLOCK_BYTES;
        TRY(input_read(contents, block->data, block->size, done));
        *crc = writer->crc(*crc, block->data, block->size);
        TRY(write_at(writer, block, offset + done));
        TRY(writer->advance(writer->context, block->size));
    }
    return TARC_OK;
}

static void put_name_and_extra(bytes *output, const char *name, zip64_extra extra, size_t length)
{
    extra.length = (uint16_t)(length - offsetof(zip64_extra, size));
    bytes_append(output, name, strlen(name));
    bytes_append(output, &extra, length);
}

tarc_status zip_add(zip_writer *writer, const char *name, const input_file *contents)
{
    const zip64_extra extra = {ZIP64_EXTRA, 0, contents->size, contents->size, writer->size};
    zip_local_header local = {ZIP_LOCAL, facts_for(writer, name)};
    local.facts.extra_length = offsetof(zip64_extra, offset);
    uint64_t start = writer->size + sizeof local + strlen(name) + local.facts.extra_length;
    uint32_t crc = 0;
    TRY(copy_contents(writer, contents, start, &crc));
    local.facts.crc = crc;
    bytes_clear(&writer->block);
    bytes_append(&writer->block, &local, sizeof local);
    put_name_and_extra(&writer->block, name, extra, local.facts.extra_length);
    TRY(write_at(writer, &writer->block, writer->size));

    zip_central_header central = {.magic = ZIP_CENTRAL,
                                  .made_by = MADE_ON_UNIX,
                                  .facts = local.facts,
                                  .external_attributes = (uint32_t)(S_IFREG | 0644) << 16,
                                  .offset = UINT32_MAX};
    central.facts.extra_length = sizeof extra;
    bytes_append(&writer->directory, &central, sizeof central);
    put_name_and_extra(&writer->directory, name, extra, sizeof extra);
    writer->size = start + contents->size;
    writer->members++;
    return bytes_status(&writer->directory);
}

static tarc_status write_directory(zip_writer *writer)
{
    bytes *directory = &writer->directory;
    zip64_end end64 = {.magic = ZIP64_END,
                       .rest_size = sizeof end64 - offsetof(zip64_end, made_by),
                       .made_by = MADE_ON_UNIX,
                       .version_needed = ZIP64_VERSION,
                       .members_here = writer->members,
                       .members = writer->members,
                       .directory_size = directory->size,
                       .directory_offset = writer->size};
    zip64_locator locator = {ZIP64_LOCATOR, 0, writer->size + directory->size, 1};
    zip_end end = {ZIP_END, 0, 0, UINT16_MAX, UINT16_MAX, UINT32_MAX, UINT32_MAX, 0};
    bytes_append(directory, &end64, sizeof end64);
    bytes_append(directory, &locator, sizeof locator);
    bytes_append(directory, &end, sizeof end);
    TRY(write_at(writer, directory, writer->size));
    return file_sync(writer->path);
}

tarc_status zip_finish(zip_writer *writer, tarc_status status)
{
    failure first = {0};
    failure_keep(&first, status == TARC_OK ? write_directory(writer) : status);
    failure_keep(&first, pooled_file_close(&writer->file, writer->path));
    bytes_free(&writer->directory);
    bytes_free(&writer->block);
    return failure_raise(&first);
}
