/* tarc_convert(): picks the direction, and puts the output in place once it is whole. */
#include "merge/export.h"
#include "merge/import.h"
#include "merge/otf2/files.h"

#include <string.h>

#define TARC_ENDING ".tarc"

#if HAVE_OTF2

static bool is_tarc_archive(const char *path)
{
    tarc_reader *reader;
    if (tarc_reader_open(path, &reader) != TARC_OK)
        return false;
    tarc_reader_close(reader);
    return true;
}

static tarc_status refuse_same_format(const char *input, const char *format, const char *ending)
{
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "%s is %s archive already: convert it to NAME%s",
                          input, format, ending);
}

static tarc_status convert_to_tarc(conversion *run, const char *input, const char *output)
{
    char stem[PATH_MAX];
    char built[PATH_MAX];
    staging stage;
    if (is_tarc_archive(input))
        return refuse_same_format(input, "a tarc", OTF2_ANCHOR_ENDING);
    tarc_status status = otf2_find_stem(input, stem);
    if (status == TARC_OK)
        status = format_path(built, "%s" OTF2_ANCHOR_ENDING, stem);
    if (status == TARC_OK)
        status = check_tarc_output(output, built, run->options.force);
    if (status == TARC_OK)
        status = staging_open(&stage, output);
    if (status != TARC_OK)
        return status;
    status = format_path(built, "%s/archive" TARC_ENDING, stage.directory);
    if (status == TARC_OK)
        status = import_otf2(run, stem, built);
    if (status == TARC_OK)
        status = publish_tarc(&stage, built, output, run->options.force);
    staging_close(&stage);
    return status;
}

/* Without `obstacle` the export is unified. With one, nothing is written if it gets set. */
static tarc_status try_export(conversion *run, tarc_reader *reader, const char *output,
                              const char *stem, const char **obstacle)
{
    char built[PATH_MAX];
    staging stage;
    tarc_status status = staging_open(&stage, output);
    if (status != TARC_OK)
        return status;
    status = format_path(built, "%s/archive", stage.directory);
    if (status == TARC_OK)
        status = obstacle ? export_as_written(run, reader, built, output, obstacle)
                          : export_unified(run, reader, built, output);
    if (status == TARC_OK && !(obstacle && *obstacle))
        status = publish_otf2(&stage, built, stem, run->options.force);
    staging_close(&stage);
    return status;
}

static tarc_status export_otf2(conversion *run, tarc_reader *reader, const char *output)
{
    char stem[PATH_MAX];
    int length = (int)(strlen(output) - strlen(OTF2_ANCHOR_ENDING));
    tarc_status status = format_path(stem, "%.*s", length, output);
    if (status == TARC_OK)
        status = check_otf2_output(stem, run->options.force);
    if (status != TARC_OK)
        return status;
    if (strcmp(output + length, OTF2_ANCHOR_ENDING) != 0)
        report(run, TARC_PROBLEM_NOTE, "the anchor is %s.otf2, as OTF2 needs lower case", stem);
    if (tarc_reader_summary(reader)->caller_ids && !run->options.unify) {
        const char *obstacle = NULL;
        status = try_export(run, reader, output, stem, &obstacle);
        if (status != TARC_OK || !obstacle)
            return status;
        report(run, TARC_PROBLEM_NOTE, "ids are renumbered and times corrected, since %s",
               obstacle);
    }
    return try_export(run, reader, output, stem, NULL);
}

static tarc_status convert_to_otf2(conversion *run, const char *input, const char *output)
{
    tarc_reader *reader;
    char stem[PATH_MAX];
    if (!is_tarc_archive(input) && otf2_find_stem(input, stem) == TARC_OK)
        return refuse_same_format(input, "an OTF2", TARC_ENDING);
    tarc_status status = tarc_reader_open(input, &reader);
    if (status != TARC_OK)
        return status;
    status = export_otf2(run, reader, output);
    const tarc_problem *problem;
    for (size_t i = 0; status == TARC_OK && (problem = tarc_reader_problem(reader, i)); i++)
        report(run, problem->kind, "%s", problem->message);
    run->result.complete &= tarc_reader_summary(reader)->complete;
    tarc_reader_close(reader);
    return status;
}

#else

static tarc_status without_otf2(conversion *run, const char *input, const char *output)
{
    (void)run, (void)output;
    return tarc_set_error(TARC_ERROR_VERSION, 0,
                          "cannot convert %s: tarc was built without libotf2", input);
}

#define convert_to_tarc without_otf2
#define convert_to_otf2 without_otf2

#endif

static const struct {
    const char *ending;
    tarc_status (*convert)(conversion *run, const char *input, const char *output);
} formats[] = {{TARC_ENDING, convert_to_tarc}, {OTF2_ANCHOR_ENDING, convert_to_otf2}};

static tarc_status without_final_slashes(char clean[PATH_MAX], const char *path)
{
    if (!path || *path == '\0')
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "cannot convert: a path is empty");
    size_t length = strnlen(path, PATH_MAX);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return format_path(clean, "%.*s", (int)length, path);
}

static tarc_status convert(conversion *run, const char *typed_input, const char *typed_output)
{
    char input[PATH_MAX];
    char output[PATH_MAX];
    tarc_status status = without_final_slashes(input, typed_input);
    if (status == TARC_OK)
        status = without_final_slashes(output, typed_output);
    if (status != TARC_OK)
        return status;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (has_ending(output, formats[i].ending) &&
            strlen(basename(output)) > strlen(formats[i].ending))
            return formats[i].convert(run, input, output);
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                          "cannot tell the format of %s: name it NAME.tarc or NAME.otf2", output);
}

tarc_status tarc_convert_sized(const char *input, const char *output,
                               const tarc_convert_options *options, size_t options_size,
                               tarc_convert_result *result, size_t result_size)
{
    conversion run = {.result.complete = true};
    if (result)
        memset(result, 0, result_size);
    for (size_t i = sizeof run.options; options && i < options_size; i++)
        if (((const char *)options)[i] != 0)
            return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "an option needs a newer libtarc-merge");
    if (options)
        memcpy(&run.options, options,
               options_size < sizeof run.options ? options_size : sizeof run.options);
    tarc_status status = convert(&run, input, output);
    if (status == TARC_OK && result)
        memcpy(result, &run.result,
               result_size < sizeof run.result ? result_size : sizeof run.result);
    return status;
}
