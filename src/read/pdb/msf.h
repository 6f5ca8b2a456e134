/* Opens a PDB: its streams, and what its information stream says. */
#ifndef READ_PDB_MSF_H
#define READ_PDB_MSF_H

#include "base/cursor.h"
#include "formats/pdb.h"
#include "io/file_digest.h"

struct msf_stream {
    uint32_t size;
    const uint8_t *blocks; /* their numbers, within the directory */
};

struct msf_file {
    const struct view *file;
    m2d_report *report;
    uint32_t block_size;
    struct buffer directory;
    ARRAY(struct msf_stream) streams;
    uint64_t unread; /* a sound file holds each byte once, so loading more than this means a loop */

    struct digest guid;
    uint32_t age;                      /* the one that an image names */
    uint32_t names_stream, own_stream; /* or NO_STREAM */
};

bool msf_recognise(const struct view *file);

/* msf_file_close must follow. */
bool msf_file_open(struct msf_file *msf, const struct view *file, m2d_report *report);
void msf_file_close(struct msf_file *msf);

/* Replaces the buffer's content by the stream's. One that is not there is empty. */
bool msf_load(struct msf_file *msf, uint32_t stream, struct buffer *content);

/* Adds an error that names the damaged part, and is false. */
bool msf_damaged(const struct msf_file *msf, const char *part);

#endif
