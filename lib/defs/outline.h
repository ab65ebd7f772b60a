/* Leaving out of a catalog what grows with the program's code: its regions and their strings.
 * What another definition refers to stays. The rest is only counted. */
#ifndef TARC_DEFS_OUTLINE_H
#define TARC_DEFS_OUTLINE_H

#include "defs/table.h"
#include "format/record.h"

/* Hashes of the contents of all strings and regions that were seen. Zero is empty. */
typedef struct {
    ARRAY(uint64_t) hashes;
    size_t distinct; /* so many at the front are sorted, without repeats */
} outline_tally;

/* Which strings and regions of one journal or index stay. Zero is new. */
typedef struct {
    id_map strings, regions;
} outline_choice;

/* Looks through the records, up to the first that is malformed, and adds to the tally. */
tarc_status outline_choose(outline_choice *choice, outline_tally *tally, const bytes *records);
bool outline_omits(const outline_choice *choice, const tarc_definition *definition);
void outline_choice_free(outline_choice *choice);

/* How many definitions a table that was filled by interning would have, with nothing left out. */
tarc_status outline_count(outline_tally *tally, const definition_table *table, uint64_t *count);

#endif
