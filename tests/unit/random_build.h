/* Random builds for property tests: a program, its Delphi map, and an image of random geometry. */
#ifndef TESTS_UNIT_RANDOM_BUILD_H
#define TESTS_UNIT_RANDOM_BUILD_H

#include "base/buffer.h"
#include "map2dwarf.h"

/* Asserts with no trip to check's parent process when all is well, which loops cannot afford. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("not true: %s", #condition);                                              \
    } while (0)

/* A number below the bound. The same seed always gives the same numbers. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

enum { MAX_TRUE_ROWS = 12, CODE_RVA = 0x1000 };

struct true_row {
    uint32_t rva, number;
    char file[32];
};

struct true_routine {
    uint32_t start, end, unit;
    char name[64];
    size_t row_count;
    struct true_row rows[MAX_TRUE_ROWS];
};

struct build {
    uint64_t base;
    bool is64;
    uint32_t code_size;
    ARRAY(struct true_routine) routines;
    struct buffer map, image;
    char folder[256], image_path[300], map_path[300];
    m2d_options options; /* with the consents that the image needs */
};

/* Writes app.exe and app.map into a new folder. build_free removes it. */
void build_new(struct build *build, uint64_t seed, size_t routine_count);
void build_free(struct build *build);

/* These call the library on the image with the build's options. */
bool build_convert(const struct build *build);
bool build_strip(const struct build *build);

/* The truth: NULL where there is nothing. */
const struct true_routine *true_routine_at(const struct build *build, uint32_t rva);
const struct true_row *true_row_at(const struct true_routine *routine, uint32_t rva);

void write_file(const char *path, const struct buffer *content);
struct buffer read_file(const char *path);
bool file_holds(const char *path, const struct buffer *content);
size_t count_files(const char *folder);

#endif
