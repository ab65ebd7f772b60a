#include "support/map.h"

#include <stdlib.h>

static bool grow(key_map *map)
{
    key_map larger = {NULL, map->count, map->capacity ? map->capacity * 2 : 16};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (const map_entry *entry = NULL; (entry = key_map_next(map, entry));)
        *key_map_probe(&larger, entry->key) = *entry;
    free(map->entries);
    *map = larger;
    return true;
}

map_entry *key_map_insert(key_map *map, tarc_key key)
{
    if (map->count >= map->capacity / 4 * 3 && !grow(map))
        return NULL;
    map_entry *entry = key_map_probe(map, key);
    if (!entry->used) {
        *entry = (map_entry){.key = key, .used = true};
        map->count++;
    }
    return entry;
}

/* Later entries move into the hole, so that there are no tombstones to pile up. */
void key_map_remove(key_map *map, map_entry *entry)
{
    size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
    for (size_t slot = (hole + 1) & mask; map->entries[slot].used; slot = (slot + 1) & mask) {
        size_t from_home = (slot - key_map_home(map, map->entries[slot].key)) & mask;
        if (from_home >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole].used = false;
    map->count--;
}

map_entry *key_map_next(const key_map *map, const map_entry *entry)
{
    for (size_t slot = entry ? (size_t)(entry - map->entries) + 1 : 0; slot < map->capacity; slot++)
        if (map->entries[slot].used)
            return &map->entries[slot];
    return NULL;
}

bool key_map_get(const key_map *map, tarc_key key, uint64_t *value)
{
    const map_entry *entry = key_map_find(map, key);
    if (entry)
        *value = entry->number;
    return entry != NULL;
}

bool key_map_put(key_map *map, tarc_key key, uint64_t value)
{
    map_entry *entry = key_map_insert(map, key);
    if (entry)
        entry->number = value;
    return entry != NULL;
}

void key_map_free(key_map *map)
{
    free(map->entries);
    *map = (key_map){0};
}

bool id_map_put(id_map *map, uint64_t id, uint64_t value)
{
    if (id == map->dense.count)
        return ARRAY_PUSH(map->dense, value);
    if (id > map->dense.count)
        return key_map_put(&map->sparse, (tarc_key){id, 0}, value);
    map->dense.at[id] = value;
    return true;
}

void id_map_free(id_map *map)
{
    free(map->dense.at);
    key_map_free(&map->sparse);
    *map = (id_map){0};
}
