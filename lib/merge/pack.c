/* tarc_pack(): what may be packed, and putting the result in its place. */
#include "copy/copy.h"
#include "merge/selection.h"
#include "rewrite/staging.h"

#include <tarc/pack.h>
#include <zlib.h>

static uint32_t add_to_crc(uint32_t so_far, const void *data, size_t size)
{
    return (uint32_t)crc32(so_far, data, (uInt)size);
}

static tarc_status advance(void *run, uint64_t bytes)
{
    return report_progress(run, bytes);
}

/* Chunks are not read for this: they keep their checksums, so their damage stays visible. */
static tarc_status check_is_whole(tarc_reader *reader, const char *input)
{
    TRY(tarc_reader_check(reader));
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++) {
        if (problem->kind == TARC_PROBLEM_UNFINISHED)
            return tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                  "%s is unfinished (%s): wait for its job to end, or pack the "
                                  "copy that 'tarc recover' makes",
                                  input, problem->message);
        if (problem->kind == TARC_PROBLEM_DAMAGED)
            return tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                  "%s is damaged (%s): pack the copy that 'tarc recover' makes",
                                  input, problem->message);
    }
    return TARC_OK;
}

/* A process may have joined meanwhile, or have left its last words in a stage outside. */
static tarc_status check_result(const tarc_summary *wanted, const char *built, const char *input)
{
    tarc_reader *reader;
    TRY(tarc_reader_open_with(built, &(tarc_reader_options){.ignore_environment = true}, &reader));
    const tarc_summary *found = tarc_reader_summary(reader);
    bool same = found->processes == wanted->processes && found->events == wanted->events &&
                found->complete == wanted->complete;
    tarc_reader_close(reader);
    return same ? TARC_OK
                : tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                 "%s has changed meanwhile, or needs files outside itself: pack "
                                 "the copy that 'tarc recover' makes",
                                 input);
}

static uint64_t event_bytes(const tarc_reader *reader)
{
    uint64_t bytes = 0;
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        bytes += location->bytes;
    return bytes;
}

static tarc_status build_and_publish(conversion *run, tarc_reader *reader, staging *stage,
                                     const char *input, const char *output)
{
    file_path built;
    TRY(path_format(&built, "%s/packed", stage->directory.text));
    begin_activity(run, "packing", event_bytes(reader));
    TRY(tarc_private_pack(reader, built.text, &(pack_plan){add_to_crc, advance, run}));
    TRY(check_result(tarc_reader_summary(reader), built.text, input));
    return publish_tarc(stage, built.text, output, run->options.force);
}

static tarc_status pack_opened(conversion *run, tarc_reader *reader, const char *input,
                               const char *output)
{
    staging stage;
    TRY(check_input_is_outside(output, input));
    TRY(check_output_is_outside(output, input));
    TRY(check_tarc_output(output, run->options.force));
    TRY(check_is_whole(reader, input));
    report_problems_of(run, reader, NULL);
    run->result.events = tarc_reader_summary(reader)->events;
    run->result.locations = tarc_reader_summary(reader)->locations;
    TRY(staging_open(&stage, output));
    tarc_status status = build_and_publish(run, reader, &stage, input, output);
    staging_close(&stage);
    return status;
}

static tarc_status pack(conversion *run, const char *input, const char *typed_output)
{
    file_path output;
    tarc_reader *reader;
    if (has_filters(&run->options) || run->options.recompress)
        return tarc_set_error(
            TARC_ERROR_ARGUMENT, 0,
            "packing copies an archive as it is: cut or recompress it by a merge");
    TRY(tidy_path(&output, typed_output));
    TRY(tarc_reader_open(input, &reader));
    tarc_status status = pack_opened(run, reader, input, output.text);
    tarc_reader_close(reader);
    return status;
}

tarc_status tarc_pack_sized(const char *input, const char *output,
                            const tarc_merge_options *options, size_t options_size,
                            tarc_merge_result *result, size_t result_size)
{
    conversion run;
    tarc_status status = conversion_begin(&run, options, options_size);
    if (status == TARC_OK)
        status = pack(&run, input, output);
    return conversion_end(&run, status, result, result_size);
}
