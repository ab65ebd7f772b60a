/* The target whose input is the directory and the end of a packed archive, or all of one. */
#include "fuzz.h"

#include "../reading.h"
#include "../specimen.h"
#include "format/zip.h"

static file_path packed;
static bytes original;
static size_t directory_offset;

static void pack_once(void)
{
    if (original.size > 0)
        return;
    const char *path = base_for(SPECIMEN_DECLARED | SPECIMEN_SHARED)->files.path;
    zip64_end end;
    MUST(path_format(&packed, "%s.zip", path));
    MUST(specimen_pack(path, packed.text));
    load_file(packed.text, &original);
    memcpy(&end,
           original.data + original.size - sizeof(zip_end) - sizeof(zip64_locator) - sizeof end,
           sizeof end);
    directory_offset = end.directory_offset;
}

static void seed_zip(void)
{
    pack_once();
    seed_save(0, &(bytes){.data = original.data + directory_offset,
                          .size = original.size - directory_offset});
    seed_save(AS_IT_IS, &original);
}

static void run_zip(uint8_t mode, span input)
{
    pack_once();
    bytes contents = {0};
    bytes_append(&contents, original.data, mode & AS_IT_IS ? 0 : directory_offset);
    bytes_append(&contents, input.at, input.left);
    replace_file(packed.text, contents.data, contents.size);
    bytes_free(&contents);
    reading taken = reading_take(packed.text, READING_CHECKS | READING_SEEKS);
    REQUIRE(taken.status == TARC_OK || taken.status == TARC_ERROR_DAMAGED ||
            taken.status == TARC_ERROR_NOT_ARCHIVE || taken.status == TARC_ERROR_VERSION ||
            taken.status == TARC_ERROR_LIMIT);
    reading_free(&taken);
}

const fuzz_target zip_target = {"zip", seed_zip, run_zip};
