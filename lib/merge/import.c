#include "merge/import.h"

#include "merge/otf2/input.h"

#include <stdlib.h>
#include <tarc/tarc.h>

/* Progress counts input bytes. Inside a file it is estimated, as declared counts can be wrong. */
enum { TYPICAL_EVENT_BYTES = 14 };

typedef struct {
    conversion *run;
    otf2_input input;
    tarc_archive *archive;
    const otf2_location *location;
    tarc_writer *writer;
    uint64_t events_of_location;
    uint64_t bytes_done, bytes_in_all;
} importer;

static tarc_status take_event(void *context, const tarc_event *event)
{
    importer *self = context;
    tarc_status status = tarc_write(self->writer, event);
    if (status != TARC_OK || ++self->events_of_location % EVENTS_PER_PROGRESS != 0)
        return status;
    uint64_t bytes = self->events_of_location * TYPICAL_EVENT_BYTES;
    if (bytes > self->location->file_bytes)
        bytes = self->location->file_bytes;
    return report_progress(self->run, self->bytes_done + bytes, self->bytes_in_all);
}

static tarc_status take_local_definition(void *context, const tarc_definition *definition)
{
    const importer *self = context;
    return tarc_declare_local(self->archive, self->location->id, definition);
}

static tarc_status import_location(importer *self, const otf2_location *location)
{
    self->location = location;
    self->events_of_location = 0;
    self->writer = tarc_writer_open(self->archive, location->id);
    tarc_status status = tarc_writer_status(self->writer);
    if (status == TARC_OK)
        status = otf2_input_read(&self->input, location);
    if (status == TARC_OK)
        status = tarc_writer_close(self->writer);
    self->run->result.events += self->events_of_location;
    self->run->result.locations++;
    self->bytes_done += location->file_bytes;
    return status == TARC_OK ? report_progress(self->run, self->bytes_done, self->bytes_in_all)
                             : status;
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
    tarc_options options = {.caller_ids = true,
                            .creator = creator ? creator : "",
                            .clock = TARC_CLOCK_CALLER,
                            .effort = self->run->options.effort,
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

static tarc_status import_contents(importer *self)
{
    otf2_input *input = &self->input;
    tarc_status status = import_properties(self);
    for (size_t i = 0; i < input->definitions.count && status == TARC_OK; i++)
        status = tarc_declare(self->archive, &input->definitions.at[i]->record);
    definition_list_free(&input->definitions);

    input->sink.context = self;
    input->sink.take_event = take_event;
    input->sink.take_definition = take_local_definition;
    for (size_t i = 0; i < input->locations.count; i++)
        self->bytes_in_all += input->locations.at[i].file_bytes;
    for (size_t i = 0; i < input->locations.count && status == TARC_OK; i++)
        status = import_location(self, &input->locations.at[i]);
    if (status == TARC_OK)
        otf2_input_report_losses(input);
    return status;
}

tarc_status import_otf2(conversion *run, const char *stem, const char *path)
{
    importer *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory();
    self->run = run;
    tarc_status status = otf2_input_open(&self->input, run, stem);
    if (status == TARC_OK)
        status = open_archive(self, path);
    if (status == TARC_OK) {
        status = import_contents(self);
        tarc_status closed = tarc_close(self->archive);
        status = closed != TARC_OK ? closed : status;
    }
    otf2_input_close(&self->input);
    free(self);
    return status;
}
