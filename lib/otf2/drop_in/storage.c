/* Where the tarc archive goes, and when it opens. doc/otf2.md gives the reasons. */
#include "anchor.h"
#include "state.h"
#include "support/run_notes.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <tarc/launcher.h>

#define MAX_RUNS 100000u
#define MAX_ATTEMPTS 100

static const char *output_setting(void)
{
    const char *output = getenv("TARC_OTF2_OUTPUT");
    return output && output[0] ? output : NULL;
}

__attribute__((constructor)) static void announce_arrival(void)
{
    if (output_setting())
        run_note_arrival();
}

tarc_status settle_places(OTF2_Archive *archive, const char *path)
{
    const char *output = output_setting();
    TRY(path_absolute(&archive->directory, *path ? path : "."));
    return output ? path_absolute(&archive->output, output) : TARC_OK;
}

/* APEX empties the directory before it opens the archive, on every process that thinks it is rank
 * 0. It is known by its name, or by collectives that have no context and so no peers. */
static bool empties_its_directory(const OTF2_Archive *archive)
{
    const char *creator = archive_creator(archive);
    return (archive->collectives && !archive->global_context) ||
           (creator && strncmp(creator, "APEX", 4) == 0);
}

static tarc_status join(OTF2_Archive *archive, const char *path)
{
    const tarc_options options = {.rank = archive->size ? archive->rank : 0,
                                  .size = archive->size,
                                  .join = true,
                                  .world = archive->world,
                                  .caller_ids = true,
                                  .creator = archive_creator(archive),
                                  .clock = TARC_CLOCK_CALLER,
                                  .files = archive->substrate == OTF2_SUBSTRATE_SION
                                               ? TARC_FILES_PROCESS
                                               : TARC_FILES_DEFAULT};
    /* Another process may remove an empty parent directory that this one has just made. */
    tarc_status status = tarc_open(path, &options, &archive->storage);
    for (int i = 1; i < MAX_ATTEMPTS && status != TARC_OK && tarc_error_errno() == ENOENT; i++)
        status = tarc_open(path, &options, &archive->storage);
    if (status != TARC_OK)
        run_note(NOTE_FAILED, "%s", tarc_error_message());
    return status;
}

/* Whether `path` is free, or a directory with nothing to be seen in it. */
static bool looks_empty(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno == ENOENT;
    const struct dirent *entry = readdir(directory);
    while (entry && entry->d_name[0] == '.')
        entry = readdir(directory);
    closedir(directory);
    return entry == NULL;
}

static tarc_status join_beside_program(OTF2_Archive *archive, const char *path)
{
    char hidden[PATH_MAX + sizeof TARC_HIDDEN_ARCHIVE];
    snprintf(hidden, sizeof hidden, "%s/" TARC_HIDDEN_ARCHIVE, path);
    return join(archive, empties_its_directory(archive) && looks_empty(path) ? hidden : path);
}

static bool holds_finished_run(const char *path)
{
    tarc_reader *reader;
    if (tarc_reader_open(path, &reader) != TARC_OK)
        return false;
    bool found = false;
    const tarc_process_info *process;
    for (size_t i = 0; !found && (process = tarc_reader_process(reader, i)); i++)
        found = process->rank == 0 && process->closed;
    tarc_reader_close(reader);
    return found;
}

static bool job_tells_runs_apart(const char *job)
{
    tarc_launch launch;
    tarc_launcher_describe(&launch);
    const char *given = getenv("TARC_JOB");
    return (given && given[0]) || (launch.job_is_unique && strcmp(job, launch.job) == 0);
}

static void explain_place(const OTF2_Archive *archive, const char *path, unsigned run)
{
    file_path anchor;
    if (path_format(&anchor, "%s/%s.otf2", archive->directory.text, archive->name) == TARC_OK &&
        anchor_has_contents(anchor.text))
        FAIL(OTF2_WARNING, "%s is an earlier OTF2 archive and stays as it is; this run is %s",
             anchor.text, path);
    if (run > 1)
        FAIL(OTF2_WARNING, "%s/%s.tarc is not this job's and stays as it is; writing to %s",
             archive->directory.text, archive->name, path);
    else if (!job_tells_runs_apart(tarc_about(archive->storage)->job) && holds_finished_run(path))
        FAIL(OTF2_WARNING,
             "%s holds a finished run, to which this one is added as another world; to keep runs "
             "apart, give each its own $TARC_JOB or start it with 'tarc run --otf2'",
             path);
}

/* All processes of a job try the same names in the same order, and so meet in one archive. */
static tarc_status join_first_free(OTF2_Archive *archive)
{
    for (unsigned run = 1; run <= MAX_RUNS; run++) {
        char number[16] = "";
        file_path path;
        if (run > 1)
            snprintf(number, sizeof number, ".%u", run);
        TRY(path_format(&path, "%s/%s%s.tarc", archive->directory.text, archive->name, number));
        tarc_status status = join_beside_program(archive, path.text);
        if (status == TARC_OK && archive->rank == 0)
            explain_place(archive, path.text, run);
        if (status != TARC_ERROR_EXISTS && status != TARC_ERROR_NOT_ARCHIVE)
            return status;
    }
    return tarc_set_error(TARC_ERROR_EXISTS, 0, "%s holds the archives of %u earlier jobs",
                          archive->directory.text, MAX_RUNS);
}

static OTF2_ErrorCode open_storage(OTF2_Archive *archive)
{
    if (archive->substrate == OTF2_SUBSTRATE_NONE)
        return OTF2_SUCCESS;
    const char *output = archive->output.text;
    tarc_status status = *output ? join(archive, output) : join_first_free(archive);
    if (status != TARC_OK)
        return FAIL_AS_TARC(status);
    const tarc_archive_info *about = tarc_about(archive->storage);
    if (about->rank == 0 && about->warning)
        FAIL(OTF2_WARNING, "%s", about->warning);
    store_texts(archive);
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode open_storage_once(OTF2_Archive *archive)
{
    if (!archive->storage_tried) {
        int saved_errno = errno;
        archive->storage_tried = true;
        archive->storage_failure = SHELTERED(open_storage, archive); /* perhaps for an event */
        archive->storage_is_open = archive->storage && !archive->storage_failure;
        errno = saved_errno;
    }
    return archive->storage_failure;
}

/* Each definition asks, and the lock costs a system call. libtarc itself refuses a forked child. */
OTF2_ErrorCode need_storage(OTF2_Archive *archive)
{
    return archive->storage_is_open ? OTF2_SUCCESS : LOCKED(archive, open_storage_once(archive));
}

OTF2_ErrorCode begin_storage(OTF2_Archive *archive)
{
    /* Such ranks wait for the directory to appear, as the sign that rank 0 has done deleting. */
    if (archive->substrate == OTF2_SUBSTRATE_NONE ||
        (archive->rank != 0 && empties_its_directory(archive)))
        return OTF2_SUCCESS;
    OTF2_ErrorCode code = need_storage(archive);
    if (code != OTF2_SUCCESS || !archive->output.text[0])
        return code;
    /* The events go elsewhere, but the program may keep files of its own here. */
    file_path inside;
    if (path_format(&inside, "%s/", archive->directory.text) != TARC_OK ||
        directory_make_parents(inside.text) != TARC_OK)
        FAIL(OTF2_WARNING, "%s", tarc_error_message());
    return OTF2_SUCCESS;
}

OTF2_ErrorCode close_storage(OTF2_Archive *archive)
{
    /* A rank that recorded nothing must still be there, or the archive would look unfinished. */
    OTF2_ErrorCode code = archive->has_rank ? need_storage(archive) : archive->storage_failure;
    tarc_status status = archive->storage ? tarc_close(archive->storage) : TARC_OK;
    archive->storage = NULL;
    return status == TARC_OK ? code : FAIL_AS_TARC(status);
}
