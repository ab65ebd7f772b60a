#include "map.h"

#include <stdlib.h>

static bool grow(map *table)
{
    map larger = {.capacity = table->capacity ? table->capacity * 2 : 16, .count = table->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t index = 0; index < table->capacity; index++)
        if (table->slots[index].value)
            *map_probe(&larger, table->slots[index].key) = table->slots[index];
    free(table->slots);
    *table = larger;
    return true;
}

bool map_put(map *table, uint64_t key, void *value)
{
    if (table->count * 2 >= table->capacity && !grow(table))
        return false;
    map_slot *slot = map_probe(table, key);
    table->count += !slot->value;
    *slot = (map_slot){key, value};
    return true;
}

/* Later keys move back into the gap, so that lookups need no tombstones. */
static void close_gap(map *table, size_t gap)
{
    size_t mask = table->capacity - 1;
    for (size_t next = (gap + 1) & mask; table->slots[next].value; next = (next + 1) & mask) {
        size_t displacement = (next - map_home(table, table->slots[next].key)) & mask;
        if (displacement >= ((next - gap) & mask)) {
            table->slots[gap] = table->slots[next];
            gap = next;
        }
    }
    table->slots[gap].value = NULL;
}

void *map_take(map *table, uint64_t key)
{
    if (table->count == 0)
        return NULL;
    map_slot *slot = map_probe(table, key);
    void *value = slot->value;
    if (value) {
        close_gap(table, (size_t)(slot - table->slots));
        table->count--;
    }
    return value;
}

void map_clear(map *table)
{
    free(table->slots);
    *table = (map){0};
}
