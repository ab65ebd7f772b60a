/* An archive's directory may be renamed or moved while it is being written. */
#ifndef TARC_STORE_FOLLOW_H
#define TARC_STORE_FOLLOW_H

#include "store/store.h"

/* Below a root, so that making a path cannot fail. */
enum { LONGEST_NAME = sizeof "/parts/123456789/" + 32 + sizeof "1234567/1234567890.events" };

/* The path under which it was last found. It lasts as long as the store. */
const char *store_root(const store *archive);

/* For `call`, which makes its paths anew each time: repeats it if it failed since the archive had
 * moved, or the program had closed its descriptor. */
#define FOLLOWING(archive, call)                                                                   \
    __extension__({                                                                                \
        tarc_status followed;                                                                      \
        for (int attempt = 0;; attempt++) {                                                        \
            const char *root_tried = store_root(archive);                                          \
            followed = (call);                                                                     \
            if (followed == TARC_OK || !is_worth_repeating(archive, root_tried, attempt))          \
                break;                                                                             \
        }                                                                                          \
        followed;                                                                                  \
    })

bool is_worth_repeating(const store *archive, const char *root_tried, int attempt);
void trail_free(struct trail *trail);

#endif
