/* A packed archive. Its members have the paths that they would have if the file were a directory.
 */
#ifndef TARC_STORE_PACKED_H
#define TARC_STORE_PACKED_H

#include "store/store.h"

/* Takes the archive's path for a ZIP file, and sets `packed`, which is freed after any result. */
tarc_status packed_load(store *archive);
void packed_free(struct packed *packed);

/* Whether the ZIP file has members outside the archive, or that tarc would not have put there. */
bool packed_holds_more(const store *archive);

/* input_open() and directory_list(), for a path below the archive's. */
tarc_status packed_open(const store *archive, input_file *file);
tarc_status packed_list(const store *archive, const char *path, bytes *names);

#endif
