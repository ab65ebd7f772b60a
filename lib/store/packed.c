#include "store/packed.h"

#include "format/zip.h"
#include "store/layout.h"

#include <errno.h>

struct packed {
    zip_directory contents; /* the archive's members, sorted, and named from its top */
    bool holds_more;
};

/* As strcmp(), but a name is followed at once by all that lies below it. */
static int compare_paths(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    ORDER(*left != '\0', *right != '\0');
    ORDER(*left != '/', *right != '/');
    return (unsigned char)*left - (unsigned char)*right;
}

static int compare_members(const void *left, const void *right)
{
    return compare_paths(((const zip_member *)left)->name, ((const zip_member *)right)->name);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Another tool may have put the archive in a folder. Without its anchor it is looked for on top. */
static tarc_status find_top(const char *path, const zip_directory *contents, file_path *top)
{
    size_t anchors = 0;
    bool has_parts = false;
    *top->text = '\0';
    for (size_t i = 0; i < contents->members.count; i++) {
        const char *name = contents->members.at[i].name, *last = basename(name);
        has_parts |= starts_with(name, PARTS_NAME "/");
        if (strcmp(last, ANCHOR_NAME) == 0 && anchors++ == 0)
            TRY(path_format(top, "%.*s", (int)(last - name), name));
    }
    if (anchors > 1)
        return tarc_set_error(TARC_ERROR_VERSION, 0,
                              "'%s' holds %zu archives, and only one can be read in place: unpack "
                              "it with unzip",
                              path, anchors);
    if (anchors == 0 && !has_parts)
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' is not a tarc archive: it is a ZIP file that holds no anchor",
                              path);
    return TARC_OK;
}

static tarc_status keep_own_members(const char *path, struct packed *packed)
{
    zip_directory *contents = &packed->contents;
    file_path top;
    TRY(find_top(path, contents, &top));
    size_t count = contents->members.count;
    contents->members.count = 0;
    for (size_t i = 0; i < count; i++) {
        zip_member member = contents->members.at[i];
        member.name = starts_with(member.name, top.text) ? member.name + strlen(top.text) : "";
        if (strcmp(member.name, ANCHOR_NAME) != 0 && strcmp(member.name, INDEX_NAME) != 0 &&
            strcmp(member.name, NAMES_NAME) != 0 && !starts_with(member.name, PARTS_NAME "/")) {
            packed->holds_more = true;
            continue;
        }
        if (!member.is_stored)
            return tarc_set_error(TARC_ERROR_VERSION, 0,
                                  "'%s' has compressed or encrypted members, which cannot be read "
                                  "in place: unpack it with unzip",
                                  path);
        contents->members.at[contents->members.count++] = member;
    }
    SORT(contents->members, compare_members);
    return TARC_OK;
}

tarc_status packed_load(store *archive)
{
    input_file file;
    NEED(archive->packed = calloc(1, sizeof *archive->packed));
    TRY(path_format(&file.name, "%s", archive->path));
    TRY(input_open(&file));
    TRY(input_close(&file, zip_read_directory(&file, &archive->packed->contents)));
    return keep_own_members(archive->path, archive->packed);
}

void packed_free(struct packed *packed)
{
    if (packed)
        zip_directory_free(&packed->contents);
    free(packed);
}

bool packed_holds_more(const store *archive)
{
    return archive->packed->holds_more;
}

/* The index of the first member that is not in front of `name`. */
static size_t find_member(const zip_directory *contents, const char *name)
{
    size_t first = 0;
    for (size_t end = contents->members.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_paths(contents->members.at[middle].name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

tarc_status packed_open(const store *archive, input_file *file)
{
    const zip_directory *contents = &archive->packed->contents;
    char *slash = file->name.text + strlen(archive->path);
    size_t index = find_member(contents, slash + 1);
    file->descriptor = -1;
    file->size = 0;
    if (index == contents->members.count ||
        strcmp(contents->members.at[index].name, slash + 1) != 0)
        return tarc_set_error(TARC_ERROR_NOT_FOUND, ENOENT, "cannot open '%s'", file->name.text);
    *slash = '\0';
    tarc_status status = input_open(file);
    *slash = '/';
    if (status == TARC_OK)
        status = zip_select(file, &contents->members.at[index]);
    if (status == TARC_OK)
        return TARC_OK;
    file->size = 0;
    return input_close(file, status);
}

tarc_status packed_list(const store *archive, const char *path, bytes *names)
{
    const zip_directory *contents = &archive->packed->contents;
    file_path below;
    TRY(path_format(&below, "%s/", path + strlen(archive->path) + 1));
    bytes_clear(names);
    const char *previous = NULL;
    for (size_t i = find_member(contents, below.text);
         i < contents->members.count && starts_with(contents->members.at[i].name, below.text);
         i++) {
        const char *name = contents->members.at[i].name + strlen(below.text);
        size_t length = strcspn(name, "/");
        if (previous && strcspn(previous, "/") == length && memcmp(previous, name, length) == 0)
            continue;
        bytes_append(names, previous = name, length);
        bytes_append(names, "", 1);
    }
    return bytes_status(names);
}
