#include "otf2/normalise/inventory.h"

#include <stdarg.h>
#include <stdio.h>

static bool can_grow(inventory *self)
{
    if (self->is_final && self->status == TARC_OK)
        self->status = tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                      "the archive's events have changed since it was opened");
    return self->status == TARC_OK;
}

void inventory_remember(inventory *self, uint32_t domain, uint64_t key, uint64_t id)
{
    if (can_grow(self) && !key_map_put(&self->ids, (tarc_key){key, domain}, id))
        self->status = fail_memory();
}

bool inventory_renumbers(const inventory *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->ids, entry));)
        if (entry->key.high < TARC_SPACE_NONE && entry->key.low != entry->number)
            return true;
    return self->cycles > 0;
}

uint64_t inventory_add(inventory *self, const tarc_definition *definition)
{
    if (!can_grow(self))
        return 0;
    uint64_t *fields = definition_list_add(&self->definitions, definition);
    tarc_space space = tarc_kind_of(definition->kind)->space;
    if (!fields)
        self->status = fail_memory();
    else if (space != TARC_SPACE_NONE && space != TARC_SPACE_LOCATION)
        fields[0] = self->next_id[space]++;
    return fields && space != TARC_SPACE_NONE ? fields[0] : 0;
}

tarc_id inventory_text(inventory *self, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const uint64_t id = 0;
    return (tarc_id)inventory_add(self,
                                  &(tarc_definition){TARC_DEFINITION_STRING, 0, &id, 0, text});
}

tarc_id inventory_empty_text(inventory *self)
{
    uint64_t id;
    if (!inventory_recall(self, DOMAIN_SHARED, TARC_SPACE_STRING, &id)) {
        id = inventory_text(self, "%s", "");
        inventory_remember(self, DOMAIN_SHARED, TARC_SPACE_STRING, id);
    }
    return (tarc_id)id;
}

void inventory_free(inventory *self)
{
    definition_list_free(&self->definitions);
    key_map_free(&self->ids);
}
