/* A hash table from words to pointers. All zero is empty. It takes no lock. */
#ifndef PMPI_MAP_H
#define PMPI_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct map_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
} map_slot;

typedef struct map {
    map_slot *slots;
    size_t capacity, count; /* the capacity is 0 or a power of two */
} map;

static inline size_t map_home(const map *table, uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15u >> 32) & (table->capacity - 1);
}

/* The key's slot, or the free one where it would go. The table must have slots. */
static inline map_slot *map_probe(const map *table, uint64_t key)
{
    size_t index = map_home(table, key);
    while (table->slots[index].value && table->slots[index].key != key)
        index = (index + 1) & (table->capacity - 1);
    return &table->slots[index];
}

static inline void *map_get(const map *table, uint64_t key)
{
    return table->count ? map_probe(table, key)->value : NULL;
}

/* Adds or replaces. False, with nothing changed, if memory ran out. */
bool map_put(map *table, uint64_t key, void *value);

/* Removes the key and returns its value, or NULL. */
void *map_take(map *table, uint64_t key);

/* Leaves it empty. The values are the caller's. */
void map_clear(map *table);

#endif
