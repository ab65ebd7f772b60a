#include "otf2/convert/input.h"

#include "otf2/convert/errors.h"
#include "otf2/convert/files.h"
#include "otf2/convert/scan.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* libotf2 keeps each location's mapping tables until close, and finds a location by linear search.
 * A fresh reader now and then bounds both. */
enum { LOCATIONS_PER_READER = 256 };
enum { MOST_FILES_NAMED = 20 };

static tarc_status open_reader(otf2_input *input)
{
    file_path anchor;
    TRY(path_format(&anchor, "%s" OTF2_ANCHOR_ENDING, input->stem));
    if (input->reader)
        OTF2_Reader_Close(input->reader);
    input->uses_of_reader = 0;
    input->reader = OTF2_Reader_Open(anchor.text);
    if (input->reader && OTF2_Reader_SetSerialCollectiveCallbacks(input->reader) == OTF2_SUCCESS)
        return TARC_OK;
    otf2_error error = otf2_take_error(OTF2_ERROR_INVALID_DATA);
    if (error.error_number)
        return fail_with_errno(error.error_number, "open", anchor.text);
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "libotf2 " OTF2_VERSION " cannot read %s: %s",
                          anchor.text, error.text);
}

static otf2_extent extent_of(const otf2_input *input, const char *path, bool holds_events)
{
    if (!input->plain_files) /* a SION container, which only libotf2 can look into */
        return (otf2_extent){.records = OTF2_UNDEFINED_UINT64, .whole = true};
    return otf2_scan(path, holds_events ? input->event_chunk_bytes : input->definition_chunk_bytes,
                     holds_events);
}

/* The file is missing, or something else is in its place. */
static bool is_about_the_name(int cause)
{
    return cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == ELOOP;
}

/* For the output to keep. What has no room is left to "...". */
static void remember_damage(otf2_input *input, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static void remember_damage(otf2_input *input, const char *format, ...)
{
    char *all = input->first->lacked, text[sizeof input->lacked / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&input->run->lock);
    size_t length = strlen(all), room = sizeof input->lacked - length;
    if (!has_ending(all, "..."))
        (void)snprintf(all + length, room, "%s%s", length > 0 ? "; " : "",
                       strlen(text) + sizeof "; ; ..." <= room ? text : "...");
    pthread_mutex_unlock(&input->run->lock);
}

/* After reading a file: its damage is reported, while a read that failed is a failure. */
static tarc_status judge_file(otf2_input *input, const char *path, otf2_extent extent,
                              uint64_t records_read, OTF2_ErrorCode code)
{
    otf2_error error = otf2_take_error(code);
    TRY(input->sink.status);
    if (code == OTF2_SUCCESS && extent.whole)
        return TARC_OK;
    int cause = extent.error_number ? extent.error_number : error.error_number;
    if (cause != 0 && !is_about_the_name(cause))
        return fail_with_errno(cause, "read", path);
    if (error.code == OTF2_ERROR_MEM_FAULT && !extent.whole)
        return fail_memory();
    remember_damage(input, "%s is %s", path + (basename(input->stem) - input->stem),
                    cause == ENOENT ? "missing" : "damaged or cut short");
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

static tarc_status add_location(otf2_input *input, otf2_location location)
{
    NEED(location.id == TARC_NO_LOCATION || ARRAY_PUSH(input->locations, location));
    return TARC_OK;
}

static tarc_status keep_definition(void *context, const tarc_definition *definition)
{
    otf2_input *input = context;
    NEED(definition_list_add(&input->definitions, definition));
    if (definition->kind == TARC_DEFINITION_CLOCK_PROPERTIES)
        input->clock = tarc_as_clock_properties(definition);
    if (definition->kind != TARC_DEFINITION_LOCATION)
        return TARC_OK;
    return add_location(input, (otf2_location){.id = definition->fields[0], .defined = true});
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
    file_path path;
    TRY(path_format(&path, "%s.def", input->stem));
    input->sink.context = input;
    input->sink.take_definition = keep_definition;
    otf2_extent extent = otf2_scan(path.text, input->definition_chunk_bytes, false);
    uint64_t read = 0;
    OTF2_ErrorCode code =
        extent.records ? read_global_records(input, extent.records, &read) : OTF2_SUCCESS;
    return judge_file(input, path.text, extent, read, code);
}

static OTF2_ErrorCode read_marker_records(otf2_input *input, uint64_t most, uint64_t *read)
{
    OTF2_MarkerReader *file = OTF2_Reader_GetMarkerReader(input->reader);
    if (!file)
        return OTF2_ERROR_FILE_CAN_NOT_OPEN;
    OTF2_MarkerReaderCallbacks *callbacks = otf2_marker_callbacks();
    OTF2_ErrorCode code = OTF2_MarkerReader_SetCallbacks(file, callbacks, &input->sink);
    if (code == OTF2_SUCCESS)
        code = OTF2_MarkerReader_ReadMarkers(file, most, read);
    OTF2_MarkerReaderCallbacks_Delete(callbacks);
    OTF2_Reader_CloseMarkerReader(input->reader, file);
    return code;
}

static tarc_status read_markers(otf2_input *input)
{
    file_path path;
    TRY(path_format(&path, "%s.marker", input->stem));
    otf2_extent extent = otf2_scan(path.text, input->definition_chunk_bytes, false);
    if (is_about_the_name(extent.error_number)) /* most archives have none */
        return TARC_OK;
    uint64_t read = 0;
    OTF2_ErrorCode code =
        extent.records ? read_marker_records(input, extent.records, &read) : OTF2_SUCCESS;
    return judge_file(input, path.text, extent, read, code);
}

static tarc_status add_event_file(void *context, const otf2_file *file)
{
    otf2_input *input = context;
    file_path path; /* the one that libotf2 will open: "07.evt" is not location 7's */
    struct stat about;
    TRY(path_format(&path, "%s/%" PRIu64 ".evt", input->stem, file->location));
    if (strcmp(file->ending, ".evt") != 0)
        return TARC_OK;
    if (stat(path.text, &about) != 0)
        return is_about_the_name(errno) ? TARC_OK : fail_system("examine", path.text);
    return add_location(input, (otf2_location){file->location, (uint64_t)about.st_size, false});
}

static int compare_locations(const void *left, const void *right)
{
    ORDER(((const otf2_location *)left)->id, ((const otf2_location *)right)->id);
    return 0;
}

static void combine_equal_locations(otf2_input *input)
{
    SORT(input->locations, compare_locations);
    otf2_location *last = input->locations.at;
    for (size_t i = 1; i < input->locations.count; i++) {
        otf2_location next = input->locations.at[i];
        if (next.id != last->id)
            *++last = (otf2_location){.id = next.id};
        last->file_bytes += next.file_bytes;
        last->defined |= next.defined;
    }
    input->locations.count = (size_t)(last - input->locations.at) + 1;
}

static tarc_status prepare(otf2_input *input, otf2_input *first, conversion *run, const char *stem)
{
    *input = (otf2_input){.run = run,
                          .stem = stem,
                          .first = first,
                          .event_callbacks = otf2_event_callbacks(),
                          .local_callbacks = otf2_local_callbacks()};
    otf2_errors_catch();
    NEED(input->event_callbacks && input->local_callbacks);
    return open_reader(input);
}

tarc_status otf2_input_open_beside(otf2_input *input, otf2_input *first)
{
    return prepare(input, first, first->run, first->stem);
}

tarc_status otf2_input_open(otf2_input *input, conversion *run, const char *stem)
{
    TRY(prepare(input, input, run, stem));
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    OTF2_Reader_GetFileSubstrate(input->reader, &substrate);
    input->plain_files = substrate != OTF2_SUBSTRATE_SION;
    OTF2_Reader_GetChunkSize(input->reader, &input->event_chunk_bytes,
                             &input->definition_chunk_bytes);
    if (!is_chunk_size(input->event_chunk_bytes) || !is_chunk_size(input->definition_chunk_bytes))
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "%s.otf2 states a wrong chunk size", stem);
    TRY(read_global_definitions(input));
    TRY(read_markers(input));
    input->uses_of_reader = LOCATIONS_PER_READER; /* this one knows every location */
    TRY(for_each_file(stem, add_event_file, input));
    if (input->locations.count > 0)
        combine_equal_locations(input);
    return TARC_OK;
}

void otf2_input_close(otf2_input *input)
{
    input->first->unknown += input->sink.unknown;
    input->first->oversized += input->sink.oversized;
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
    file_path path;
    TRY(path_format(&path, "%s/%" PRIu64 ".%s", input->stem, location->id, events ? "evt" : "def"));
    otf2_extent extent = extent_of(input->first, path.text, events);
    if (extent.error_number == ENOENT && !events) { /* writers need not make this file */
        input->first->missing_local_files += location->file_bytes > 0;
        return TARC_OK;
    }
    input->first->local_files += !events;
    uint64_t read = 0;
    OTF2_ErrorCode code = OTF2_SUCCESS;
    otf2_walk again = {
        .path = path.text, .chunk_size = input->first->event_chunk_bytes, .holds_events = true};
    input->sink.file = input->first->plain_files ? &again : NULL;
    if (extent.records > 0)
        code = (events ? read_events : read_local_definitions)(input, location->id, extent.records,
                                                               &read);
    input->sink.file = NULL;
    otf2_walk_close(&again);
    return judge_file(input, path.text, extent, read, code);
}

/* A SION container is opened for the locations selected before, so each gets its own reader. */
tarc_status otf2_input_read(otf2_input *input, const otf2_location *location)
{
    if (input->uses_of_reader >= LOCATIONS_PER_READER || !input->first->plain_files)
        TRY(open_reader(input));
    OTF2_Reader_SelectLocation(input->reader, location->id);
    if (input->uses_of_reader++ == 0) {
        OTF2_Reader_OpenEvtFiles(input->reader);
        OTF2_Reader_OpenDefFiles(input->reader);
    }
    TRY(read_location_file(input, location, true));
    return read_location_file(input, location, false);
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
    uint32_t snapshots = 0, thumbnails = 0;
    OTF2_Reader_GetNumberOfSnapshots(input->reader, &snapshots);
    OTF2_Reader_GetNumberOfThumbnails(input->reader, &thumbnails);
    tally(to, TARC_PROBLEM_DROPPED, "snapshots left out", snapshots);
    tally(to, TARC_PROBLEM_DROPPED, "thumbnails left out", thumbnails);
}

static void report_newer_version(otf2_input *input, const loss_report *to)
{
    uint8_t major = 0, minor = 0, patch = 0;
    OTF2_Reader_GetVersion(input->reader, &major, &minor, &patch);
    if (major > 3 || (major == 3 && minor > 2))
        report(to->run, TARC_PROBLEM_NOTE,
               "%s%swritten by OTF2 %d.%d: a field that it added to a record of 3.2 is not carried "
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
    if (input->local_files > 0 && input->missing_local_files > 0)
        remember_damage(input, "locations without their local definition file: %" PRIu64,
                        (uint64_t)input->missing_local_files);
    tally(&to, TARC_PROBLEM_NOTE, "event files kept although no location is defined for them",
          undefined);
    tally(&to, TARC_PROBLEM_DROPPED, "records of a newer OTF2 left out",
          input->sink.unknown + input->unknown);
    tally(&to, TARC_PROBLEM_DROPPED, "records past tarc's size limits left out",
          input->sink.oversized + input->oversized);
    report_side_files(input, &to);
    report_newer_version(input, &to);
}
