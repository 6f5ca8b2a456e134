/* The work on one image, and the planning of all that a call asks for. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "job/source_tree.h"
#include "model/filter.h"
#include "os/os.h"

enum beside { BESIDE_MAP, BESIDE_TDS, BESIDE_JCL, BESIDE_COUNT };
enum side { SIDE_PDB, SIDE_SPLIT, SIDE_ELF, SIDE_PERF_MAP, SIDE_COUNT };

struct job {
    char *image;
    char *output;               /* NULL to replace the image */
    char *named_source;         /* the one that the user named, if any */
    char *beside[BESIDE_COUNT]; /* otherwise, those that lie beside the image */
    char *source_read;          /* for the outcome */
    char *sides[SIDE_COUNT];    /* the side files to write */
    bool has_image;             /* if not, `image` is the source, which is read alone */
    bool is_from_folder;        /* so it is skipped if there is nothing to do */
    bool makes_folders;
    m2d_outcome outcome; /* M2D_FAILED already if planning found a fault */
    bool is_finished;
};

/* Where the image is once the job is done. */
static inline const char *job_result_path(const struct job *job)
{
    return job->output ? job->output : job->image;
}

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
m2d_side_file side_option(const m2d_options *options, enum side side);
bool name_side_files(struct job *job, const m2d_options *options);
/* Drops a job that repeats another, and fails one that would write over another's files. */
bool plan_resolve_conflicts(struct plan *plan);

static inline unsigned thread_count(const m2d_options *options)
{
    return options->jobs ? options->jobs : os_core_count();
}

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
