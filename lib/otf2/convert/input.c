#include "otf2/convert/input.h"

#include "otf2/convert/errors.h"
#include "otf2/convert/files.h"
#include "otf2/convert/scan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tarc/records.h>

/* libotf2 keeps each location's mapping tables until close, and finds a location by linear search.
 * A fresh reader now and then bounds both. */
enum { LOCATIONS_PER_READER = 256 };
enum { MOST_FILES_NAMED = 20 };

static tarc_status open_reader(otf2_input *input)
{
    char anchor[PATH_MAX];
    tarc_status status = format_path(anchor, "%s" OTF2_ANCHOR_ENDING, input->stem);
    if (status != TARC_OK)
        return status;
    if (input->reader)
        OTF2_Reader_Close(input->reader);
    input->uses_of_reader = 0;
    input->reader = OTF2_Reader_Open(anchor);
    if (input->reader && OTF2_Reader_SetSerialCollectiveCallbacks(input->reader) == OTF2_SUCCESS)
        return TARC_OK;
    otf2_error error = otf2_take_error(OTF2_ERROR_INVALID_DATA);
    if (error.error_number)
        return system_failure(error.error_number, "open", anchor);
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "libotf2 " OTF2_VERSION " cannot read %s: %s",
                          anchor, error.text);
}

static otf2_extent extent_of(const otf2_input *input, const char *path, bool holds_events)
{
    if (!input->plain_files) /* a SION container, which only libotf2 can look into */
        return (otf2_extent){.records = OTF2_UNDEFINED_UINT64, .whole = true};
    return otf2_scan(path, holds_events ? input->event_chunk_bytes : input->definition_chunk_bytes,
                     holds_events);
}

/* After reading a file: its damage is reported, while a lack of resources is a failure. */
static tarc_status judge_file(otf2_input *input, const char *path, otf2_extent extent,
                              uint64_t records_read, OTF2_ErrorCode code)
{
    otf2_error error = otf2_take_error(code);
    if (input->sink.status != TARC_OK)
        return input->sink.status;
    if (code == OTF2_SUCCESS && extent.whole)
        return TARC_OK;
    int cause = extent.error_number ? extent.error_number : error.error_number;
    if (cause == ENOMEM || cause == EMFILE || cause == ENFILE)
        return system_failure(cause, "read", path);
    if (error.code == OTF2_ERROR_MEM_FAULT && !extent.whole)
        return fail_memory();
    if (input->first->faulty_files++ >= MOST_FILES_NAMED)
        return TARC_OK;
    if (cause == ENOENT)
        report(input->run, TARC_PROBLEM_DAMAGED, "%s is missing", path);
    else
        report(input->run, TARC_PROBLEM_DAMAGED, "%s: %s; records read before that: %" PRIu64, path,
               cause                  ? strerror(cause)
               : code != OTF2_SUCCESS ? error.text
                                      : "the file is cut short",
               records_read);
    return TARC_OK;
}

static tarc_status keep_definition(void *input, const tarc_definition *definition)
{
    return definition_list_add(&((otf2_input *)input)->definitions, copy_definition(definition));
}

static OTF2_ErrorCode read_global_records(otf2_input *input, uint64_t most, uint64_t *read)
{
    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(input->reader);
    if (!file)
        return OTF2_ERROR_FILE_CAN_NOT_OPEN;
    OTF2_GlobalDefReaderCallbacks *callbacks = otf2_global_callbacks();
    OTF2_ErrorCode code = OTF2_GlobalDefReader_SetCallbacks(file, callbacks, &input->sink);
    if (code == OTF2_SUCCESS)
        code = OTF2_GlobalDefReader_ReadDefinitions(file, most, read);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    OTF2_Reader_CloseGlobalDefReader(input->reader, file);
    return code;
}

static tarc_status read_global_definitions(otf2_input *input)
{
    char path[PATH_MAX];
    tarc_status status = format_path(path, "%s.def", input->stem);
    if (status != TARC_OK)
        return status;
    input->sink.context = input;
    input->sink.take_definition = keep_definition;
    otf2_extent extent = otf2_scan(path, input->definition_chunk_bytes, false);
    uint64_t read = 0;
    OTF2_ErrorCode code =
        extent.records ? read_global_records(input, extent.records, &read) : OTF2_SUCCESS;
    return judge_file(input, path, extent, read, code);
}

static tarc_status add_location(otf2_input *input, otf2_location location)
{
    if (location.id == TARC_NO_LOCATION || ARRAY_PUSH(input->locations, location))
        return TARC_OK;
    return fail_memory();
}

static tarc_status add_event_file(void *context, uint64_t id)
{
    otf2_input *input = context;
    char path[PATH_MAX];
    struct stat about;
    tarc_status status = format_path(path, "%s/%" PRIu64 ".evt", input->stem, id);
    if (status != TARC_OK || stat(path, &about) != 0)
        return status;
    return add_location(input, (otf2_location){.id = id, .file_bytes = (uint64_t)about.st_size});
}

static int compare_locations(const void *left, const void *right)
{
    uint64_t first = ((const otf2_location *)left)->id;
    uint64_t second = ((const otf2_location *)right)->id;
    return (first > second) - (first < second);
}

static void combine_equal_locations(otf2_input *input)
{
    qsort(input->locations.at, input->locations.count, sizeof *input->locations.at,
          compare_locations);
    otf2_location *last = input->locations.at;
    for (size_t i = 1; i < input->locations.count; i++) {
        otf2_location next = input->locations.at[i];
        if (next.id != last->id)
            *++last = (otf2_location){.id = next.id};
        last->declared_events += next.declared_events;
        last->file_bytes += next.file_bytes;
        last->defined |= next.defined;
    }
    input->locations.count = (size_t)(last - input->locations.at) + 1;
}

static tarc_status find_locations(otf2_input *input)
{
    tarc_status status = otf2_list_event_files(input->stem, add_event_file, input);
    for (size_t i = 0; i < input->definitions.count && status == TARC_OK; i++) {
        const tarc_definition *definition = &input->definitions.at[i]->record;
        if (definition->kind == TARC_DEFINITION_LOCATION) {
            tarc_location_fields fields = tarc_as_location(definition);
            status =
                add_location(input, (otf2_location){fields.self, fields.number_of_events, 0, true});
        }
    }
    if (input->locations.count > 0)
        combine_equal_locations(input);
    return status;
}

static tarc_status prepare(otf2_input *input, otf2_input *first, conversion *run, const char *stem)
{
    *input = (otf2_input){.run = run,
                          .first = first,
                          .event_callbacks = otf2_event_callbacks(),
                          .local_callbacks = otf2_local_callbacks()};
    otf2_errors_catch();
    if (!input->event_callbacks || !input->local_callbacks)
        return fail_memory();
    return format_path(input->stem, "%s", stem);
}

tarc_status otf2_input_open_beside(otf2_input *input, otf2_input *first)
{
    TRY(prepare(input, first, first->run, first->stem));
    input->plain_files = first->plain_files;
    input->event_chunk_bytes = first->event_chunk_bytes;
    input->definition_chunk_bytes = first->definition_chunk_bytes;
    return open_reader(input);
}

tarc_status otf2_input_open(otf2_input *input, conversion *run, const char *stem)
{
    TRY(prepare(input, input, run, stem));
    tarc_status status = open_reader(input);
    if (status != TARC_OK)
        return status;
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    OTF2_Reader_GetFileSubstrate(input->reader, &substrate);
    input->plain_files = substrate != OTF2_SUBSTRATE_SION;
    OTF2_Reader_GetChunkSize(input->reader, &input->event_chunk_bytes,
                             &input->definition_chunk_bytes);
    if (!is_chunk_size(input->event_chunk_bytes) || !is_chunk_size(input->definition_chunk_bytes))
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "%s.otf2 states a wrong chunk size", stem);
    status = read_global_definitions(input);
    input->uses_of_reader = LOCATIONS_PER_READER; /* this one knows every location */
    return status == TARC_OK ? find_locations(input) : status;
}

void otf2_input_close(otf2_input *input)
{
    if (input->first != input) {
        input->first->unknown_beside += input->sink.unknown;
        input->first->oversized_beside += input->sink.oversized;
    }
    if (input->reader)
        OTF2_Reader_Close(input->reader);
    OTF2_EvtReaderCallbacks_Delete(input->event_callbacks);
    OTF2_DefReaderCallbacks_Delete(input->local_callbacks);
    otf2_errors_release();
    definition_list_free(&input->definitions);
    free(input->locations.at);
}

static OTF2_ErrorCode read_events(otf2_input *input, uint64_t location, uint64_t most,
                                  uint64_t *read)
{
    OTF2_EvtReader *file = OTF2_Reader_GetEvtReader(input->reader, location);
    if (!file)
        return OTF2_ERROR_FILE_CAN_NOT_OPEN;
    OTF2_EvtReader_ApplyMappingTables(file, false);
    OTF2_EvtReader_ApplyClockOffsets(file, false);
    OTF2_EvtReader_SetCallbacks(file, input->event_callbacks, &input->sink);
    OTF2_ErrorCode code = OTF2_EvtReader_ReadEvents(file, most, read);
    OTF2_Reader_CloseEvtReader(input->reader, file);
    return code;
}

static OTF2_ErrorCode read_local_definitions(otf2_input *input, uint64_t location, uint64_t most,
                                             uint64_t *read)
{
    OTF2_DefReader *file = OTF2_Reader_GetDefReader(input->reader, location);
    if (!file)
        return OTF2_ERROR_FILE_CAN_NOT_OPEN;
    OTF2_DefReader_SetCallbacks(file, input->local_callbacks, &input->sink);
    OTF2_ErrorCode code = OTF2_DefReader_ReadDefinitions(file, most, read);
    OTF2_Reader_CloseDefReader(input->reader, file);
    return code;
}

static tarc_status read_location_file(otf2_input *input, const otf2_location *location, bool events)
{
    char path[PATH_MAX];
    tarc_status status =
        format_path(path, "%s/%" PRIu64 ".%s", input->stem, location->id, events ? "evt" : "def");
    if (status != TARC_OK)
        return status;
    otf2_extent extent = extent_of(input, path, events);
    if (extent.error_number == ENOENT && !events) { /* writers need not make this file */
        input->first->missing_local_files += location->file_bytes > 0;
        return TARC_OK;
    }
    input->first->local_files += !events;
    uint64_t read = 0;
    OTF2_ErrorCode code = OTF2_SUCCESS;
    if (extent.records > 0)
        code = (events ? read_events : read_local_definitions)(input, location->id, extent.records,
                                                               &read);
    return judge_file(input, path, extent, read, code);
}

/* A SION container is opened for the locations selected before, so each gets its own reader. */
tarc_status otf2_input_read(otf2_input *input, const otf2_location *location)
{
    tarc_status status = TARC_OK;
    if (input->uses_of_reader >= LOCATIONS_PER_READER || !input->plain_files)
        status = open_reader(input);
    if (status != TARC_OK)
        return status;
    OTF2_Reader_SelectLocation(input->reader, location->id);
    if (input->uses_of_reader++ == 0) {
        OTF2_Reader_OpenEvtFiles(input->reader);
        OTF2_Reader_OpenDefFiles(input->reader);
    }
    status = read_location_file(input, location, true);
    return status == TARC_OK ? read_location_file(input, location, false) : status;
}

typedef struct {
    conversion *run;
    const char *name, *colon;
} loss_report;

static void tally(const loss_report *to, tarc_problem_kind kind, const char *what, uint64_t count)
{
    if (count > 0)
        report(to->run, kind, "%s%s%s: %" PRIu64, to->name, to->colon, what, count);
}

static void report_side_files(otf2_input *input, const loss_report *to)
{
    char path[PATH_MAX];
    uint32_t snapshots = 0;
    uint32_t thumbnails = 0;
    OTF2_Reader_GetNumberOfSnapshots(input->reader, &snapshots);
    OTF2_Reader_GetNumberOfThumbnails(input->reader, &thumbnails);
    tally(to, TARC_PROBLEM_DROPPED, "snapshots left out", snapshots);
    tally(to, TARC_PROBLEM_DROPPED, "thumbnails left out", thumbnails);
    if (format_path(path, "%s.marker", input->stem) == TARC_OK)
        tally(to, TARC_PROBLEM_DROPPED, "markers and their definitions left out",
              otf2_scan(path, input->definition_chunk_bytes, false).records);
}

static void report_newer_version(otf2_input *input, const loss_report *to)
{
    uint8_t major = 0;
    uint8_t minor = 0;
    uint8_t patch = 0;
    OTF2_Reader_GetVersion(input->reader, &major, &minor, &patch);
    if (major > 3 || (major == 3 && minor > 0))
        report(to->run, TARC_PROBLEM_NOTE,
               "%s%swritten by OTF2 %d.%d: a field that it added to a record of 3.0 is not carried "
               "over",
               to->name, to->colon, major, minor);
}

void otf2_input_report_losses(otf2_input *input, const char *name)
{
    const loss_report to = {input->run, name ? name : "", name ? ": " : ""};
    uint64_t undefined = 0;
    for (size_t i = 0; i < input->locations.count; i++)
        undefined += !input->locations.at[i].defined;
    if (input->faulty_files > MOST_FILES_NAMED)
        tally(&to, TARC_PROBLEM_DAMAGED, "further files that are missing or damaged",
              input->faulty_files - MOST_FILES_NAMED);
    if (input->local_files > 0)
        tally(&to, TARC_PROBLEM_DAMAGED,
              "locations without the local definition file that others have, whose ids and "
              "times may be wrong",
              input->missing_local_files);
    tally(&to, TARC_PROBLEM_NOTE, "event files kept although no location is defined for them",
          undefined);
    tally(&to, TARC_PROBLEM_DROPPED, "records of a newer OTF2 left out",
          input->sink.unknown + input->unknown_beside);
    tally(&to, TARC_PROBLEM_DROPPED, "records past tarc's size limits left out",
          input->sink.oversized + input->oversized_beside);
    report_side_files(input, &to);
    report_newer_version(input, &to);
}
