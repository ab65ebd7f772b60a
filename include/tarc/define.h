/* Definitions: the things that events refer to. Any thread may call these at any time.
 *
 * A function that returns an id returns TARC_NO_ID (or TARC_NO_LOCATION) on failure. Events may
 * still use that id, and tarc_close() reports the failure, so checking each call is optional. */
#ifndef TARC_DEFINE_H
#define TARC_DEFINE_H

#include <tarc/archive.h>

TARC_BEGIN_C

/* The same arguments give the same id. Ids are this process's own; readers see unified ones. */
TARC_API tarc_id tarc_string(tarc_archive *archive, const char *text);
TARC_API tarc_id tarc_region(tarc_archive *archive, const char *name);
TARC_API tarc_id tarc_counter(tarc_archive *archive, const char *name, const char *unit);
TARC_API tarc_id tarc_attribute_name(tarc_archive *archive, const char *name, tarc_type type);

/* A counter of the whole process, whichever threads sample it. A tarc_counter() is each thread's
 * own. */
TARC_API tarc_id tarc_process_counter(tarc_archive *archive, const char *name, const char *unit);

/* The communicator of all ranks of this world. */
TARC_API tarc_id tarc_world(tarc_archive *archive);

/* A communicator whose rank i is world rank ranks[i]. Each member calls it once, with the same
 * ranks and key. The key, such as {.low = 1}, only tells apart communicators of the same ranks. */
TARC_API tarc_id tarc_communicator(tarc_archive *archive, const char *name, tarc_key key,
                                   const uint32_t *ranks, uint32_t count);

/* A new location in this process: a thread, a device stream or a source of samples. Messages to
 * a rank are shown as going to the first location that it opened a writer for. */
TARC_API uint64_t tarc_location(tarc_archive *archive, const char *name, tarc_location_type type);

/* Any definition; <tarc/records.h> has a typed form for each kind. The definition's own id is
 * ignored, and the one chosen is stored in *id, which may be NULL. References must be ids that this
 * archive handle gave out. `key` is for identity kinds, which get a new id at every call and are
 * unified when their keys are equal; NULL means a thing that no other call names. */
TARC_API tarc_status tarc_define(tarc_archive *archive, const tarc_definition *definition,
                                 const tarc_key *key, uint64_t *id);

/* With caller_ids: stores a definition as it is, in any order and unchecked. The ids hold for
 * every process of the world that declares none itself. */
TARC_API tarc_status tarc_declare(tarc_archive *archive, const tarc_definition *definition);

/* Stores a definition that belongs to one location. Readers apply a MappingTable to the references
 * in that location's events, and ClockOffsets to their times. */
TARC_API tarc_status tarc_declare_local(tarc_archive *archive, uint64_t location,
                                        const tarc_definition *definition);

TARC_END_C

#endif
