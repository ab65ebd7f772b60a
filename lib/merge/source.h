/* The inputs of a merge. Each is open only while it is looked at or copied, so that thousands of
 * them need little memory and no descriptors. */
#ifndef TARC_MERGE_SOURCE_H
#define TARC_MERGE_SOURCE_H

#include "copy/copy.h"
#include "rewrite/conversion.h"
#include "support/array.h"

typedef struct source {
    char *name;    /* as the caller gave it, for messages */
    char *stem;    /* of an OTF2 archive; otherwise NULL */
    char *archive; /* the tarc archive to read: the input itself, or what it was imported to */

    /* Once there is an archive. The texts are copies. */
    tarc_summary summary;
    uint64_t opened;
    ARRAY(part_facts) parts;

    size_t job; /* the same for inputs that hold ranks of one world; below their number */
    uint64_t generation;
    __int128 shift; /* in ticks of the finest clock */
} source;

typedef struct source_list {
    source *at;
    size_t count;
    uint64_t ticks_per_second; /* of the finest clock, once they are aligned */
} source_list;

/* Tells the format of each path. Free the list after any result. */
tarc_status sources_find(conversion *run, source_list *list, const char *const *paths,
                         size_t count);
void sources_free(source_list *list);

/* Converts the OTF2 archives, into `directory`. */
tarc_status sources_import(conversion *run, source_list *list, const char *directory,
                           tarc_effort effort);

tarc_status refuse_double(const source *first, const source *second);
tarc_status refuse_undated(const source *input);

/* In jobs.c: sets `job` and `generation`, and refuses an archive that is there twice. */
tarc_status sources_find_jobs(conversion *run, source_list *list);

/* In alignment.c: sets `shift`. */
tarc_status sources_align(const conversion *run, source_list *list);

#endif
