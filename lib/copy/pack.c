/* An archive's files, as the members of one. */
#include "copy/state.h"
#include "store/zip_write.h"

static tarc_status add_member(void *writer, const char *name, const input_file *file)
{
    return zip_add(writer, name, file);
}

tarc_status tarc_private_pack(const tarc_reader *reader, const char *path, const pack_plan *plan)
{
    zip_writer writer = {.path = path,
                         .date = reader->head.statement.created,
                         .crc = plan->crc,
                         .advance = plan->advance,
                         .context = plan->context};
    descriptor_reserve(); /* which lets the pool keep the file open */
    tarc_status status =
        zip_finish(&writer, store_visit_files(&reader->files, add_member, &writer));
    descriptor_unreserve();
    return status;
}
