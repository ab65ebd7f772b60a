/* Maps to 64-bit values: from 128-bit keys, and from ids. Zero is an empty map. No locks. */
#ifndef TARC_SUPPORT_MAP_H
#define TARC_SUPPORT_MAP_H

#include "support/array.h"

#include <tarc/schema.h>

static inline bool same_key(tarc_key left, tarc_key right)
{
    return left.low == right.low && left.high == right.high;
}

static inline tarc_key key_of_four(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return (tarc_key){(uint64_t)a << 32 | b, (uint64_t)c << 32 | d};
}

/* Valid until the next insertion or removal. */
typedef struct {
    tarc_key key;
    union {
        uint64_t number;
        void *pointer;
    };
    bool used;
} map_entry;

typedef struct {
    map_entry *entries;
    size_t count, capacity; /* the capacity is 0 or a power of two */
} key_map;

static inline size_t key_map_home(const key_map *map, tarc_key key)
{
    uint64_t hash = (key.low ^ key.high * 0xc2b2ae3d27d4eb4fu) * 0x9e3779b97f4a7c15u;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u >> 32 & (map->capacity - 1);
}

/* The key's entry, or the free one where it would go. The map must have entries. */
static inline map_entry *key_map_probe(const key_map *map, tarc_key key)
{
    size_t slot = key_map_home(map, key);
    while (map->entries[slot].used && !same_key(map->entries[slot].key, key))
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

static inline map_entry *key_map_find(const key_map *map, tarc_key key)
{
    map_entry *entry = map->count ? key_map_probe(map, key) : NULL;
    return entry && entry->used ? entry : NULL;
}

/* The key's entry, in which a new one has the value 0. NULL if memory ran out. */
map_entry *key_map_insert(key_map *map, tarc_key key);
void key_map_remove(key_map *map, map_entry *entry);

/* The entry after `entry`, or the first after NULL, in no particular order. */
map_entry *key_map_next(const key_map *map, const map_entry *entry);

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
