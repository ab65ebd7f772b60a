/* The catalog: what is known about some parts, without their events. One rank's is made from its
 * journal, close adds up those of all ranks, and the index is the sum, stored. It holds no map of
 * any part's ids: that would grow with ranks times definitions, and a reader gets the same map by
 * taking the part's journal through the catalog again. */
#ifndef TARC_DEFS_CATALOG_H
#define TARC_DEFS_CATALOG_H

#include "defs/outline.h"
#include "store/store.h"

#include <tarc/reader.h>

typedef struct {
    uint32_t number;
    bool closed;
    uint64_t location; /* an id of the catalog's table, or the caller's own */
    stream_end_statement end;
} stream_entry;

typedef ARRAY(clock_point) clock_points;

/* A ClockOffset definition. The catalog has them so that a location's times cost no journal. */
typedef struct {
    uint64_t location; /* as in a stream_entry */
    clock_point point;
} location_offset;

typedef struct {
    part_statement statement; /* all zero but the id, if it was lost */
    covers_statement covers;
    const char *host;
    bool stated, ended, shifted;
    uint64_t shift, dropped;
    clock_points calibration, sync;
    ARRAY(stream_entry) streams; /* by rising number */
    ARRAY(location_offset) offsets;
} part_entry;

/* Zero is empty. */
typedef struct {
    definition_table definitions;
    ARRAY(part_entry) parts;
    ARRAY(tarc_property) properties;
    key_map property_by_name;
    arena memory;
    bool is_outline; /* to be set while it is empty */
    outline_tally tally;
} catalog;

/* What a journal says that stays out of the catalog. Zero is empty. */
typedef struct {
    id_translation ids;        /* the part's, to the catalog's */
    definition_table declared; /* with the caller's ids */
    definition_table local;    /* each entry's key holds its location */
    uint64_t omitted;          /* from `declared`, for an outline */
} part_details;

void catalog_free(catalog *summary);
void part_details_free(part_details *details);

tarc_status catalog_set_property(catalog *summary, const char *name, const char *value);

/* Records that are malformed give TARC_ERROR_DAMAGED, and those in front of them count. */

/* Adds one part from its journal's records. */
tarc_status catalog_add_journal(catalog *summary, const part_place *place, uint64_t instance,
                                const journal_contents *journal);

/* Fills in the details of a part that the catalog has already. */
tarc_status catalog_read_details(catalog *summary, uint64_t instance, const bytes *records,
                                 part_details *details);

/* Adds all parts of another catalog, from what catalog_put() made of it. */
tarc_status catalog_add_records(catalog *summary, const bytes *records);
void catalog_put(const catalog *summary, bytes *records);
tarc_status catalog_write_index(const catalog *summary, const store *archive, const anchor *head,
                                bool durable);

/* A quick look at a journal, without its definitions. */
typedef struct {
    part_statement statement;
    bool stated, ended;
    int64_t open_streams;
} journal_survey;

tarc_status journal_take_survey(const bytes *records, journal_survey *survey);

/* When two parts state the same world and rank, the second is in instance 1 of that world, and so
 * on. Its keys are changed so that nothing of it is taken for the first one's. */
static inline tarc_key instance_key(tarc_key key, uint64_t instance)
{
    return instance == 0 ? key : tarc_key_derive(key, &instance, sizeof instance);
}

/* Whether its journal says all there is to say: it has ended, and so have its streams. */
bool part_is_finished(const part_entry *part);

stream_entry *part_find_stream(const part_entry *part, uint64_t number);

#endif
