#include "regions.h"

#include "common/names.h"

#include <string.h>
#include <strings.h>
#include <tarc/records.h>

/* Not every tracer states the paradigm. A name such as mpi_send_ comes from Fortran. */
static bool is_mpi(const region_list *regions, tarc_id id, const char *name)
{
    const tarc_definition *definition = tarc_reader_find(regions->reader, TARC_SPACE_REGION, id);
    tarc_paradigm paradigm =
        definition ? tarc_as_region(definition).paradigm : TARC_PARADIGM_UNKNOWN;
    return paradigm == TARC_PARADIGM_MPI ||
           (paradigm != TARC_PARADIGM_COMPILER && strncasecmp(name, "MPI_", 4) == 0);
}

static bool starts_with(const char *name, const char *start)
{
    return strncasecmp(name, start, strlen(start)) == 0;
}

static region *find_by_name(region_list *regions, tarc_id id)
{
    char *name = name_or_number(regions->reader, TARC_SPACE_REGION, id);
    map_entry *entry =
        map_insert(&regions->by_name, tarc_key_derive((tarc_key){0}, name, strlen(name)));
    if (entry->pointer) {
        free(name);
        return entry->pointer;
    }
    region *found = entry->pointer = allocate(1, sizeof *found);
    *found = (region){
        .name = name,
        .number = (uint32_t)regions->count,
        .is_mpi = is_mpi(regions, id, name),
        .is_blocking_probe = starts_with(name, "MPI_Probe") || starts_with(name, "MPI_Mprobe"),
    };
    found->may_wait_until_end = found->is_blocking_probe;
    APPEND(*regions, found);
    return found;
}

region *region_of(region_list *regions, tarc_id id)
{
    const map_entry *known = key_map_find(&regions->by_id, (tarc_key){id, 0});
    if (known)
        return known->pointer;
    return map_insert(&regions->by_id, (tarc_key){id, 0})->pointer = find_by_name(regions, id);
}

static int by_cost(const void *left, const void *right)
{
    const region *a = *(region *const *)left, *b = *(region *const *)right;
    ORDER(b->exclusive_ticks, a->exclusive_ticks);
    return strcmp(a->name, b->name);
}

void sort_regions(region_list *regions)
{
    SORT(*regions, by_cost);
    for (uint32_t i = 0; i < regions->count; i++)
        regions->at[i]->position = i;
}

void regions_free(region_list *regions)
{
    for (size_t i = 0; i < regions->count; i++) {
        free(regions->at[i]->name);
        free(regions->at[i]);
    }
    free(regions->at);
    key_map_free(&regions->by_id);
    key_map_free(&regions->by_name);
}
