/* --path-map OLD=NEW: rewrites the start of source paths. */
#ifndef CONVERT_PATH_MAPS_H
#define CONVERT_PATH_MAPS_H

#include "model/model.h"

bool path_maps_check(m2d_list maps, m2d_report *report);

/* The first map that matches a path is the one that is applied to it. */
bool path_maps_apply(m2d_list maps, struct model *model);

#endif
