/* Whether an archive may be replaced. */
#include "read/reader.h"

#include <inttypes.h>

static tarc_status check_processes(const tarc_reader *reader, const char *path)
{
    for (size_t i = 0; i < reader->processes.count; i++) {
        const tarc_process_info *process = &reader->processes.at[i];
        if (process->liveness == TARC_PROCESS_ALIVE)
            return tarc_set_error(TARC_ERROR_EXISTS, 0,
                                  "will not replace '%s': process %" PRIu64
                                  " on %s, which writes it, is still running",
                                  path, process->pid, process->host);
    }
    return TARC_OK;
}

tarc_status tarc_check_unused(const char *path)
{
    tarc_reader *reader;
    tarc_status status = reader_open(path, &(tarc_reader_options){0}, false, &reader);
    if (status == TARC_OK)
        status = check_processes(reader, path);
    if (status == TARC_OK)
        status = store_check_unattended(&reader->files);
    tarc_reader_close(reader);
    bool is_unreadable = is_damage(status) || status == TARC_ERROR_NOT_ARCHIVE ||
                         status == TARC_ERROR_VERSION || status == TARC_ERROR_LIMIT;
    return is_unreadable ? TARC_OK : status;
}
