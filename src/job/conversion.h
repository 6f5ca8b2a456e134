/* The state of one conversion, which its steps share. */
#ifndef JOB_CONVERSION_H
#define JOB_CONVERSION_H

#include "job/sources.h"
#include "model/model.h"
#include "pe/edit.h"

struct conversion {
    struct workspace space;
    struct pe_original original;
    struct sources sources;
    struct model model;
    struct build_id id;
    bool has_foreign_id; /* the id is one that the image already had */
    struct staged *sides[SIDE_COUNT];
    struct pe_result result; /* its image is the one that the side files belong to */
};

/* outputs.c: writes all that was asked for, and publishes nothing. */
bool write_outputs(struct conversion *conversion);

/* side_files.c: stages each side file, unless someone else's file is in its place. */
bool stage_side_files(struct conversion *conversion);
bool check_pdb_replaceable(const struct conversion *conversion, const char *path);

/* symbol_store.c: stages copies of the finished image and PDB. */
bool file_in_symbol_store(struct conversion *conversion);

#endif
