/* Makes one table of plain OTF2 definitions from all sources of ids. */
#ifndef TARC_READ_UNIFIER_H
#define TARC_READ_UNIFIER_H

#include "read/reader.h"

typedef ARRAY(uint64_t) member_list;

typedef struct {
    tarc_reader *reader;
    translated_definition scratch;
    /* OTF2 has one list of locations for each paradigm, which communicators index. Here it is the
     * lists of all sources, and for MPI the ranks of all worlds, one behind the other. */
    member_list lists[PARADIGM_LIMIT];
    key_map list_ranges;   /* by source and paradigm: the start above 32 bits, and the length */
    key_map thread_places; /* in those lists, of the members of teams: by location and paradigm */
    id_map world_starts;   /* by world */
    member_list members;
    uint64_t members_listed; /* in all lists and groups so far */
    key_map paradigms;       /* those, and their properties, that are defined */
} unifier;

/* Builds those lists and defines them. All locations have their unified ids by now. */
tarc_status groups_define_lists(unifier *work);

/* Turns `work->scratch`, a translated Group or RankGroup, into a Group that indexes those lists. */
tarc_status groups_rewrite(unifier *work, const id_source *source, const tarc_definition *original);

#endif
