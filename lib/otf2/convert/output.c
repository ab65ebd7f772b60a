#include "otf2/convert/output.h"

#include "otf2/convert/errors.h"
#include "otf2/normalise/inventory.h"
#include "otf2/normalise/properties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES_PER_VALUE = 9, CHUNK_OVERHEAD_BYTES = 256 };

uint64_t otf2_definition_bytes(const tarc_definition *definition)
{
    const tarc_kind *kind = tarc_kind_of(definition->kind);
    if (!kind)
        return 0;
    uint64_t values = kind->field_count + (uint64_t)definition->item_count * kind->item_width;
    return values * MOST_BYTES_PER_VALUE + (definition->text ? strlen(definition->text) : 0);
}

static uint64_t chunk_bytes_for(uint64_t record_bytes)
{
    uint64_t bytes = OTF2_CHUNK_SIZE_MIN;
    while (bytes < record_bytes + CHUNK_OVERHEAD_BYTES && bytes < OTF2_CHUNK_SIZE_MAX)
        bytes *= 2;
    return bytes;
}

static tarc_status checked(const otf2_output *output, OTF2_ErrorCode code)
{
    if (code == OTF2_SUCCESS && !otf2_error_pending())
        return TARC_OK;
    otf2_error error = otf2_take_error(code);
    if (error.error_number)
        return fail_with_errno(error.error_number, "write", output->name);
    return tarc_set_error(TARC_ERROR_LIMIT, 0, "cannot write %s: libotf2 refuses: %s", output->name,
                          error.text);
}

static tarc_status checked_handle(const otf2_output *output, const void *handle)
{
    return checked(output, handle ? OTF2_SUCCESS : OTF2_ERROR_MEM_ALLOC_FAILED);
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *writer, bool last)
{
    (void)context, (void)type, (void)location, (void)writer, (void)last;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes libotf2 flush; by itself it would gather 128 MiB first. */
static void *allocate_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void **chunk, uint64_t bytes)
{
    (void)location;
    if (*chunk)
        return NULL;
    *chunk = malloc(bytes);
    if (type == OTF2_FILETYPE_EVENTS)
        ((otf2_output *)context)->filling = (open_chunk){.chunk = {*chunk, bytes, 0}};
    return *chunk;
}

static void free_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool last)
{
    (void)context, (void)type, (void)location, (void)last;
    free(*chunk);
    *chunk = NULL;
}

static tarc_status prepare_archive(otf2_output *output)
{
    /* Without a callback after the flush, libotf2 adds no BufferFlush event. */
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {allocate_chunk, free_chunk};
    TRY(checked(output, OTF2_Archive_SetFlushCallbacks(output->archive, &flushing, NULL)));
    TRY(checked(output, OTF2_Archive_SetMemoryCallbacks(output->archive, &memory, output)));
    TRY(checked(output, OTF2_Archive_SetSerialCollectiveCallbacks(output->archive)));
    TRY(checked(output, OTF2_Archive_OpenEvtFiles(output->archive)));
    TRY(checked(output, OTF2_Archive_OpenDefFiles(output->archive)));
    output->definitions = OTF2_Archive_GetGlobalDefWriter(output->archive);
    return checked_handle(output, output->definitions);
}

tarc_status otf2_output_open(otf2_output *output, const char *stem, const char *name,
                             uint64_t largest_definition_bytes)
{
    *output = (otf2_output){.name = name, .attributes = OTF2_AttributeList_New()};
    otf2_errors_catch();
    otf2_errors_hide_failed_writes(true);
    file_path directory;
    const char *base = basename(stem);
    TRY(path_format(&directory, "%.*s.", (int)(base - stem), stem));
    TRY(checked_handle(output, output->attributes));
    output->archive = OTF2_Archive_Open(
        directory.text, base, OTF2_FILEMODE_WRITE, (uint64_t)OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
        chunk_bytes_for(largest_definition_bytes), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    TRY(checked_handle(output, output->archive));
    return prepare_archive(output);
}

tarc_status otf2_output_close(otf2_output *output, tarc_status so_far)
{
    OTF2_ErrorCode code = output->archive ? OTF2_Archive_Close(output->archive) : OTF2_SUCCESS;
    tarc_status status = so_far == TARC_OK ? checked(output, code) : so_far;
    if (output->attributes)
        OTF2_AttributeList_Delete(output->attributes);
    otf2_errors_hide_failed_writes(false);
    otf2_errors_release();
    return status;
}

static bool try_property(const otf2_output *output, const char *name, const char *value)
{
    OTF2_ErrorCode code = OTF2_Archive_SetProperty(output->archive, name, value, false);
    (void)otf2_take_error(code);
    return code == OTF2_SUCCESS;
}

static void write_property(const otf2_output *output, conversion *run,
                           const tarc_property *property)
{
    if (property->value[0] == '\0')
        return;
    char *name = otf2_property_name(property->name);
    if (!name || !try_property(output, name, property->value))
        report(run, TARC_PROBLEM_DROPPED, "property left out, as OTF2 refuses its name: %s",
               property->name);
    else if (!strcasestr(name, property->name))
        report(run, TARC_PROBLEM_NOTE, "property %s is named %s", property->name, name);
    free(name);
}

void otf2_output_describe(otf2_output *output, conversion *run, const tarc_reader *reader)
{
    report_count(run, TARC_PROBLEM_DROPPED,
                 "attributes left out because their event has them twice, or too many",
                 output->refused_attributes);
    const char *creator = tarc_reader_summary(reader)->creator;
    OTF2_Archive_SetCreator(output->archive, creator ? creator : "");
    const tarc_property *property;
    for (size_t i = 0; (property = tarc_reader_property(reader, i)); i++) {
        if (strcmp(property->name, MACHINE_NAME_PROPERTY) == 0)
            OTF2_Archive_SetMachineName(output->archive, property->value);
        else if (strcmp(property->name, CREATOR_PROPERTY) == 0)
            OTF2_Archive_SetCreator(output->archive, property->value);
        else if (strcmp(property->name, DESCRIPTION_PROPERTY) == 0)
            OTF2_Archive_SetDescription(output->archive, property->value);
        else
            write_property(output, run, property);
    }
}

tarc_status otf2_output_begin_location(otf2_output *output, uint64_t location)
{
    output->events = OTF2_Archive_GetEvtWriter(output->archive, location);
    output->local_definitions = OTF2_Archive_GetDefWriter(output->archive, location);
    return checked_handle(output, output->events ? output->local_definitions : NULL);
}

tarc_status otf2_output_event(otf2_output *output, const tarc_event *event)
{
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        const tarc_attribute *attribute = &event->attributes[i];
        if (OTF2_AttributeList_AddAttribute(output->attributes, attribute->id,
                                            (OTF2_Type)attribute->type,
                                            otf2_value(attribute->value)) != OTF2_SUCCESS) {
            output->refused_attributes++;
            (void)otf2_take_error(OTF2_SUCCESS);
        }
    }
    OTF2_AttributeList *list = event->attribute_count > 0 ? output->attributes : NULL;
    if (!otf2_can_write(event->kind))
        return checked(output, recent_write(output->events, list, &output->filling, event));
    OTF2_ErrorCode code = otf2_write_event(output->events, list, event);
    output->filling.events_ahead++;
    return checked(output, code);
}

tarc_status otf2_output_local(otf2_output *output, const tarc_definition *definition)
{
    return checked(output, otf2_write_local(output->local_definitions, definition));
}

tarc_status otf2_output_end_location(otf2_output *output)
{
    TRY(checked(output, OTF2_Archive_CloseEvtWriter(output->archive, output->events)));
    return checked(output, OTF2_Archive_CloseDefWriter(output->archive, output->local_definitions));
}

tarc_status otf2_output_global(otf2_output *output, const tarc_definition *definition)
{
    if (!is_marker_kind(definition->kind))
        return checked(output, otf2_write_global(output->definitions, definition));
    OTF2_MarkerWriter *markers = OTF2_Archive_GetMarkerWriter(output->archive);
    TRY(checked_handle(output, markers));
    return checked(output, otf2_write_marker(markers, definition));
}
