#include "targets.h"

void put_target(json_object *row, const target *self)
{
    if (!self->exists)
        return;
    json_object *object = json_put(row, "target", json_new_object());
    json_put(object, self->is_span ? "span_lane" : "lane", json_count(self->row));
    json_put(object, "begin", json_count(self->begin));
    json_put(object, "end", json_count(self->end));
    if (self->code)
        json_put(object, "code", json_count(self->code));
    if (self->caller)
        json_put(object, "caller", json_count(self->caller));
}
