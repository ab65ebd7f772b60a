#include "analysis/regions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A name such as mpi_send_ comes from Fortran, so only the start counts, in any letter case. */
static const struct {
    const char *start;
    unsigned classes;
} known_calls[] = {
    {"MPI_Test", TARC_REGION_POLLS},     {"MPI_Iprobe", TARC_REGION_POLLS},
    {"MPI_Improbe", TARC_REGION_POLLS},  {"MPI_Win_test", TARC_REGION_POLLS},
    {"MPI_Parrived", TARC_REGION_POLLS}, {"MPI_Request_get_status", TARC_REGION_POLLS},
    {"MPI_Probe", TARC_REGION_PROBES},   {"MPI_Mprobe", TARC_REGION_PROBES},
    {"MPI_Wtime", TARC_REGION_CLOCK},
};

static bool waits_for_threads(tarc_region_fields region, const char *name)
{
    if (region.paradigm != TARC_PARADIGM_OPENMP)
        return false;
    switch (region.region_role) {
    case TARC_REGION_ROLE_BARRIER:
    case TARC_REGION_ROLE_IMPLICIT_BARRIER:
    case TARC_REGION_ROLE_TASK_WAIT:
    case TARC_REGION_ROLE_CRITICAL:
    case TARC_REGION_ROLE_ORDERED:
        return true;
    default: /* locks have no role */
        return strcmp(name, "omp_set_lock") == 0 || strcmp(name, "omp_set_nest_lock") == 0;
    }
}

unsigned tarc_region_classes(const tarc_reader *reader, tarc_id region)
{
    const tarc_definition *definition = tarc_reader_find(reader, TARC_SPACE_REGION, region);
    tarc_paradigm paradigm =
        definition ? tarc_as_region(definition).paradigm : TARC_PARADIGM_UNKNOWN;
    unsigned classes = paradigm == TARC_PARADIGM_MPI ? TARC_REGION_MPI : 0;
    const char *name = tarc_reader_name(reader, TARC_SPACE_REGION, region);
    if (!name)
        return classes;
    if (definition && waits_for_threads(tarc_as_region(definition), name))
        return TARC_REGION_IDLE;
    /* Not every tracer states the paradigm. */
    if (!classes &&
        (paradigm == TARC_PARADIGM_COMPILER || strncasecmp(name, "MPI_", strlen("MPI_")) != 0))
        return 0;
    if (strcasestr(name, "wait") || strcasestr(name, "test") || strcasestr(name, "get_status"))
        classes |= TARC_REGION_REQUESTS;
    if (strcasestr(name, "any") || strcasestr(name, "some"))
        classes |= TARC_REGION_ANY;
    for (size_t i = 0; i < sizeof known_calls / sizeof *known_calls; i++)
        if (strncasecmp(name, known_calls[i].start, strlen(known_calls[i].start)) == 0)
            classes |= known_calls[i].classes;
    return classes | TARC_REGION_MPI;
}

static region *find_by_name(region_table *self, tarc_id id)
{
    char number[sizeof "region 4294967295"];
    const char *name = tarc_reader_name(self->reader, TARC_SPACE_REGION, id);
    if (id == BARE_MPI_REGION)
        name = "(excluded MPI calls)";
    if (!name || !*name) {
        (void)snprintf(number, sizeof number, "region %" PRIu32, id);
        name = arena_text(&self->memory, number);
    }
    map_entry *entry =
        name ? key_map_insert(&self->by_name, tarc_key_derive((tarc_key){0}, name, strlen(name)))
             : NULL;
    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;
    region made = {name, id, (uint32_t)self->found.count, tarc_region_classes(self->reader, id)};
    if (id == BARE_MPI_REGION)
        made.classes = TARC_REGION_MPI | TARC_REGION_REQUESTS;
    entry->pointer = arena_copy(&self->memory, &made, sizeof made);
    return entry->pointer && ARRAY_PUSH(self->found, entry->pointer) ? entry->pointer : NULL;
}

const region *region_of(region_table *regions, tarc_id id)
{
    static const region stand_in = {.name = ""};
    const region *found = region_if_known(regions, id);
    if (found)
        return found;
    found = find_by_name(regions, id);
    if (found && key_map_put(&regions->by_id, (tarc_key){id, 0}, (uintptr_t)found))
        return found;
    regions->failed = true;
    return &stand_in;
}

void regions_free(region_table *regions)
{
    free(regions->found.at);
    key_map_free(&regions->by_id);
    key_map_free(&regions->by_name);
    arena_free(&regions->memory);
}
