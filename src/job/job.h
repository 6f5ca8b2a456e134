/* The work on one image, and the planning of all that a call asks for. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "job/source_tree.h"
#include "model/filter.h"

enum beside { BESIDE_MAP, BESIDE_COUNT };

struct job {
    char *image;
    char *output;               /* NULL to replace the image */
    char *named_source;         /* the one that the user named, if any */
    char *beside[BESIDE_COUNT]; /* otherwise, those that lie beside the image */
    bool is_from_folder;        /* so it is skipped if there is nothing to do */
    bool makes_folders;
    m2d_outcome outcome; /* M2D_FAILED already if planning found a fault */
    bool is_finished;
};

struct plan {
    struct job *items;
    size_t count, capacity;
};

enum action { ACTION_CONVERT, ACTION_STRIP };

/* A fault with one path becomes a failed job. False only when memory runs out. */
bool plan_jobs(struct plan *plan, m2d_list paths, enum action action, const m2d_options *options);
void plan_free(struct plan *plan);
bool job_has_source_file(const struct job *job);

/* For planning. Marks the job as failed unless it succeeded: a fault of one stops no other. */
void job_settle(struct job *job, bool succeeded);
void job_free(struct job *job);
/* Drops a job that repeats another, and fails one that would write over another's files. */
bool plan_resolve_conflicts(struct plan *plan);

/* What the jobs of one call share. */
struct settings {
    const m2d_options *options;
    unsigned threads; /* for each job */
    struct filter filter;
    struct source_tree source_tree;
};

/* settings_free must follow. */
bool settings_prepare(struct settings *settings, const m2d_options *options, m2d_report *report);
void settings_free(struct settings *settings);

/* These fill the job's outcome, and are false if it failed. */
bool convert_image(struct job *job, struct settings *settings);
bool strip_image(struct job *job, struct settings *settings);

#endif
