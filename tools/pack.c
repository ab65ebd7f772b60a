/* tarc pack: a finished archive as one file. */
#include "common/arguments.h"
#include "common/messages.h"
#include "merge/writing.h"
#include "support/path.h"
#include "verb.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/pack.h>
#include <unistd.h>

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "The file to write, or - for standard output", 0},
    {"force", 'f', NULL, 0, "Replace FILE if it is a tarc archive", 0},
    {0}};

static const struct argp parser = {
    .options = options,
    .parser = parse_copying,
    .args_doc = "-o FILE ARCHIVE",
    .doc = "Copy a finished archive into one ZIP file, which every verb reads in place.\v"
           "Examples:\n"
           "  tarc pack -o app.zip app.tarc\n"
           "  tarc stats app.zip\n\n"
           "'unzip -d app.tarc app.zip' makes it a directory again.",
};

static tarc_status copy_to_standard_output(FILE *packed, const char *name)
{
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, packed)) > 0;)
        for (size_t done = 0; done < size;) {
            ssize_t written = write(STDOUT_FILENO, block + done, size - done);
            if (written < 0)
                return fail_system("write to", "standard output");
            done += (size_t)written;
        }
    return ferror(packed) ? fail_system("read", name) : TARC_OK;
}

/* By way of a file, because the result is read back before anyone gets it. */
static tarc_status pack_to_standard_output(const copying *wanted, tarc_merge_result *result)
{
    const char *temporary = getenv("TMPDIR");
    file_path directory, file;
    TRY(path_format(&directory, "%s/tarc-XXXXXX", temporary && *temporary ? temporary : "/tmp"));
    if (!mkdtemp(directory.text))
        return fail_system("create", directory.text);
    FILE *packed = NULL;
    tarc_status status = path_format(&file, "%s/packed.zip", directory.text);
    if (status == TARC_OK)
        status = tarc_pack(wanted->input, file.text, &wanted->writing.options, result);
    if (status == TARC_OK && !(packed = fopen(file.text, "re")))
        status = fail_system("open", file.text);
    unlink(file.text);
    rmdir(directory.text);
    if (!packed)
        return status;
    writing_stop_abruptly();
    status = copy_to_standard_output(packed, file.text);
    (void)fclose(packed);
    return status;
}

static int run(int argc, char **argv)
{
    copying wanted = {0};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    bool is_piped = strcmp(wanted.output, "-") == 0;
    if (is_piped && isatty(STDOUT_FILENO))
        usage_error("will not write a ZIP file to a terminal: redirect it, or name a file with -o");
    writing_begin(&wanted.writing);
    tarc_merge_result result;
    tarc_status status =
        is_piped ? pack_to_standard_output(&wanted, &result)
                 : tarc_pack(wanted.input, wanted.output, &wanted.writing.options, &result);
    return writing_end(&wanted.writing, status, &result,
                       is_piped ? "standard output" : wanted.output);
}

const verb pack_verb = {"pack", "Make a finished archive one file", &parser, run};
