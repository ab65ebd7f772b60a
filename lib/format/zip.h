/* The container of a packed archive: a ZIP file whose members are stored. Records are as on disk,
 * after PKWARE's APPNOTE, section 4.3. */
#ifndef TARC_FORMAT_ZIP_H
#define TARC_FORMAT_ZIP_H

#include "base/file.h"
#include "support/array.h"

enum {
    ZIP_LOCAL = 0x04034b50,
    ZIP_CENTRAL = 0x02014b50,
    ZIP_END = 0x06054b50,
    ZIP64_END = 0x06064b50,
    ZIP64_LOCATOR = 0x07064b50,
    ZIP64_EXTRA = 1
};

/* What a member's two headers both say. A size or offset of all ones is in the ZIP64 extra field.
 */
typedef struct __attribute__((packed)) {
    uint16_t version_needed, flags, method, time, date;
    uint32_t crc, stored_size, size;
    uint16_t name_length, extra_length;
} zip_facts;

typedef struct __attribute__((packed)) {
    uint32_t magic;
    zip_facts facts;
} zip_local_header;

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint16_t made_by;
    zip_facts facts;
    uint16_t comment_length, disk, internal_attributes;
    uint32_t external_attributes, offset;
} zip_central_header;

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint64_t rest_size;
    uint16_t made_by, version_needed;
    uint32_t disk, directory_disk;
    uint64_t members_here, members, directory_size, directory_offset;
} zip64_end;

typedef struct __attribute__((packed)) {
    uint32_t magic, disk;
    uint64_t end_offset;
    uint32_t disks;
} zip64_locator;

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint16_t disk, directory_disk, members_here, members;
    uint32_t directory_size, directory_offset;
    uint16_t comment_length;
} zip_end;

typedef struct {
    const char *name;
    uint64_t offset, size; /* the offset is of its local header */
    bool is_stored;        /* neither compressed nor encrypted */
} zip_member;

typedef struct {
    ARRAY(zip_member) members; /* without directories */
    arena names;
} zip_directory;

/* TARC_ERROR_NOT_ARCHIVE if it is no ZIP file. Free `directory` after any result. */
tarc_status zip_read_directory(const input_file *file, zip_directory *directory);
void zip_directory_free(zip_directory *directory);

/* Narrows the open ZIP file to the bytes of a stored member. */
tarc_status zip_select(input_file *file, const zip_member *member);

#endif
