/* The call tree, over all locations: the table "paths". */
#ifndef TARC_ANALYSIS_PATHS_H
#define TARC_ANALYSIS_PATHS_H

#include "analysis/regions.h"

typedef struct call_path {
    tarc_path shown; /* its name and position once the paths are finished */
    struct call_path *caller;
    tarc_id region;
    uint32_t number; /* in the order of finding, so a caller's is lower */
    bool is_rest;    /* it stands for all that its caller calls beyond a limit */
    uint64_t calls, samples;
    double exclusive_ticks, inclusive_ticks; /* the second once they are finished */
    const char *file;
    uint32_t line, descendants;
} call_path;

/* Zero but for the reader is empty. */
typedef struct call_paths {
    const tarc_reader *reader;
    ARRAY(call_path *) all; /* once they are finished: most exclusive time first */
    key_map by_call;        /* by caller and region */
    key_map by_context, first_ids;
    arena memory;
} call_paths;

/* A path never moves. These give NULL if memory ran out. The outermost has no caller. */
call_path *path_added(call_paths *self, call_path *caller, tarc_id region);
call_path *path_of_context(call_paths *self, tarc_id context);

static inline call_path *path_under(call_paths *self, call_path *caller, tarc_id region)
{
    const map_entry *known = key_map_find(&self->by_call, (tarc_key){(uintptr_t)caller, region});
    return known ? known->pointer : path_added(self, caller, region);
}

tarc_status paths_add(call_paths *self, const call_paths *part);
tarc_status paths_finish(call_paths *self, region_table *regions);
void paths_free(call_paths *self);

#endif
