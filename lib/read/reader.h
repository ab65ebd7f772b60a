/* What an open reader holds. tarc_reader_open() fills it in, in the order of the functions below.
 */
#ifndef TARC_READ_READER_H
#define TARC_READ_READER_H

#include "defs/catalog.h"
#include "names/names.h"
#include "read/timeline.h"

#include <pthread.h>
#include <tarc/archive.h>

/* Events that were still in the stage, encoded, so that cursors see nothing but chunks. */
typedef struct {
    frame_header header;
    bytes payload;            /* of a bounded tail's chunk, it may be empty, */
    uint64_t segment, offset; /* and is then found here */
} staged_chunk;

/* What the files and the stage tell about a stream whose journal gives it no end. */
typedef struct {
    stream_end_statement end; /* of the frames; its times and dropped count include the stage */
    ARRAY(staged_chunk) staged;
    uint64_t written, bytes; /* in a bounded tail: its events from the very first, and its size */
    bool is_at_horizon;      /* and whether its later events are left out */
} salvaged_stream;

typedef ARRAY(salvaged_stream) salvaged_streams;

typedef struct {
    bool in_segments; /* the rest is only for those that are */
    bool is_finished, has_dropped;
    uint64_t streams_begun, forgot;
} part_tail;

/* Beside each of the catalog's parts. */
typedef struct {
    part_place place;
    const part_entry *entry;
    uint32_t world, source;
    part_details *details; /* NULL until they are needed; local entries are sorted by location */
    salvaged_streams salvaged;
    bool stage_missing, stage_released;
    part_tail tail;
    part_clock clock;
} part_state;

/* A set of ids that events refer to: that of the catalog, or one that a caller declared. */
typedef struct {
    const definition_table *table;
    const part_state *declarer; /* NULL for the catalog's */
    id_translation unified;
    id_map site_by_region; /* for the CodeRegions of calls: an index of the reader's `sites` */
    const tarc_definition *clock_properties;
} id_source;

typedef struct {
    tarc_location_info info;
    part_state *part;
    uint64_t written_id; /* as its source knows it */
    bool has_stream;
    stream_end_statement end;
    const salvaged_stream *salvaged;
    clock_points offsets;
} location_state;

typedef struct {
    tarc_world_info info;
    tarc_key key;
    size_t first_part, part_count;
} world_state;

/* What is added to an Enter: the caller, and perhaps the file and line. */
typedef struct {
    tarc_attribute attributes[2];
    uint32_t count;
} call_site;

enum { PARADIGM_LIMIT = 256 };

struct tarc_reader {
    store files;
    anchor head;
    char uuid[37];
    tarc_summary summary;
    uint64_t read_ahead_bytes; /* as in the options */
    catalog contents;
    ARRAY(part_state) parts;
    ARRAY(tarc_process_info) processes;
    ARRAY(world_state) worlds;
    key_map world_by_key;
    ARRAY(id_source) sources;
    code_names names;
    ARRAY(call_site) sites;
    definition_table unified;
    const definition_table *definitions; /* `unified`, or with caller_ids the one source's */
    const tarc_definition *comm_locations[PARADIGM_LIMIT];
    id_map main_locations; /* by location group, if one of those lists such */
    key_map side_members;  /* the processes in the smaller group of each intercommunicator */
    ARRAY(location_state) locations;
    id_map location_by_id;

    pthread_mutex_t details_lock; /* over the parts' details and the catalog's definitions */
    failure unreported;           /* of a function that returns no status; under that lock too */
    pthread_mutex_t problem_lock;
    ARRAY(tarc_problem *) problems;
    key_map known_problems;
    arena problem_memory;
};

/* Without definitions a reader serves only for copying. It then need not list the ranks of a world,
 * which for the archives of P single ranks would cost P squared. */
tarc_status reader_open(const char *path, const tarc_reader_options *options, bool with_definitions,
                        tarc_reader **reader);

/* Fills the catalog and `parts`, from the index or the journals. */
tarc_status reader_load_parts(tarc_reader *reader);

/* Fills `worlds` and `processes`. */
tarc_status reader_find_worlds(tarc_reader *reader);

/* Fills `sources`, and each part's clock. */
tarc_status reader_find_sources(tarc_reader *reader);
tarc_status reader_set_clocks(tarc_reader *reader);

/* Fills in whether each process lives, and its time. */
tarc_status reader_find_living(tarc_reader *reader);

/* Lists a location for each stream, with its written id for an id. */
tarc_status reader_list_streams(tarc_reader *reader);

/* Fills `unified`, and gives the listed locations its ids. */
tarc_status reader_unify(tarc_reader *reader);

/* Adds the locations without a stream, and sorts and names them all. */
tarc_status reader_finish_locations(tarc_reader *reader);

/* Fills `comm_locations`, and finds the ranks in parts that stand for a whole job. */
tarc_status reader_find_ranks(tarc_reader *reader);

/* Lists what is unfinished. */
tarc_status reader_note_unfinished(tarc_reader *reader);

/* A live writer replaces its checkpoint and removes its stage. Over NFS, a reader on another host
 * that has the old file open gets ESTALE. The second is store_read_journal(), with that in mind. */
bool is_worth_rereading(tarc_status status, unsigned *rereads);
tarc_status fetch_journal(const part_place *place, journal_contents *journal);

/* The same, with its damage listed as a problem. */
tarc_status reader_read_journal(tarc_reader *reader, const part_state *part,
                                journal_contents *journal);

/* Reads the part's journal if that has not been done. Takes the lock. */
tarc_status reader_load_details(tarc_reader *reader, part_state *part);

/* Local definition number `index` of a location, whose part has its details; or NULL. */
const tarc_definition *location_definition(const tarc_reader *reader,
                                           const location_state *location, size_t index);

/* Finds the streams of a part that did not close, in its files and its stage. */
tarc_status salvage_part(tarc_reader *reader, part_state *part);
void salvaged_free(salvaged_streams *streams);

/* Nothing checks staged bytes, so their structure is all that there is to go by. */
size_t stage_well_formed_words(const tarc_reader *reader, const stage_buffer *buffer);

/* Adds a copy of a problem, unless it is known. */
tarc_status reader_add_problem(tarc_reader *reader, tarc_problem problem);

/* The same for a problem of no particular location, with a message of its own. */
tarc_status reader_note(tarc_reader *reader, tarc_problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Lists what a conversion found missing, so that it is not forgotten. */
tarc_status reader_note_lacking_input(tarc_reader *reader);

/* Turns damage into a problem and success. Passes any other status through. */
tarc_status reader_tolerate(tarc_reader *reader, tarc_status status);

#endif
