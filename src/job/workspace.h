/* The files of one job: its image, what else it reads, and what it is writing. */
#ifndef JOB_WORKSPACE_H
#define JOB_WORKSPACE_H

#include "io/staged.h"
#include "job/job.h"
#include "pe/image.h"

enum { MAX_INPUTS = 12, MAX_OUTPUTS = 8 };

struct workspace {
    struct job *job;
    const m2d_options *options;
    m2d_report *report;
    unsigned threads;
    struct pe_image current; /* the image as it is now */
    size_t input_count, output_count;
    struct view inputs[MAX_INPUTS]; /* the first is the image */
    struct pool paths;
    struct os_status input_status[MAX_INPUTS];
    struct staged outputs[MAX_OUTPUTS];
    struct staged *image_output; /* the first of them, if there is one */
    bool is_in_place;
};

/* Opens the image. workspace_close must follow, and discards what was not published. */
bool workspace_open(struct workspace *space, struct job *job, const struct settings *settings,
                    m2d_report *report);
void workspace_close(struct workspace *space);

/* Opens the file of that name, in any letter case, in the folder of the image. NULL if there is
 * none. */
bool workspace_read_beside(struct workspace *space, struct text name, const struct view **file);

/* These return NULL on failure. No output may be an input, but for the image that replaces itself.
 */
const struct view *workspace_read(struct workspace *space, const char *path);
struct staged *workspace_write_image(struct workspace *space);
struct staged *workspace_write(struct workspace *space, const char *path, bool makes_folders);

/* Puts all outputs in place, the image last. Nothing can be read afterwards. */
bool workspace_publish(struct workspace *space);

#endif
