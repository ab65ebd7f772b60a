/* Maps to 64-bit values: from 128-bit keys, and from ids. Zero is an empty map. */
#ifndef TARC_BASE_MAP_H
#define TARC_BASE_MAP_H

#include "base/array.h"

#include <tarc/schema.h>

static inline bool same_key(tarc_key left, tarc_key right)
{
    return left.low == right.low && left.high == right.high;
}

typedef struct {
    struct key_map_slot *slots;
    size_t count, capacity;
} key_map;

/* Get leaves *value alone if the key is absent. Put replaces, and is false if memory ran out. */
bool key_map_get(const key_map *map, tarc_key key, uint64_t *value);
bool key_map_put(key_map *map, tarc_key key, uint64_t value);
void key_map_free(key_map *map);

/* Ids that count up from 0 cost 8 bytes each and no hashing. */
typedef struct {
    ARRAY(uint64_t) dense;
    key_map sparse;
} id_map;

static inline bool id_map_get(const id_map *map, uint64_t id, uint64_t *value)
{
    if (id >= map->dense.count)
        return key_map_get(&map->sparse, (tarc_key){id, 0}, value);
    *value = map->dense.at[id];
    return true;
}

bool id_map_put(id_map *map, uint64_t id, uint64_t value);
void id_map_free(id_map *map);

#endif
