#include "format/zip.h"

/* A window holds a central header with the longest name, extra field and comment. */
enum { WINDOW_BYTES = 1 << 18, ENCRYPTED = 1 };

static tarc_status fail_container(const input_file *file, const char *fault)
{
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' is a damaged ZIP file: %s", file->name.text,
                          fault);
}

/* Only a comment may follow the end record. */
static tarc_status find_end(const input_file *file, uint8_t *window, uint64_t *offset, zip_end *end)
{
    size_t most = sizeof *end + UINT16_MAX, size = file->size < most ? file->size : most;
    TRY(input_read(file, window, size, file->size - size));
    for (size_t comment = 0; comment + sizeof *end <= size; comment++) {
        memcpy(end, window + size - comment - sizeof *end, sizeof *end);
        *offset = file->size - comment - sizeof *end;
        if (end->magic == ZIP_END && end->comment_length == comment)
            return TARC_OK;
    }
    uint32_t magic = 0;
    if (file->size >= sizeof magic)
        TRY(input_read(file, &magic, sizeof magic, 0));
    if (magic == ZIP_LOCAL)
        return fail_container(file, "its end is missing, as after a copy that was cut short");
    return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                          "'%s' is not a tarc archive: it is a file, and not the ZIP file that "
                          "'tarc pack' writes",
                          file->name.text);
}

static tarc_status find_directory(const input_file *file, uint8_t *window, zip64_end *where)
{
    zip_end end = {0};
    zip64_locator locator = {0};
    uint64_t offset = 0;
    TRY(find_end(file, window, &offset, &end));
    *where = (zip64_end){.magic = ZIP64_END,
                         .disk = end.disk,
                         .members = end.members,
                         .directory_size = end.directory_size,
                         .directory_offset = end.directory_offset};
    if (offset >= sizeof locator)
        TRY(input_read(file, &locator, sizeof locator, offset - sizeof locator));
    if (locator.magic == ZIP64_LOCATOR) {
        if (locator.end_offset > offset || offset - locator.end_offset < sizeof *where)
            return fail_container(file, "its directory cannot be found");
        TRY(input_read(file, where, sizeof *where, offset = locator.end_offset));
    }
    if (where->magic != ZIP64_END || where->disk != 0 || where->directory_offset > offset ||
        where->directory_size > offset - where->directory_offset)
        return fail_container(file, "its directory cannot be found");
    return TARC_OK;
}

/* The ZIP64 field has, in this order, those of the three that do not fit their header. */
static bool widen(span extras, uint64_t *size, uint64_t *stored_size, uint64_t *offset)
{
    span field = {0};
    for (uint16_t head[2]; !field.at && extras.left >= sizeof head;) {
        memcpy(head, span_take(&extras, sizeof head), sizeof head);
        const uint8_t *data = span_take(&extras, head[1]);
        if (!data)
            return false;
        if (head[0] == ZIP64_EXTRA)
            field = (span){data, head[1], false};
    }
    uint64_t *const values[] = {size, stored_size, offset};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        if (*values[i] != UINT32_MAX)
            continue;
        if (field.left < sizeof(uint64_t))
            return false;
        memcpy(values[i], span_take(&field, sizeof(uint64_t)), sizeof(uint64_t));
    }
    return true;
}

static tarc_status add_member(const input_file *file, const zip_central_header *header,
                              const uint8_t *name, zip_directory *directory)
{
    const zip_facts facts = header->facts;
    zip_member member = {.offset = header->offset, .size = facts.size};
    uint64_t stored_size = facts.stored_size;
    if (facts.name_length == 0 || memchr(name, '\0', facts.name_length) ||
        !widen((span){name + facts.name_length, facts.extra_length, false}, &member.size,
               &stored_size, &member.offset))
        return fail_container(file, "an entry of its directory is malformed");
    if (name[facts.name_length - 1] == '/')
        return TARC_OK;
    char *text = arena_take(&directory->names, facts.name_length + 1u);
    NEED(text);
    member.name = memcpy(text, name, facts.name_length);
    text[facts.name_length] = '\0';
    member.is_stored = facts.method == 0 && !(facts.flags & ENCRYPTED);
    if (member.is_stored && stored_size != member.size)
        return fail_container(file, "its directory gives a member two sizes");
    return ARRAY_PUSH(directory->members, member) ? TARC_OK : fail_memory();
}

static size_t entry_size(const zip_central_header *header)
{
    return sizeof *header + header->facts.name_length + header->facts.extra_length +
           header->comment_length;
}

static tarc_status read_entries(const input_file *file, uint8_t *window, zip_directory *directory)
{
    zip64_end where = {0};
    TRY(find_directory(file, window, &where));
    uint64_t entries = 0;
    for (uint64_t done = 0; done < where.directory_size;) {
        uint64_t left = where.directory_size - done;
        size_t size = left < WINDOW_BYTES ? left : WINDOW_BYTES, used = 0;
        TRY(input_read(file, window, size, where.directory_offset + done));
        for (zip_central_header header; size - used >= sizeof header; entries++) {
            memcpy(&header, window + used, sizeof header);
            if (header.magic != ZIP_CENTRAL || entry_size(&header) > size - used)
                break;
            TRY(add_member(file, &header, window + used + sizeof header, directory));
            used += entry_size(&header);
        }
        if (used == 0)
            return fail_container(file, "an entry of its directory is malformed");
        done += used;
    }
    return entries == where.members ? TARC_OK : fail_container(file, "its directory lacks entries");
}

tarc_status zip_read_directory(const input_file *file, zip_directory *directory)
{
    uint8_t *window = malloc(WINDOW_BYTES);
    tarc_status status = window ? read_entries(file, window, directory) : fail_memory();
    free(window);
    return status;
}

void zip_directory_free(zip_directory *directory)
{
    free(directory->members.at);
    arena_free(&directory->names);
}

tarc_status zip_select(input_file *file, const zip_member *member)
{
    zip_local_header header = {0};
    if (member->offset < file->size)
        TRY(input_read(file, &header, sizeof header, member->offset));
    uint64_t start =
        member->offset + sizeof header + header.facts.name_length + header.facts.extra_length;
    if (header.magic != ZIP_LOCAL || start > file->size || member->size > file->size - start)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0,
                              "'%s' is not where the directory of its ZIP file says",
                              file->name.text);
    file->start = start;
    file->size = member->size;
    return TARC_OK;
}
