#include "base/map.h"

#include <stdlib.h>

struct key_map_slot {
    tarc_key key;
    uint64_t value;
    bool used;
};

static struct key_map_slot *find_slot(const key_map *map, tarc_key key)
{
    uint64_t hash = (key.low ^ key.high * 0xc2b2ae3d27d4eb4fu) * 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
    for (size_t position = hash >> 32;; position++) {
        struct key_map_slot *slot = &map->slots[position & (map->capacity - 1)];
        if (!slot->used || same_key(slot->key, key))
            return slot;
    }
}

bool key_map_get(const key_map *map, tarc_key key, uint64_t *value)
{
    if (map->count == 0)
        return false;
    const struct key_map_slot *slot = find_slot(map, key);
    if (slot->used)
        *value = slot->value;
    return slot->used;
}

static bool grow(key_map *map)
{
    key_map larger = {NULL, map->count, map->capacity ? map->capacity * 2 : 16};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].used)
            *find_slot(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool key_map_put(key_map *map, tarc_key key, uint64_t value)
{
    if (map->count >= map->capacity / 4 * 3 && !grow(map))
        return false;
    struct key_map_slot *slot = find_slot(map, key);
    map->count += !slot->used;
    *slot = (struct key_map_slot){key, value, true};
    return true;
}

void key_map_free(key_map *map)
{
    free(map->slots);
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
