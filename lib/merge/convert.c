/* tarc_convert(): picks the direction, and puts the output in place once it is whole. */
#include "merge/merge.h"
#include "merge/selection.h"
#include "otf2/convert/export.h"
#include "otf2/convert/files.h"

#include <string.h>
#include <tarc/convert.h>

#define TARC_ENDING ".tarc"

static tarc_status refuse_same_format(const char *input, const char *format, const char *ending)
{
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "%s is %s archive already: convert it to NAME%s",
                          input, format, ending);
}

static tarc_status convert_to_tarc(conversion *run, source_list *inputs, const char *output)
{
    if (!inputs->at->stem && !has_filters(&run->options) && !run->options.recompress)
        return refuse_same_format(inputs->at->name, "a tarc", OTF2_ANCHOR_ENDING);
    return merge_to(run, inputs, output);
}

/* Without `obstacle` the export is unified. With one, nothing is written if it gets set. */
static tarc_status try_export(conversion *run, tarc_reader *reader, const char *output,
                              const char *stem, const char **obstacle)
{
    char built[PATH_MAX];
    staging stage;
    TRY(staging_open(&stage, output));
    begin_activity(run, "writing OTF2", tarc_reader_summary(reader)->events);
    tarc_status status = format_path(built, "%s/archive", stage.directory);
    if (status == TARC_OK)
        status = obstacle ? export_as_written(run, reader, built, output, obstacle)
                          : export_unified(run, reader, built, output);
    if (status == TARC_OK && !(obstacle && *obstacle))
        status = publish_otf2(&stage, built, stem, run->options.force);
    staging_close(&stage);
    return status;
}

static tarc_status export_either_way(conversion *run, tarc_reader *reader, const char *output,
                                     const char *stem)
{
    if (tarc_reader_summary(reader)->caller_ids && !run->options.unify) {
        const char *obstacle = NULL;
        TRY(try_export(run, reader, output, stem, &obstacle));
        if (!obstacle)
            return TARC_OK;
        report(run, TARC_PROBLEM_NOTE, "ids are renumbered and times corrected, since %s",
               obstacle);
    }
    return try_export(run, reader, output, stem, NULL);
}

static tarc_status export_archive(conversion *run, const char *archive, const char *output,
                                  const char *stem)
{
    tarc_reader *reader;
    TRY(tarc_reader_open(archive, &reader));
    tarc_status status = export_either_way(run, reader, output, stem);
    if (status == TARC_OK)
        report_problems_of(run, reader, NULL);
    tarc_reader_close(reader);
    return status;
}

static tarc_status export_filtered(conversion *run, source_list *inputs, const char *output,
                                   const char *stem)
{
    char filtered[PATH_MAX];
    staging stage;
    run->options.effort = TARC_EFFORT_DEFAULT; /* of a copy that is thrown away */
    TRY(staging_open(&stage, output));
    tarc_status status = assemble(run, inputs, &stage, filtered);
    if (status == TARC_OK)
        status = export_archive(run, filtered, output, stem);
    staging_close(&stage);
    return status;
}

static tarc_status convert_to_otf2(conversion *run, source_list *inputs, const char *output)
{
    char stem[PATH_MAX];
    char anchor[PATH_MAX];
    bool filters = has_filters(&run->options);
    if (inputs->at->stem && !filters && !run->options.unify)
        return refuse_same_format(inputs->at->name, "an OTF2", TARC_ENDING);
    int length = (int)(strlen(output) - strlen(OTF2_ANCHOR_ENDING));
    TRY(format_path(stem, "%.*s", length, output));
    TRY(format_path(anchor, "%s" OTF2_ANCHOR_ENDING, stem));
    TRY(check_inputs_are_outside(inputs, anchor));
    TRY(check_otf2_output(stem, run->options.force));
    if (strcmp(output, anchor) != 0)
        report(run, TARC_PROBLEM_NOTE, "the anchor is %s, as OTF2 needs lower case", anchor);
    return filters || inputs->at->stem ? export_filtered(run, inputs, output, stem)
                                       : export_archive(run, inputs->at->archive, output, stem);
}

static bool is_named_for(const char *output, const char *ending)
{
    return has_ending(output, ending) && strlen(basename(output)) > strlen(ending);
}

static tarc_status convert(conversion *run, const char *input, const char *typed_output)
{
    char output[PATH_MAX];
    TRY(tidy_path(output, typed_output));
    bool to_tarc = is_named_for(output, TARC_ENDING);
    if (!to_tarc && !is_named_for(output, OTF2_ANCHOR_ENDING))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "cannot tell the format of %s: name it NAME.tarc or NAME.otf2",
                              output);
    source_list inputs;
    tarc_status status = sources_find(run, &inputs, &input, 1);
    if (status == TARC_OK)
        status = (to_tarc ? convert_to_tarc : convert_to_otf2)(run, &inputs, output);
    sources_free(&inputs);
    return status;
}

tarc_status tarc_convert_sized(const char *input, const char *output,
                               const tarc_merge_options *options, size_t options_size,
                               tarc_merge_result *result, size_t result_size)
{
    conversion run;
    tarc_status status = conversion_begin(&run, options, options_size);
    if (status == TARC_OK)
        status = convert(&run, input, output);
    return conversion_end(&run, status, result, result_size);
}
