/* Writing the ZIP file of a packed archive. */
#ifndef TARC_STORE_ZIP_WRITE_H
#define TARC_STORE_ZIP_WRITE_H

#include "base/descriptor.h"
#include "base/file.h"

/* The first five fields are the caller's, and the rest start as zero. */
typedef struct {
    const char *path;
    uint64_t date; /* of all members, in nanoseconds since 1970 */
    uint32_t (*crc)(uint32_t so_far, const void *data, size_t size);
    tarc_status (*advance)(void *context, uint64_t bytes); /* a failure stops the writing */
    void *context;

    pooled_file file;
    uint64_t size, members;
    bytes directory, block;
} zip_writer;

tarc_status zip_add(zip_writer *writer, const char *name, const input_file *contents);

/* If `status` is good, writes the directory and waits for stable storage. Frees the writer. */
tarc_status zip_finish(zip_writer *writer, tarc_status status);

#endif
