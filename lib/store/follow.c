/* Files are opened by their paths. When one leads nowhere, a descriptor of the archive's directory
 * tells where that has gone. If the program has closed it, the directory above is searched. */
#include "store/follow.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ATTEMPTS = 16 };

struct trail {
    _Atomic(const char *) root;
    dev_t device;
    ino_t inode;
    pthread_mutex_t lock; /* over the rest */
    pooled_file directory;
    const char *named; /* the latest root that does not lead through the descriptor */
    arena roots;
};

tarc_status store_hold(store *archive)
{
    struct stat facts;
    if (stat(archive->path, &facts) != 0)
        return fail_system("examine", archive->path);
    NEED(archive->trail = malloc(sizeof *archive->trail));
    *archive->trail = (struct trail){.root = archive->path,
                                     .device = facts.st_dev,
                                     .inode = facts.st_ino,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .named = archive->path};
    pooled_directory_keep(&archive->trail->directory, archive->path);
    return TARC_OK;
}

void trail_free(struct trail *trail)
{
    if (!trail)
        return;
    failure earlier = {0};
    failure_keep(&earlier, TARC_ERROR_IO);
    if (pooled_file_close(&trail->directory, trail->named) != TARC_OK)
        failure_raise(&earlier); /* nothing was written through it */
    arena_free(&trail->roots);
    free(trail);
}

const char *store_root(const store *archive)
{
    return archive->trail ? atomic_load(&archive->trail->root) : archive->path;
}

static bool leads_there(const struct trail *trail, const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && facts.st_dev == trail->device &&
           facts.st_ino == trail->inode && facts.st_nlink > 0;
}

/* Not /proc/self, which is empty once the main thread has ended. */
static bool name_descriptor(const struct trail *trail, file_path *path)
{
    int descriptor = pooled_file_peek(&trail->directory);
    return descriptor >= 0 && path_format(path, "/proc/thread-self/fd/%d", descriptor) == TARC_OK &&
           leads_there(trail, path->text);
}

/* The kernel knows the new name, unless another host has done the renaming. */
static bool ask_kernel(const struct trail *trail, const char *link, file_path *path)
{
    ssize_t length = readlink(link, path->text, sizeof path->text - 1);
    path->text[length > 0 ? length : 0] = '\0';
    return length > 0 && leads_there(trail, path->text);
}

static bool search_beside(const struct trail *trail, file_path *path)
{
    int length = (int)(strrchr(trail->named, '/') - trail->named);
    bytes names = {0};
    bool found = false;
    if (path_format(path, "%.*s/", length, trail->named) == TARC_OK &&
        directory_list(path->text, &names) == TARC_OK)
        for (const char *name = NULL; !found && (name = next_name(&names, name));)
            found = path_format(path, "%.*s/%s", length, trail->named, name) == TARC_OK &&
                    leads_there(trail, path->text);
    bytes_free(&names);
    return found;
}

static void find_again(struct trail *trail)
{
    file_path link, path;
    bool is_held = name_descriptor(trail, &link);
    bool is_named = is_held ? ask_kernel(trail, link.text, &path) : search_beside(trail, &path);
    is_named = is_named && strlen(path.text) + LONGEST_NAME < sizeof path.text;
    const char *root = is_named  ? arena_text(&trail->roots, path.text)
                       : is_held ? arena_text(&trail->roots, link.text)
                                 : NULL;
    if (!root)
        return;
    atomic_store(&trail->root, root);
    if (is_named)
        trail->named = root;
    if (!is_held)
        pooled_directory_keep(&trail->directory, root);
}

void store_follow(const store *archive)
{
    struct trail *trail = archive->trail;
    if (!trail)
        return;
    pthread_mutex_lock(&trail->lock);
    if (!leads_there(trail, store_root(archive)))
        find_again(trail);
    pthread_mutex_unlock(&trail->lock);
}

/* Once in any case, as it may have been moved away and back. */
bool is_worth_repeating(const store *archive, const char *root_tried, int attempt)
{
    int error = tarc_error_errno();
    if (error == EBADF)
        return attempt < MOST_ATTEMPTS;
    if (!archive->trail || attempt == MOST_ATTEMPTS ||
        (error != ENOENT && error != ESTALE && error != ENOTDIR))
        return false;
    failure cause = {0};
    failure_keep(&cause, TARC_ERROR_IO);
    store_follow(archive);
    failure_raise(&cause);
    return attempt == 0 || store_root(archive) != root_tried;
}

const char *store_steady_path(const store *archive, file_path *room)
{
    store_follow(archive);
    pthread_mutex_lock(&archive->trail->lock);
    bool is_held = name_descriptor(archive->trail, room);
    pthread_mutex_unlock(&archive->trail->lock);
    return is_held ? room->text : store_root(archive);
}
