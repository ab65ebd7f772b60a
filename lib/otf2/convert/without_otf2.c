/* Stands in for all that talks to libotf2, in a build without it. */
#include "otf2/convert/convert.h"

static tarc_status refuse(const char *path)
{
    return tarc_set_error(TARC_ERROR_VERSION, 0,
                          "cannot convert %s: tarc was built without libotf2", path);
}

tarc_status import_otf2(conversion *run, const char *stem, const char *name, const char *path,
                        tarc_effort effort)
{
    (void)run, (void)name, (void)path, (void)effort;
    return refuse(stem);
}

tarc_status otf2_has_date(const char *stem, bool *dated)
{
    *dated = false;
    return refuse(stem);
}

tarc_status export_otf2(conversion *run, const char *path, const char *stem, const char *name)
{
    (void)run, (void)path, (void)stem;
    return refuse(name);
}
