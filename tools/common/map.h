/* A hash table from 128-bit keys to 64-bit values. All zero is empty. */
#ifndef TOOLS_MAP_H
#define TOOLS_MAP_H

#include <tarc/schema.h>

typedef struct map_entry {
    tarc_key key;
    union {
        uint64_t number;
        void *pointer;
    };
    bool used;
} map_entry;

typedef struct map {
    map_entry *entries;
    size_t count, capacity;
} map;

static inline tarc_key key_of_four(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return (tarc_key){(uint64_t)a << 32 | b, (uint64_t)c << 32 | d};
}

/* An entry is valid until the next insertion or removal. */
map_entry *map_find(const map *map, tarc_key key);

/* The key's entry; a new one has the value 0. */
map_entry *map_insert(map *map, tarc_key key);
void map_remove(map *map, map_entry *entry);

/* The entry after `entry`, or the first after NULL, in no particular order. */
map_entry *map_next(const map *map, const map_entry *entry);

void map_free(map *map);

#endif
