#include "otf2/convert/import.h"

#include "otf2/convert/input.h"
#include "rewrite/workers.h"

#include <stdlib.h>
#include <tarc/tarc.h>

/* Progress counts input bytes. Inside a file it is estimated, as declared counts can be wrong. */
enum { TYPICAL_EVENT_BYTES = 14 };

typedef struct {
    conversion *run;
    otf2_input input;
    tarc_archive *archive;
    tarc_effort effort;
} importer;

/* One thread's share of the locations. */
typedef struct {
    importer *whole;
    otf2_input input;
    const otf2_location *location;
    tarc_writer *writer;
    uint64_t events, bytes_left; /* of that location */
} lane;

static tarc_status take_event(void *context, const tarc_event *event)
{
    lane *self = context;
    tarc_status status = tarc_write(self->writer, event);
    if (status != TARC_OK || ++self->events % EVENTS_PER_PROGRESS != 0)
        return status;
    uint64_t bytes = EVENTS_PER_PROGRESS * TYPICAL_EVENT_BYTES;
    bytes = bytes < self->bytes_left ? bytes : self->bytes_left;
    self->bytes_left -= bytes;
    return report_progress(self->whole->run, bytes);
}

static tarc_status take_local_definition(void *context, const tarc_definition *definition)
{
    const lane *self = context;
    return tarc_declare_local(self->whole->archive, self->location->id, definition);
}

static tarc_status import_location(lane *self, const otf2_location *location)
{
    self->location = location;
    self->events = 0;
    self->bytes_left = location->file_bytes;
    self->writer = tarc_writer_open(self->whole->archive, location->id);
    TRY(tarc_writer_status(self->writer));
    TRY(otf2_input_read(&self->input, location));
    TRY(tarc_writer_close(self->writer));
    return report_progress(self->whole->run, self->bytes_left);
}

static tarc_status import_some_locations(void *context, task_queue *queue)
{
    importer *whole = context;
    lane *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory();
    self->whole = whole;
    tarc_status status = otf2_input_open_beside(&self->input, &whole->input);
    self->input.sink.context = self;
    self->input.sink.take_event = take_event;
    self->input.sink.take_definition = take_local_definition;
    for (size_t i; status == TARC_OK && next_task(queue, &i);)
        status = import_location(self, &whole->input.locations.at[i]);
    otf2_input_close(&self->input);
    free(self);
    return status;
}

/* Frees `value`. */
static tarc_status keep_property(const importer *self, const char *name, char *value)
{
    tarc_status status = value && *value ? tarc_set_property(self->archive, name, value) : TARC_OK;
    free(value);
    return status;
}

static tarc_status import_properties(const importer *self)
{
    OTF2_Reader *reader = self->input.reader;
    char *value = NULL;
    OTF2_Reader_GetMachineName(reader, &value);
    tarc_status status = keep_property(self, MACHINE_NAME_PROPERTY, value);
    if (status != TARC_OK)
        return status;
    value = NULL;
    OTF2_Reader_GetDescription(reader, &value);
    status = keep_property(self, DESCRIPTION_PROPERTY, value);

    char **names = NULL;
    uint32_t count = 0;
    OTF2_Reader_GetPropertyNames(reader, &count, &names);
    for (uint32_t i = 0; i < count && status == TARC_OK; i++) {
        value = NULL;
        OTF2_Reader_GetProperty(reader, names[i], &value);
        status = keep_property(self, names[i], value);
    }
    free((void *)names);
    return status;
}

static tarc_status open_archive(importer *self, const char *path)
{
    char *creator = NULL;
    OTF2_Reader_GetCreator(self->input.reader, &creator);
    tarc_options options = {.job = "",
                            .caller_ids = true,
                            .ignore_environment = true,
                            .creator = creator ? creator : "",
                            .clock = TARC_CLOCK_CALLER,
                            .effort = self->effort,
                            .stage = "memory"}; /* a killed conversion is of no use */
    const definition_list *definitions = &self->input.definitions;
    for (size_t i = 0; i < definitions->count; i++) {
        const tarc_definition *definition = &definitions->at[i]->record;
        if (definition->kind == TARC_DEFINITION_CLOCK_PROPERTIES)
            options.ticks_per_second = tarc_as_clock_properties(definition).timer_resolution;
    }
    tarc_status status = tarc_open(path, &options, &self->archive);
    free(creator);
    return status;
}

static tarc_status import_contents(importer *self, const char *name)
{
    otf2_input *input = &self->input;
    tarc_status status = import_properties(self);
    for (size_t i = 0; i < input->definitions.count && status == TARC_OK; i++)
        status = tarc_declare(self->archive, &input->definitions.at[i]->record);
    definition_list_free(&input->definitions);
    if (status == TARC_OK)
        status = run_workers(self->run, input->locations.count, import_some_locations, self);
    if (status == TARC_OK)
        otf2_input_report_losses(input, name);
    return status;
}

tarc_status import_otf2(conversion *run, const char *stem, const char *name, const char *path,
                        tarc_effort effort)
{
    importer *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory();
    self->run = run;
    self->effort = effort;
    tarc_status status = otf2_input_open(&self->input, run, stem);
    if (status == TARC_OK)
        status = open_archive(self, path);
    if (status == TARC_OK) {
        failure first = save_failure(import_contents(self, name));
        status = tarc_close(self->archive);
        status = first.status != TARC_OK ? restore_failure(&first) : status;
    }
    otf2_input_close(&self->input);
    free(self);
    return status;
}

tarc_status otf2_has_date(const char *stem, bool *dated)
{
    conversion quiet = {.lock = PTHREAD_MUTEX_INITIALIZER};
    otf2_input *input = malloc(sizeof *input);
    if (!input)
        return fail_memory();
    tarc_status status = otf2_input_open(input, &quiet, stem);
    *dated = false;
    for (size_t i = 0; i < input->definitions.count; i++) {
        const tarc_definition *definition = &input->definitions.at[i]->record;
        if (definition->kind == TARC_DEFINITION_CLOCK_PROPERTIES)
            *dated = is_date(tarc_as_clock_properties(definition).realtime_timestamp);
    }
    otf2_input_close(input);
    free(input);
    return status;
}
