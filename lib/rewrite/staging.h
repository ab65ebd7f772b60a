/* Output is built in a directory beside its place, NAME.partial-XXXXXX, and moved there when whole.
 */
#ifndef TARC_REWRITE_STAGING_H
#define TARC_REWRITE_STAGING_H

#include "rewrite/conversion.h"

typedef struct staging {
    file_path directory;
    bool keep; /* it holds a whole result that could not be moved */
} staging;

/* Creates the directory, and the parents of `output`. */
tarc_status staging_open(staging *stage, const char *output);

/* Deletes the directory and whatever is still in it. */
void staging_close(staging *stage);

/* For a failure after the old output was touched: keeps the new one, and adds where it is to the
 * error message. Returns `status`. */
tarc_status staging_keep(staging *stage, tarc_status status);

tarc_status move_path(const char *from, const char *to);

/* Also true of a link that leads nowhere. */
bool path_exists(const char *path);

tarc_status refuse_existing(const char *path);

/* Whether a tarc archive may be written to `output`: nothing is there, or with `force` an archive
 * whose job has ended. */
tarc_status check_tarc_output(const char *output, bool force);

/* Fails if replacing `output` would touch `input`. */
tarc_status check_input_is_outside(const char *output, const char *input);

/* Fails if writing `output` would add to the directory `input`. */
tarc_status check_output_is_outside(const char *output, const char *input);

/* Moves the tarc archive `built` to `output`. */
tarc_status publish_tarc(staging *stage, const char *built, const char *output, bool force);

#endif
