/* What the files of lib/copy share. */
#ifndef TARC_COPY_STATE_H
#define TARC_COPY_STATE_H

#include "copy/copy.h"
#include "read/reader.h"

#include <stdatomic.h>

struct copy_target {
    store files;
    anchor head;
    atomic_uint_least64_t parts;
    pthread_mutex_t names_lock;
    code_names names; /* of all inputs */
};

struct archive_copy {
    copy_target *target;
    tarc_reader *reader;
    copy_plan plan;
    part_place *places;         /* of each part, in the target */
    stream_end_statement *ends; /* of each location, in the target */
};

/* `streams` are the part's locations that have one, by rising stream number. */
tarc_status copy_journal(const archive_copy *copy, size_t part,
                         const location_state *const *streams, size_t stream_count,
                         const tarc_property *note);

#endif
