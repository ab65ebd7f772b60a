#include "entries.h"
#include "session.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool matches_pattern(const char *start, size_t length, const char *name)
{
    for (; length > 0 && *start == ' '; length--)
        start++;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    char *pattern = strndup(start, length);
    bool matches = pattern && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
    free(pattern);
    return matches;
}

/* The variable holds shell patterns with commas between them. */
static bool is_listed(const char *variable, const char *name)
{
    for (const char *rest = getenv(variable); rest && *rest; rest += *rest == ',') {
        size_t length = strcspn(rest, ",");
        if (matches_pattern(rest, length, name))
            return true;
        rest += length;
    }
    return false;
}

void site_set_up(site *place, bool off_by_default)
{
    const char *name = place->name;
    place->excluded =
        (off_by_default || is_listed("TARC_EXCLUDE", name)) && !is_listed("TARC_INCLUDE", name);
    place->region = TARC_NO_ID;
}

static tarc_region_role collective_role(tarc_collective_op operation)
{
    switch (operation) {
    case TARC_COLLECTIVE_OP_BARRIER:
        return TARC_REGION_ROLE_BARRIER;
    case TARC_COLLECTIVE_OP_BCAST:
    case TARC_COLLECTIVE_OP_SCATTER:
    case TARC_COLLECTIVE_OP_SCATTERV:
        return TARC_REGION_ROLE_COLL_ONE2ALL;
    case TARC_COLLECTIVE_OP_GATHER:
    case TARC_COLLECTIVE_OP_GATHERV:
    case TARC_COLLECTIVE_OP_REDUCE:
        return TARC_REGION_ROLE_COLL_ALL2ONE;
    case TARC_COLLECTIVE_OP_SCAN:
    case TARC_COLLECTIVE_OP_EXSCAN:
        return TARC_REGION_ROLE_COLL_OTHER;
    default:
        return TARC_REGION_ROLE_COLL_ALL2ALL;
    }
}

static tarc_region_role role_of(const mpi_function *function)
{
    static const uint8_t roles[BEHAVIOUR_COUNT] = {
        [BEHAVIOUR_SEND] = TARC_REGION_ROLE_POINT2POINT,
        [BEHAVIOUR_RECEIVE] = TARC_REGION_ROLE_POINT2POINT,
        [BEHAVIOUR_EXCHANGE] = TARC_REGION_ROLE_POINT2POINT,
        [BEHAVIOUR_PROBE] = TARC_REGION_ROLE_POINT2POINT,
        [BEHAVIOUR_MATCHED_RECEIVE] = TARC_REGION_ROLE_POINT2POINT,
        [BEHAVIOUR_NEW_COMM] = TARC_REGION_ROLE_COLL_OTHER,
        [BEHAVIOUR_FREE_COMM] = TARC_REGION_ROLE_COLL_OTHER,
        [BEHAVIOUR_NEW_WINDOW] = TARC_REGION_ROLE_COLL_OTHER,
        [BEHAVIOUR_FREE_WINDOW] = TARC_REGION_ROLE_COLL_OTHER,
        [BEHAVIOUR_TRANSFER] = TARC_REGION_ROLE_RMA,
        [BEHAVIOUR_SYNCHRONISE] = TARC_REGION_ROLE_RMA,
        [BEHAVIOUR_OPEN_FILE] = TARC_REGION_ROLE_FILE_IO_METADATA,
        [BEHAVIOUR_CLOSE_FILE] = TARC_REGION_ROLE_FILE_IO_METADATA,
        [BEHAVIOUR_SET_FILE] = TARC_REGION_ROLE_FILE_IO_METADATA,
        [BEHAVIOUR_DELETE_FILE] = TARC_REGION_ROLE_FILE_IO_METADATA,
        [BEHAVIOUR_ACCESS] = TARC_REGION_ROLE_FILE_IO,
        [BEHAVIOUR_END_ACCESS] = TARC_REGION_ROLE_FILE_IO,
    };
    if (function->behaviour == BEHAVIOUR_COLLECTIVE)
        return collective_role(function->detail);
    return roles[function->behaviour] ? roles[function->behaviour] : TARC_REGION_ROLE_FUNCTION;
}

void set_up_mpi_sites(void)
{
    for (unsigned index = 0; index < mpi_function_count; index++) {
        const mpi_function *function = &mpi_functions[index];
        site *place = &mpi_sites[index];
        place->name = place->symbol = function->name;
        place->paradigm = TARC_PARADIGM_MPI;
        place->role = role_of(function);
        site_set_up(place, function->flags & FUNCTION_TRIVIA);
    }
}

/* Two threads may race here; they get the same id. */
tarc_id site_define(site *place)
{
    tarc_archive *archive = session.archive;
    tarc_id nothing = tarc_string(archive, "");
    tarc_id region = tarc_define_region(archive, tarc_string(archive, place->name),
                                        tarc_string(archive, place->symbol), nothing, place->role,
                                        place->paradigm, TARC_REGION_FLAG_NONE, nothing, 0, 0);
    place->region = region;
    return region;
}
