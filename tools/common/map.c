/* Open addressing with linear probing, at most half full. */
#include "map.h"

#include "memory.h"

static size_t home_of(const map *map, tarc_key key)
{
    uint64_t hash = key.low * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32 ^ key.high) * 0xd6e8feb86659fd93;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return (hash >> 32) & (map->capacity - 1);
}

static map_entry *probe(const map *map, tarc_key key)
{
    for (size_t slot = home_of(map, key);; slot = (slot + 1) & (map->capacity - 1)) {
        map_entry *entry = &map->entries[slot];
        if (!entry->used || (entry->key.low == key.low && entry->key.high == key.high))
            return entry;
    }
}

map_entry *map_find(const map *map, tarc_key key)
{
    map_entry *entry = map->count ? probe(map, key) : NULL;
    return entry && entry->used ? entry : NULL;
}

static void grow(map *old)
{
    size_t capacity = old->capacity ? 2 * old->capacity : 16;
    map larger = {allocate(capacity, sizeof(map_entry)), old->count, capacity};
    for (const map_entry *entry = NULL; (entry = map_next(old, entry));)
        *probe(&larger, entry->key) = *entry;
    free(old->entries);
    *old = larger;
}

map_entry *map_insert(map *map, tarc_key key)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    map_entry *entry = probe(map, key);
    if (!entry->used) {
        *entry = (map_entry){.key = key, .used = true};
        map->count++;
    }
    return entry;
}

/* Later entries move into the hole, so that there are no tombstones to pile up. */
void map_remove(map *map, map_entry *entry)
{
    size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
    for (size_t slot = (hole + 1) & mask; map->entries[slot].used; slot = (slot + 1) & mask) {
        size_t from_home = (slot - home_of(map, map->entries[slot].key)) & mask;
        if (from_home >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole].used = false;
    map->count--;
}

map_entry *map_next(const map *map, const map_entry *entry)
{
    for (size_t slot = entry ? (size_t)(entry - map->entries) + 1 : 0; slot < map->capacity; slot++)
        if (map->entries[slot].used)
            return &map->entries[slot];
    return NULL;
}

void map_free(map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
