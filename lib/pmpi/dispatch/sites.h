/* A site is anything that can be entered: an MPI function, a compiled function or a named region.
 * It exists before the archive does, and gets its definition when it is first recorded. */
#ifndef PMPI_SITES_H
#define PMPI_SITES_H

#include <tarc/tarc.h>

typedef struct site {
    const char *name;
    const char *symbol; /* of a compiled function; otherwise the name */
    uint8_t paradigm, role;
    bool excluded;
    _Atomic tarc_id region; /* TARC_NO_ID until it is defined */
} site;

/* Once it is described: applies the include and exclude patterns. */
void site_set_up(site *place, bool off_by_default);
void set_up_mpi_sites(void);

tarc_id site_define(site *place);

static inline tarc_id site_region(site *place)
{
    tarc_id region = place->region;
    return region != TARC_NO_ID ? region : site_define(place);
}

#endif
