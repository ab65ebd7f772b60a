/* From OTF2 to tarc. */
#include "otf2/convert/convert.h"
#include "otf2/convert/input.h"
#include "otf2/convert/own_events.h"
#include "otf2/normalise/properties.h"
#include "rewrite/workers.h"

#include <tarc/tarc.h>

/* Progress counts input bytes. Inside a file it is estimated, as declared counts can be wrong. */
enum { TYPICAL_EVENT_BYTES = 14 };

typedef struct {
    otf2_input input;
    tarc_archive *archive;
    own_events carried;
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
    restored_event room;
    TRY(tarc_write(self->writer, own_events_restore(&self->whole->carried, event, &room)));
    if (++self->events % EVENTS_PER_PROGRESS != 0)
        return TARC_OK;
    uint64_t bytes = EVENTS_PER_PROGRESS * TYPICAL_EVENT_BYTES;
    bytes = bytes < self->bytes_left ? bytes : self->bytes_left;
    self->bytes_left -= bytes;
    return report_progress(self->input.run, bytes);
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
    return report_progress(self->input.run, self->bytes_left);
}

static tarc_status import_some_locations(void *context, task_queue *queue)
{
    importer *whole = context;
    lane self = {.whole = whole};
    tarc_status status = otf2_input_open_beside(&self.input, &whole->input);
    self.input.sink.context = &self;
    self.input.sink.take_event = take_event;
    self.input.sink.take_definition = take_local_definition;
    for (size_t i; status == TARC_OK && next_task(queue, &i);)
        status = import_location(&self, &whole->input.locations.at[i]);
    otf2_input_close(&self.input);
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
    TRY(keep_property(self, MACHINE_NAME_PROPERTY, value));
    value = NULL;
    OTF2_Reader_GetDescription(reader, &value);
    tarc_status status = keep_property(self, DESCRIPTION_PROPERTY, value);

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

static tarc_status open_archive(importer *self, const char *path, tarc_effort effort)
{
    char *creator = NULL;
    OTF2_Reader_GetCreator(self->input.reader, &creator);
    tarc_options options = {.job = "",
                            .caller_ids = true,
                            .ignore_environment = true,
                            .creator = creator ? creator : "",
                            .clock = TARC_CLOCK_CALLER,
                            .ticks_per_second = self->input.clock.timer_resolution,
                            .effort = effort,
                            .stage = "memory"}; /* a killed conversion is of no use */
    tarc_status status = tarc_open(path, &options, &self->archive);
    free(creator);
    return status;
}

static tarc_status import_contents(importer *self, const char *name)
{
    otf2_input *input = &self->input;
    TRY(import_properties(self));
    for (size_t i = 0; i < input->definitions.count; i++)
        TRY(tarc_declare(self->archive, &input->definitions.at[i]));
    TRY(own_events_find(&self->carried, &input->definitions));
    definition_list_free(&input->definitions);
    TRY(run_workers(input->run, input->locations.count, import_some_locations, self));
    otf2_input_report_losses(input, name);
    return input->lacked[0]
               ? tarc_set_property(self->archive, TARC_PROPERTY_INPUT_LACKED, input->lacked)
               : TARC_OK;
}

tarc_status import_otf2(conversion *run, const char *stem, const char *name, const char *path,
                        tarc_effort effort)
{
    importer self = {0};
    tarc_status status = otf2_input_open(&self.input, run, stem);
    if (status == TARC_OK)
        status = open_archive(&self, path, effort);
    if (status == TARC_OK) {
        saved_failure first = save_failure(import_contents(&self, name));
        status = tarc_close(self.archive);
        status = first.status != TARC_OK ? restore_failure(&first) : status;
    }
    own_events_free(&self.carried);
    otf2_input_close(&self.input);
    return status;
}

tarc_status otf2_has_date(const char *stem, bool *dated)
{
    conversion quiet = {.lock = PTHREAD_MUTEX_INITIALIZER};
    otf2_input input;
    tarc_status status = otf2_input_open(&input, &quiet, stem);
    *dated = is_date(input.clock.realtime_timestamp);
    otf2_input_close(&input);
    return status;
}
