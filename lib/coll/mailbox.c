#include "coll/mailbox.h"

#include "base/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Pauses are an eighth of the wait so far: that bounds both the delay and the server's load. */
enum { SHORTEST_PAUSE = 200000, LONGEST_PAUSE = 500000000, PAUSE_SHARE = 8 };

patience patience_begin(uint64_t nanoseconds)
{
    return (patience){clock_monotonic(NULL), nanoseconds, NANOSECONDS_PER_SECOND};
}

bool patience_pause(patience *wait, const char *directory)
{
    uint64_t waited = clock_monotonic(NULL) - wait->began;
    if (waited >= wait->limit)
        return false;
    /* A client keeps its list while the directory's time stamp stays the same, which it may through
     * two changes in one tick of the server's clock. */
    if (waited >= wait->next_touch) {
        utimensat(AT_FDCWD, directory, NULL, 0);
        wait->next_touch = 2 * waited;
    }
    uint64_t pause = SHORTEST_PAUSE + waited / PAUSE_SHARE;
    pause = pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE;
    pause = pause < wait->limit - waited ? pause : wait->limit - waited;
    nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
    return true;
}

bool mailbox_is_gone(tarc_status status)
{
    return status != TARC_OK && (tarc_error_errno() == ENOENT || tarc_error_errno() == ESTALE);
}

tarc_status mailbox_list(const char *directory, bytes *names)
{
    tarc_status status = directory_list(directory, names);
    if (!mailbox_is_gone(status))
        return status;
    bytes_clear(names);
    return TARC_OK;
}

tarc_status mailbox_put(const char *directory, const char *name, const bytes *contents)
{
    file_path path, temporary;
    TRY(path_format(&path, "%s/%s", directory, name));
    TRY(path_temporary(&temporary, path.text));
    TRY(file_create(temporary.text, contents, false));
    /* ENOENT: NFS repeated a request that it had carried out; or nobody is left to read it. */
    if (rename(temporary.text, path.text) == 0 || errno == ENOENT)
        return TARC_OK;
    tarc_status status = fail_system("create", path.text);
    unlink(temporary.text);
    return status;
}

tarc_status mailbox_look(const char *directory, const char *name, input_file *file)
{
    file->descriptor = -1;
    TRY(path_format(&file->name, "%s/%s", directory, name));
    bytes names = {0};
    tarc_status status = mailbox_list(directory, &names);
    bool listed = false;
    for (const char *each = NULL; status == TARC_OK && (each = next_name(&names, each));)
        listed |= strcmp(each, name) == 0;
    bytes_free(&names);
    if (listed)
        status = input_open(file);
    return mailbox_is_gone(status) ? TARC_OK : status;
}
