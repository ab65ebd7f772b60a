#include "id_map.h"

#include "newer.h"

#include <inttypes.h>

static OTF2_IdMap *create(OTF2_IdMapMode mode)
{
    OTF2_IdMap *map = malloc(sizeof *map);
    if (map)
        *map = (OTF2_IdMap){.tag = HANDLE_TAG, .mode = mode};
    else
        FAIL_MEMORY();
    return map;
}

OTF2_IdMap *OTF2_IdMap_Create(OTF2_IdMapMode mode, uint64_t capacity)
{
    if (newer_function() || is_inside_real(CALLER))
        return CALL_REAL_OR(NULL, OTF2_IdMap_Create, mode, capacity);
    if ((mode == OTF2_ID_MAP_DENSE || mode == OTF2_ID_MAP_SPARSE) && capacity > 0)
        return create(mode);
    FAIL(OTF2_ERROR_INVALID_ARGUMENT, "an id map must be dense or sparse, with a capacity above 0");
    return NULL;
}

static void destroy(OTF2_IdMap *map)
{
    free(map->pairs.at);
    free_handle(map);
}

void OTF2_IdMap_Free(OTF2_IdMap *map)
{
    if (is_ours(map))
        destroy(map);
    else if (map)
        CALL_REAL_OR((void)0, OTF2_IdMap_Free, map);
}

/* The place of the first pair whose local id is not below `local`. */
static size_t place_of(const OTF2_IdMap *map, uint64_t local)
{
    size_t low = 0, high = map->pairs.count;
    if (high == 0 || map->pairs.at[high - 1].local < local)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->pairs.at[middle].local < local)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static OTF2_ErrorCode add_pair(OTF2_IdMap *map, uint64_t local, uint64_t global)
{
    if (map->mode == OTF2_ID_MAP_DENSE && local != map->pairs.count)
        return FAIL(OTF2_ERROR_INVALID_DATA, "a dense id map expects id %zu next, not %" PRIu64,
                    map->pairs.count, local);
    if (!ARRAY_RESERVE(map->pairs, map->pairs.count + 1))
        return FAIL_MEMORY();
    size_t place = place_of(map, local);
    id_pair *pair = &map->pairs.at[place];
    if (place == map->pairs.count || pair->local != local)
        memmove(pair + 1, pair, (map->pairs.count++ - place) * sizeof *pair);
    *pair = (id_pair){local, global};
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_IdMap_AddIdPair(OTF2_IdMap *map, uint64_t local, uint64_t global)
{
    FORWARD_FOREIGN(OTF2_IdMap_AddIdPair, map, local, global);
    return add_pair(map, local, global);
}

static uint64_t wide_at(const void *ids, uint64_t index)
{
    return ((const uint64_t *)ids)[index];
}

static uint64_t narrow_at(const void *ids, uint64_t index)
{
    uint32_t id = ((const uint32_t *)ids)[index];
    return id == OTF2_UNDEFINED_UINT32 ? OTF2_UNDEFINED_UINT64 : id;
}

/* To save space, OTF2 gives no map for the identity and a sparse one if under half the ids move. */
static OTF2_IdMap *from_array(uint64_t length, const void *ids, bool save_space,
                              uint64_t (*id_at)(const void *, uint64_t))
{
    if (!ids || (length == 0 && !save_space)) {
        FAIL(OTF2_ERROR_INVALID_ARGUMENT, "the array for an id map is missing or empty");
        return NULL;
    }
    uint64_t moved = 0;
    for (uint64_t i = 0; i < length; i++)
        moved += id_at(ids, i) != i;
    if (save_space && moved == 0)
        return NULL;
    bool sparse = save_space && 2 * moved < length;
    OTF2_IdMap *map = create(sparse ? OTF2_ID_MAP_SPARSE : OTF2_ID_MAP_DENSE);
    for (uint64_t i = 0; map && i < length; i++) {
        if ((!sparse || id_at(ids, i) != i) && add_pair(map, i, id_at(ids, i)) != OTF2_SUCCESS) {
            destroy(map);
            return NULL;
        }
    }
    return map;
}

OTF2_IdMap *OTF2_IdMap_CreateFromUint64Array(uint64_t length, const uint64_t *ids, bool save_space)
{
    if (newer_function())
        return CALL_REAL_OR(NULL, OTF2_IdMap_CreateFromUint64Array, length, ids, save_space);
    return from_array(length, ids, save_space, wide_at);
}

OTF2_IdMap *OTF2_IdMap_CreateFromUint32Array(uint64_t length, const uint32_t *ids, bool save_space)
{
    if (newer_function())
        return CALL_REAL_OR(NULL, OTF2_IdMap_CreateFromUint32Array, length, ids, save_space);
    return from_array(length, ids, save_space, narrow_at);
}

OTF2_ErrorCode OTF2_IdMap_GetSize(const OTF2_IdMap *map, uint64_t *size)
{
    FORWARD_FOREIGN(OTF2_IdMap_GetSize, map, size);
    return GIVE(size, map->pairs.count);
}

OTF2_ErrorCode OTF2_IdMap_GetMode(const OTF2_IdMap *map, OTF2_IdMapMode *mode)
{
    FORWARD_FOREIGN(OTF2_IdMap_GetMode, map, mode);
    return GIVE(mode, map->mode);
}

OTF2_ErrorCode OTF2_IdMap_Clear(OTF2_IdMap *map)
{
    FORWARD_FOREIGN(OTF2_IdMap_Clear, map);
    map->pairs.count = 0;
    return OTF2_SUCCESS;
}

static const id_pair *find(const OTF2_IdMap *map, uint64_t local)
{
    size_t place = place_of(map, local);
    return place < map->pairs.count && map->pairs.at[place].local == local ? &map->pairs.at[place]
                                                                           : NULL;
}

OTF2_ErrorCode OTF2_IdMap_GetGlobalId(const OTF2_IdMap *map, uint64_t local, uint64_t *global)
{
    FORWARD_FOREIGN(OTF2_IdMap_GetGlobalId, map, local, global);
    const id_pair *pair = find(map, local);
    return GIVE(global, pair ? pair->global : local);
}

OTF2_ErrorCode OTF2_IdMap_GetGlobalIdSave(const OTF2_IdMap *map, uint64_t local, uint64_t *global)
{
    FORWARD_FOREIGN(OTF2_IdMap_GetGlobalIdSave, map, local, global);
    const id_pair *pair = find(map, local);
    return pair ? GIVE(global, pair->global) : OTF2_ERROR_INDEX_OUT_OF_BOUNDS;
}

OTF2_ErrorCode OTF2_IdMap_Traverse(const OTF2_IdMap *map, OTF2_IdMap_TraverseCallback visit,
                                   void *data)
{
    FORWARD_FOREIGN(OTF2_IdMap_Traverse, map, visit, data);
    if (!visit)
        return FAIL_NULL();
    for (size_t i = 0; i < map->pairs.count; i++)
        visit(map->pairs.at[i].local, map->pairs.at[i].global, data);
    return OTF2_SUCCESS;
}

static void copy_pair(uint64_t local, uint64_t global, void *context)
{
    OTF2_IdMap **copy = context;
    if (*copy && add_pair(*copy, local, global) != OTF2_SUCCESS) {
        destroy(*copy);
        *copy = NULL;
    }
}

OTF2_IdMap *copy_real_map(const OTF2_IdMap *map, const void *caller)
{
    __auto_type get_mode = REAL(OTF2_IdMap_GetMode, caller);
    __auto_type traverse = REAL(OTF2_IdMap_Traverse, caller);
    OTF2_IdMapMode mode;
    if (!get_mode || !traverse || get_mode(map, &mode) != OTF2_SUCCESS)
        return NULL;
    OTF2_IdMap *copy = create(mode);
    traverse(map, copy_pair, &copy);
    return copy;
}

OTF2_IdMap *copy_map_for_real(const OTF2_IdMap *map, const void *caller)
{
    __auto_type create_real = REAL(OTF2_IdMap_Create, caller);
    __auto_type add = REAL(OTF2_IdMap_AddIdPair, caller);
    OTF2_IdMap *copy = create_real && add ? create_real(map->mode, map->pairs.count + 1) : NULL;
    for (size_t i = 0; copy && i < map->pairs.count; i++)
        add(copy, map->pairs.at[i].local, map->pairs.at[i].global);
    return copy;
}

OTF2_IdMap *map_of_table(const tarc_definition *table)
{
    OTF2_IdMap *map = create((OTF2_IdMapMode)table->fields[1]);
    for (size_t i = 0; i < table->item_count; i++)
        copy_pair(table->items[2 * i], table->items[2 * i + 1], &map);
    return map;
}
