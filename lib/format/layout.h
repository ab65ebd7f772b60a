/* Where each file lives in an archive. Every name is made from numbers, never from stored text. */
#ifndef TARC_FORMAT_LAYOUT_H
#define TARC_FORMAT_LAYOUT_H

#include "base/file.h"
#include "support/array.h"

#include <tarc/schema.h>

#define ANCHOR_NAME "anchor"
#define INDEX_NAME "index"
#define PARTS_NAME "parts"
#define JOURNAL_NAME "journal"
#define STAGE_NAME "stage"
#define CHECKPOINT_NAME "checkpoint"
#define NEXT_CHECKPOINT_NAME "checkpoint.next"

enum { SHARD_ENTRIES = 1000 };

typedef struct {
    const char *archive;
    uint64_t shard;
    tarc_key id;
} part_place;

typedef ARRAY(part_place) part_places;
typedef ARRAY(uint32_t) stream_numbers;

/* The absolute path of the archive that `given` stands for; see TARC_HIDDEN_ARCHIVE. */
tarc_status layout_archive_path(file_path *path, const char *given);

/* The part's directory, or with `name` a file in it. */
tarc_status layout_part_path(file_path *path, const part_place *part, const char *name);
tarc_status layout_stream_path(file_path *path, const part_place *part, uint32_t stream);

/* The part's stage when it is kept in a directory outside the archive. */
tarc_status layout_outside_stage_path(file_path *path, const char *directory, tarc_key part);

/* Both append, in no particular order, and pass over names that tarc would not have made. */
tarc_status layout_list_parts(const char *archive, part_places *parts);
tarc_status layout_list_streams(const part_place *part, stream_numbers *streams);

/* Fails if a symbolic link stands for one of the archive's directories. Readers follow those, but
 * deleting through one would delete what is outside the archive. */
tarc_status layout_refuse_links(const char *archive);

/* Deletes the files that tarc wrote for the part, and its directory. */
tarc_status layout_remove_part(const part_place *part);

#endif
