/* The work on one image, and the planning of all that a call asks for. */
#ifndef CONVERT_JOB_H
#define CONVERT_JOB_H

#include "convert/source_tree.h"
#include "find/search.h"
#include "model/filter.h"
#include "write/outputs.h"

struct job {
    char *image;
    char *output;                   /* NULL to replace the image */
    struct paths named;             /* the sources that the user named, if any */
    struct paths beside;            /* otherwise those that have its name, as planning saw them */
    char *source_read;              /* for the outcome */
    char *sides[OUTPUT_KIND_COUNT]; /* the side files to write, in the order of OUTPUT_KINDS */
    bool has_image;                 /* if not, `image` is the source, which is read alone */
    bool is_from_folder;            /* so it is skipped if there is nothing to do */
    bool makes_folders;
    m2d_outcome outcome; /* M2D_FAILED already if planning found a fault */
    bool is_finished;
};

/* Where the image is once the job is done. */
static inline const char *job_result_path(const struct job *job)
{
    return job->output ? job->output : job->image;
}

/* NULL if the job does not write that kind. */
static inline const char *job_side_path(const struct job *job, const struct output_kind *kind)
{
    return job->sides[output_index(kind)];
}

static inline bool job_has_source_file(const struct job *job)
{
    return job->named.count || job->beside.count;
}

/* For planning. Marks the job as failed unless it succeeded: a fault of one stops no other. */
void job_settle(struct job *job, bool succeeded);
void job_free(struct job *job);

/* What the jobs of one call share. */
struct settings {
    const m2d_options *options;
    unsigned threads; /* for each job */
    m2d_listings *listings;
    struct named_sources named;
    struct filter filter;
    struct source_tree source_tree;
};

/* settings_free must follow. */
bool settings_prepare(struct settings *settings, const m2d_options *options, m2d_report *report);
void settings_free(struct settings *settings);

struct plan {
    struct job *items;
    size_t count, capacity;
};

enum action { ACTION_CONVERT, ACTION_STRIP };

/* A fault with one path becomes a failed job, so only a mishap fails the plan. */
bool plan_jobs(struct plan *plan, m2d_list paths, enum action action,
               const struct settings *settings);
void plan_free(struct plan *plan);

/* Drops a job that repeats another, and fails one that would write over another's files. */
bool plan_resolve_conflicts(struct plan *plan);

/* These fill the job's outcome, and are false if it failed. */
bool convert_image(struct job *job, struct settings *settings);
bool strip_image(struct job *job, struct settings *settings);

#endif
