/* Everything that the library asks of the operating system. Paths are UTF-8. */
#ifndef OS_OS_H
#define OS_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define OS_IS_WINDOWS true
#define OS_SEPARATOR '\\'
#else
#define OS_IS_WINDOWS false
#define OS_SEPARATOR '/'
#endif

/* The system's own error number; 0 is success. */
typedef int os_error;

enum os_fault {
    OS_OTHER_FAULT,
    OS_MISSING,
    OS_DENIED,
    OS_IN_USE,
    OS_DISK_FULL,
    OS_CUT_SHORT,
    OS_NO_MEMORY
};

enum { OS_ERROR_TEXT_SIZE = 256 };
enum os_fault os_explain(os_error error, char text[OS_ERROR_TEXT_SIZE]);

/* Files */

enum os_kind { OS_FILE, OS_FOLDER, OS_SPECIAL };

struct os_status {
    enum os_kind kind;
    uint64_t volume, id; /* together they name the file, whatever the path to it */
    uint64_t size, modified;
};

static inline bool os_same_file(const struct os_status *a, const struct os_status *b)
{
    return a->volume == b->volume && a->id == b->id;
}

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
/* A new file in the folder of `target`, with the permissions of the file `like`, if given.
 * Where the system allows, not even a kill leaves it behind. */
os_error os_create(const char *target, const char *like, struct os_file **file);
/* A hint that at least this many bytes will be written. */
void os_reserve(struct os_file *file, uint64_t size);
os_error os_sync(struct os_file *file);
/* For libelf, so not on Windows. */
int os_descriptor(const struct os_file *file);
/* Puts the file at `target` in one step, replacing what is there. Only os_close may follow. */
os_error os_publish(struct os_file *file, const char *target);

os_error os_rename(const char *from, const char *to);
os_error os_remove(const char *path);
/* Keeps other map2dwarf processes from publishing files for this image, as far as the system
 * allows. It waits only so long, since any program may hold a lock. */
enum { OS_LOCK_WAIT_MS = 2000 };
intptr_t os_lock(const char *image);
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
};

/* Calls back for each entry but . and .., until the callback runs out of memory and says false. */
os_error os_list(const char *folder, bool (*found)(void *context, const struct os_entry *entry),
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

enum { MD5_SIZE = 16 };
bool os_md5(const void *bytes, size_t size, uint8_t md5[MD5_SIZE]);

/* The machine */

unsigned os_core_count(void);
/* A hint for memory from malloc: one fault for a large page costs far less than 512 small ones. */
void os_prefer_large_pages(void *memory, size_t size);

#endif
