/* Everything that the library asks of the operating system. Paths are UTF-8. */
#ifndef OS_OS_H
#define OS_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/digest.h"
#include "base/path.h"

/* The system's own error number; 0 is success. */
typedef int os_error;

enum os_fault {
    OS_OTHER_FAULT,
    OS_MISSING,
    OS_DENIED,
    OS_IN_USE,
    OS_DISK_FULL,
    OS_CUT_SHORT,
    OS_NO_MEMORY,
    OS_NO_DESCRIPTORS
};

enum { OS_ERROR_TEXT_SIZE = 256 };
enum os_fault os_explain(os_error error, char text[OS_ERROR_TEXT_SIZE]);

/* Files */

enum os_kind { OS_FILE, OS_FOLDER, OS_SPECIAL };

struct os_status {
    enum os_kind kind;
    uint64_t size, modified;
    uint64_t birth; /* tends to change when another file takes this one's name */
};

/* Whether two paths lead to one file or folder. False if either is missing. */
bool is_same_file(const char *a, const char *b);

struct os_file;

/* Follows links. */
os_error os_stat(const char *path, struct os_status *status);
os_error os_open(const char *path, struct os_file **file, struct os_status *status);
/* Both move exactly `size` bytes or fail, and may be called from several threads. */
os_error os_read(struct os_file *file, uint64_t offset, void *bytes, size_t size);
os_error os_write(struct os_file *file, uint64_t offset, const void *bytes, size_t size);
/* Takes NULL. A file from os_create that was not published disappears. */
void os_close(struct os_file *file);

/* Whether os_create could work in a folder, found without writing. */
os_error os_check_writable(const char *folder);
/* Who may read a new file. With neither field set, its folder decides. */
struct os_access {
    /* For an image: the file that it replaces or is a copy of. It gets that file's mode, ACL,
     * attributes and, where allowed, owner. On Windows, a copy takes its folder's ACL instead. */
    const char *same_as;
    /* For a side file: its image. Nobody may read the one who may not read the other. */
    const struct os_file *no_wider_than;
    bool is_beside_image;
};

/* A new file in the folder of `target`. Where the system allows, not even a kill leaves it
 * behind. */
os_error os_create(const char *target, struct os_access wanted, struct os_file **file);
/* A hint that at least this many bytes will be written. */
void os_reserve(struct os_file *file, uint64_t size);
os_error os_sync(struct os_file *file);
/* For libelf, so not on Windows. */
int os_descriptor(const struct os_file *file);
/* Puts the file at `target` in one step. Only os_close may follow. */
os_error os_publish(struct os_file *file, const char *target, bool may_replace);

os_error os_rename(const char *from, const char *to);
os_error os_remove(const char *path);
/* Keeps other map2dwarf processes and threads from publishing files for this image or folder, as
 * far as the system allows. It waits only so long, since any program may hold a lock. */
enum { OS_LOCK_WAIT_MS = 2000 };
intptr_t os_lock(const char *path);
void os_unlock(intptr_t lock);

#define OS_TEMPORARY_PREFIX ".map2dwarf-"
/* An unused name beside `target`, from malloc. */
char *os_temporary_name(const char *target);
/* The absolute path of an existing file with no link in it, from malloc. */
os_error os_resolve(const char *path, char **resolved);

/* Folders */

os_error os_make_folder(const char *path);

struct os_entry {
    const char *name;
    enum os_kind kind; /* of what a link leads to */
    bool is_link;
    bool is_hidden; /* by an attribute, where the system has one */
};

/* Calls back for each entry but . and .., until the callback runs out of memory and says false. */
os_error os_list(const char *folder, bool (*on_entry)(void *context, const struct os_entry *entry),
                 void *context);

/* Text */

struct os_decoder;
/* NULL if the encoding is unknown. */
struct os_decoder *os_decoder_new(const char *encoding);
void os_decoder_free(struct os_decoder *decoder);
/* Writes UTF-8, at most OS_DECODE_GROWTH bytes for each byte. False if the bytes are not valid. */
enum { OS_DECODE_GROWTH = 4 };
bool os_decode(struct os_decoder *decoder, const char *bytes, size_t size, char *utf8,
               size_t *utf8_size);

bool os_md5(const void *bytes, size_t size, uint8_t md5[MD5_SIZE]);

/* The machine */

unsigned os_core_count(void);

#endif
