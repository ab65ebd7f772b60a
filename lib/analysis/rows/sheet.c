#include "analysis/rows/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct dictionary {
    key_map by_cell, by_text; /* to a name's number plus one; 0 is none */
    ARRAY(const char *) names;
} dictionary;

tarc_status sheet_add_columns(sheet *self, const column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        NEED(ARRAY_PUSH(self->columns, columns[i]));
        self->width = columns[i].cell < self->width ? self->width : columns[i].cell + 1;
    }
    return TARC_OK;
}

void sheet_free(sheet *self)
{
    for (size_t i = 0; self->names && i < self->columns.count; i++) {
        key_map_free(&self->names[i].by_cell);
        key_map_free(&self->names[i].by_text);
        free((void *)self->names[i].names.at);
    }
    free(self->names);
    free(self->columns.at);
    free(self->cells.at);
    regions_free(&self->regions);
    arena_free(&self->memory);
}

const char *name_region(sheet *self, const column *column, uint64_t cell)
{
    (void)column;
    return region_of(&self->regions, (tarc_id)cell)->name;
}

static const char *name_or_number(sheet *self, tarc_space space, const char *noun, uint64_t id)
{
    const char *name = tarc_reader_name(self->analysis->reader, space, id);
    if (id == tarc_space_undefined(space) || (name && (*name || space == TARC_SPACE_STRING)))
        return name;
    (void)snprintf(self->spare, sizeof self->spare, "%s %" PRIu64, noun, id);
    return self->spare;
}

const char *name_communicator(sheet *self, const column *column, uint64_t cell)
{
    (void)column;
    return name_or_number(self, TARC_SPACE_COMM, "communicator", cell);
}

const char *name_field(sheet *self, const column *column, uint64_t cell)
{
    const tarc_field *field = column->field;
    if (field->space == TARC_SPACE_COMM)
        return name_communicator(self, column, cell);
    if (field->space != TARC_SPACE_NONE)
        return name_or_number(self, field->space, tarc_space_name(field->space), cell);
    for (const tarc_enumerator *at = field->enumerators; at && at->name; at++)
        if (at->value == cell)
            return at->name;
    (void)snprintf(self->spare, sizeof self->spare, "%" PRIu64, cell);
    return self->spare;
}

static tarc_status learn_name(sheet *self, size_t index, uint64_t cell, uint64_t *number)
{
    const column *column = &self->columns.at[index];
    dictionary *known = &self->names[index];
    const char *name = cell == NOTHING ? NULL : column->name_of(self, column, cell);
    *number = 0;
    if (name) {
        map_entry *entry =
            key_map_insert(&known->by_text, tarc_key_derive((tarc_key){0}, name, strlen(name)));
        NEED(entry);
        if (entry->number == 0) {
            NEED((name = arena_text(&self->memory, name)) && ARRAY_PUSH(known->names, name));
            entry->number = known->names.count;
        }
        *number = entry->number;
    }
    NEED(!self->regions.failed && key_map_put(&known->by_cell, (tarc_key){cell, 0}, *number));
    return TARC_OK;
}

/* Some rows of one column. */
typedef struct run {
    const uint64_t *cells;
    size_t stride, count;
} run;

static tarc_status give_names(sheet *self, size_t index, run from, int32_t *array)
{
    uint64_t latest = NOTHING, number = 0;
    for (size_t i = 0; i < from.count; i++) {
        uint64_t cell = from.cells[i * from.stride];
        if (cell != latest) {
            const map_entry *known =
                key_map_find(&self->names[index].by_cell, (tarc_key){latest = cell, 0});
            if (known)
                number = known->number;
            else
                TRY(learn_name(self, index, cell, &number));
        }
        array[i] = (int32_t)number - 1;
    }
    return TARC_OK;
}

static void give_doubles(const sheet *self, cell_form form, run from, double *array)
{
    const tarc_summary *summary = self->analysis->summary;
    double rate = (double)(summary->ticks_per_second ? summary->ticks_per_second : 1);
    uint64_t origin = form == MOMENT ? summary->first_time : 0;
    for (size_t i = 0; i < from.count; i++) {
        uint64_t cell = from.cells[i * from.stride];
        array[i] = form == AS_IT_IS  ? tarc_bits_to_double(cell)
                   : cell == NOTHING ? NAN
                                     : (double)(cell > origin ? cell - origin : 0) / rate;
    }
}

static uint64_t number_in(const sheet *self, cell_form form, uint64_t cell)
{
    if (form == LINE_OF) {
        uint64_t line = tarc_site_of(self->analysis->reader, cell).line;
        return line ? line : NOTHING;
    }
    const tarc_place *place = pointer_in(cell);
    return !place             ? NOTHING
           : form == WORLD_OF ? place->info->world
           : form == RANK_OF  ? place->info->rank
                              : place->info->id;
}

/* Inlined for each size. */
static inline __attribute__((always_inline)) void give_numbers(const sheet *self, cell_form form,
                                                               run from, char *array, size_t size)
{
    uint64_t latest = 0, number = form == AS_IT_IS ? 0 : number_in(self, form, latest);
    for (size_t i = 0; i < from.count; i++) {
        uint64_t cell = from.cells[i * from.stride];
        if (form == AS_IT_IS)
            number = cell;
        else if (cell != latest)
            number = number_in(self, form, latest = cell);
        memcpy(array + i * size, &number, size); /* the low bytes */
    }
}

static tarc_status give_column(sheet *self, size_t index, size_t count, void *array, size_t first)
{
    const column *column = &self->columns.at[index];
    run from = {self->cells.at + self->given + column->cell, self->width, count};
    switch (column->shown.type) {
    case TARC_ARRAY_NAME:
        return give_names(self, index, from, (int32_t *)array + first);
    case TARC_ARRAY_DOUBLE:
        give_doubles(self, column->form, from, (double *)array + first);
        break;
    case TARC_ARRAY_INT32:
        give_numbers(self, column->form, from, (char *)((int32_t *)array + first), sizeof(int32_t));
        break;
    case TARC_ARRAY_INT64:
        give_numbers(self, column->form, from, (char *)((int64_t *)array + first), sizeof(int64_t));
        break;
    case TARC_ARRAY_BOOL:
        give_numbers(self, AS_IT_IS, from, (char *)((bool *)array + first), sizeof(bool));
        break;
    }
    return TARC_OK;
}

tarc_status sheet_give(sheet *self, void *const *arrays, size_t capacity, size_t *count)
{
    if (!self->names)
        NEED(self->names = calloc(self->columns.count, sizeof *self->names));
    size_t rows = (self->cells.count - self->given) / self->width;
    rows = rows < capacity - *count ? rows : capacity - *count;
    for (size_t i = 0; rows > 0 && i < self->columns.count; i++)
        if (arrays[i])
            TRY(give_column(self, i, rows, arrays[i], *count));
    *count += rows;
    self->given += rows * self->width;
    if (self->given == self->cells.count)
        self->given = self->cells.count = 0;
    return TARC_OK;
}

const char *sheet_name(const sheet *self, size_t column, size_t number)
{
    return self->names && column < self->columns.count && number < self->names[column].names.count
               ? self->names[column].names.at[number]
               : NULL;
}
