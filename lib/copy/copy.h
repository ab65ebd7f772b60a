/* Copying the parts of an open archive into a new one, closed and without their damage. This is in
 * libtarc since it needs the insides of both reader and writer. Only libtarc-merge calls it. */
#ifndef TARC_COPY_COPY_H
#define TARC_COPY_COPY_H

#include <tarc/archive.h>
#include <tarc/reader.h>

/* A reader that may lack definitions, names and ranks, and is quicker to open. */
TARC_API tarc_status tarc_private_open_to_copy(const char *path, tarc_reader **reader);

/* What the public reader does not tell about a process. */
typedef struct {
    tarc_key id, world;
    uint32_t rank, size;       /* as stated; in a converted archive the definitions say more */
    bool stage_missing;        /* so its last events may be lost */
    uint64_t date, dated_time; /* TARC_NO_TIME, or the wall time of that tick of its own clock */
    uint64_t ticks_per_second;
    uint64_t domain; /* of the monotonic clock that its times lead to; 0 for a caller's clock */
} part_facts;

TARC_API part_facts tarc_private_describe_part(const tarc_reader *reader, size_t process);

/* The new archive. It has no anchor, and so reads as damaged, until it is sealed. */
typedef struct copy_target copy_target;

/* Creates the directory. Free the target after any result. */
TARC_API tarc_status tarc_private_target_open(const char *path, const char *creator,
                                              const char *job, copy_target **target);
TARC_API tarc_status tarc_private_target_seal(copy_target *target);
TARC_API void tarc_private_target_free(copy_target *target);

typedef struct {
    /* Added to all times: so many ticks, at so many a second. */
    __int128 shift;
    uint64_t shift_resolution;
    /* Unless 0, it changes the keys of worlds and communicators, to part them from equal ones. */
    uint64_t generation;
    /* Properties that vouch for the whole trace, such as "all messages are there", are left out. */
    bool voids_guarantees;

    uint64_t from, to; /* the times kept, as the reader gives them */
    /* Optional: whether the Enter and Leave events of a region stay. */
    bool (*keeps_region)(void *context, tarc_id region);
    /* Optional: the edits of a location, in order, and NULL past the last. */
    const tarc_edit *(*edit)(void *context, size_t location, size_t index);
    tarc_effort effort;
    bool recompress; /* encode every chunk again, not only those that change */
    bool decode;     /* leave out a chunk that has a good checksum and yet cannot be decoded */

    /* Called after each chunk, with its number of events. A failure stops the copy. */
    tarc_status (*advance)(void *context, uint64_t events);
    void *context;
} copy_plan;

/* One archive on its way into a target. Damage goes to the reader's list of problems. */
typedef struct archive_copy archive_copy;

/* Free the copy after any result. */
TARC_API tarc_status tarc_private_copy_open(copy_target *target, tarc_reader *reader,
                                            const copy_plan *plan, archive_copy **copy);

/* Threads may copy different locations at once. One that is never copied stays, without events. */
TARC_API tarc_status tarc_private_copy_location(archive_copy *copy, size_t index);

/* Writes the journals. `note`, unless NULL, is stored as a property. */
TARC_API tarc_status tarc_private_copy_finish(archive_copy *copy, const tarc_property *note);
TARC_API void tarc_private_copy_free(archive_copy *copy);

/* How a ZIP file is made. The checksum is the caller's, so that libtarc needs no zlib. */
typedef struct {
    uint32_t (*crc)(uint32_t so_far, const void *data, size_t size);
    tarc_status (*advance)(void *context, uint64_t bytes); /* a failure stops the packing */
    void *context;
} pack_plan;

/* Copies the archive's files as they are into the new file `path`, which a failure may leave. */
TARC_API tarc_status tarc_private_pack(const tarc_reader *reader, const char *path,
                                       const pack_plan *plan);

#endif
