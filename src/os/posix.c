#define _GNU_SOURCE
#include "os/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <md5.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "os/access_posix.h"

enum { ERROR_CUT_SHORT = -1 };

struct os_file {
    int descriptor;
    char *temporary; /* the name of a file that is not yet published, if it has one */
};

static os_error checked(int result)
{
    return result < 0 ? errno : 0;
}

enum os_fault os_explain(os_error error, char text[OS_ERROR_TEXT_SIZE])
{
    char spare[OS_ERROR_TEXT_SIZE];
    snprintf(text, OS_ERROR_TEXT_SIZE, "%s",
             error == ERROR_CUT_SHORT ? "it was cut short while being read"
                                      : strerror_r(error, spare, sizeof spare));
    switch (error) {
    case ENOENT:
    case ENOTDIR:
        return OS_MISSING;
    case EACCES:
    case EPERM:
    case EROFS:
        return OS_DENIED;
    case EBUSY:
    case ETXTBSY:
        return OS_IN_USE;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return OS_DISK_FULL;
    case ERROR_CUT_SHORT:
        return OS_CUT_SHORT;
    case ENOMEM:
        return OS_NO_MEMORY;
    case EMFILE:
    case ENFILE:
        return OS_NO_DESCRIPTORS;
    default:
        return OS_OTHER_FAULT;
    }
}

static struct os_status status_of(const struct stat *facts)
{
    return (struct os_status){
        .kind = S_ISREG(facts->st_mode)   ? OS_FILE
                : S_ISDIR(facts->st_mode) ? OS_FOLDER
                                          : OS_SPECIAL,
        .birth = facts->st_ino,
        .size = (uint64_t)facts->st_size,
        .modified = (uint64_t)facts->st_mtim.tv_sec * 1000000000 + (uint64_t)facts->st_mtim.tv_nsec,
    };
}

os_error os_stat(const char *path, struct os_status *status)
{
    struct stat facts;
    if (stat(path, &facts))
        return errno;
    *status = status_of(&facts);
    return 0;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* In a program whose standard streams are closed, a new file gets one of their numbers, and would
 * receive whatever the program prints. So it moves, and loses anything that has reached it. */
static os_error leave_standard_streams(struct os_file *created)
{
    int low = created->descriptor;
    if (low > STDERR_FILENO)
        return 0;
    created->descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    os_error error = checked(created->descriptor);
    close(low);
    return error ? error : checked(ftruncate(created->descriptor, 0));
}

/* Hands the file to the caller, or closes it after an error. */
static os_error deliver(struct os_file *opened, os_error error, struct os_file **file)
{
    if (error)
        os_close(opened);
    *file = error ? NULL : opened;
    return error;
}

os_error os_open(const char *path, struct os_file **file, struct os_status *status)
{
    struct stat facts;
    struct os_file *opened = array_zeroed(1, sizeof *opened);
    if (!opened)
        return ENOMEM;
    opened->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (opened->descriptor < 0 || fstat(opened->descriptor, &facts))
        return deliver(opened, errno, file);
    *status = status_of(&facts);
    return deliver(opened, 0, file);
}

os_error os_read(struct os_file *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return count ? errno : ERROR_CUT_SHORT;
    }
    return 0;
}

os_error os_write(struct os_file *file, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file->descriptor, (const char *)bytes + done, size - done,
                               (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return count ? errno : ENOSPC;
    }
    return 0;
}

void os_close(struct os_file *file)
{
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file);
}

os_error os_check_writable(const char *folder)
{
    return checked(access(folder, W_OK | X_OK));
}

char *os_temporary_name(const char *target)
{
    unsigned long long number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return NULL;
    return string_printf("%.*s" OS_TEMPORARY_PREFIX "%016llx.tmp", (int)path_folder(target).size,
                         target, number);
}

/* Gives the file a temporary name: by creating it, or by linking the nameless one. */
static os_error take_name(struct os_file *file, const char *target)
{
    char link[64];
    char *name = os_temporary_name(target);
    if (!name)
        return ENOMEM;
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    os_error error =
        checked(file->descriptor >= 0
                    ? linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW)
                    : (file->descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
    if (error)
        free(name);
    else
        file->temporary = name;
    return error;
}

/* The most that a side file may allow: as much as the one that it replaces, or as the umask. */
static unsigned widest_mode(const struct os_file *created, const char *target)
{
    struct stat facts;
    if (!stat(target, &facts) || (!created->temporary && !fstat(created->descriptor, &facts)))
        return facts.st_mode;
    return 0644;
}

os_error os_create(const char *target, struct os_access wanted, struct os_file **file)
{
    char *folder = path_parent(target);
    struct os_file *created = folder ? array_zeroed(1, sizeof *created) : NULL;
    if (!created) {
        free(folder);
        return ENOMEM;
    }
    /* A nameless file needs /proc to be published, and network and FAT volumes have none. */
    created->descriptor =
        access("/proc/self/fd", X_OK) ? -1 : open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    free(folder);
    os_error error = created->descriptor < 0 ? take_name(created, target) : 0;
    if (!error)
        error = leave_standard_streams(created);
    if (!error)
        error = apply_access(created->descriptor, wanted, widest_mode(created, target));
    return deliver(created, error, file);
}

void os_reserve(struct os_file *file, uint64_t size)
{
    fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
}

os_error os_sync(struct os_file *file)
{
    return checked(fsync(file->descriptor));
}

int os_descriptor(const struct os_file *file)
{
    return file->descriptor;
}

/* Not every file system can refuse to replace. */
static os_error rename_to_new_name(const char *from, const char *to)
{
    os_error error = checked(renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE));
    return error == EINVAL || error == ENOSYS ? os_rename(from, to) : error;
}

os_error os_publish(struct os_file *file, const char *target, bool may_replace)
{
    os_error error = file->temporary ? 0 : take_name(file, target);
    if (error)
        return error;
    /* A network file system may report a failed write only now. */
    error = checked(close(file->descriptor));
    file->descriptor = -1;
    if (error || (error = (may_replace ? os_rename : rename_to_new_name)(file->temporary, target)))
        return error;
    free(file->temporary);
    file->temporary = NULL;
    return 0;
}

intptr_t os_lock(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    for (int waited = 0;
         waited < OS_LOCK_WAIT_MS && flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         waited++)
        usleep(1000);
    return descriptor;
}

void os_unlock(intptr_t lock)
{
    if (lock >= 0)
        close((int)lock);
}

os_error os_rename(const char *from, const char *to)
{
    return checked(rename(from, to));
}

os_error os_remove(const char *path)
{
    return checked(unlink(path));
}

os_error os_resolve(const char *path, char **resolved)
{
    *resolved = realpath(path, NULL);
    return *resolved ? 0 : errno;
}

os_error os_make_folder(const char *path)
{
    return checked(mkdir(path, 0777));
}

/* An entry that cannot be examined keeps the kind that the listing gives it, so that whoever tries
 * to open it learns why not. Only a link that leads nowhere is nothing. */
static struct os_entry describe(DIR *listing, const struct dirent *entry)
{
    struct stat facts;
    struct os_entry described = {.name = entry->d_name,
                                 .kind = entry->d_type == DT_DIR ? OS_FOLDER : OS_FILE};
    if (entry->d_type == DT_REG || entry->d_type == DT_DIR)
        return described;
    described.is_link = !fstatat(dirfd(listing), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) &&
                        S_ISLNK(facts.st_mode);
    if (!fstatat(dirfd(listing), entry->d_name, &facts, 0))
        described.kind = status_of(&facts).kind;
    else if (errno != EACCES)
        described.kind = OS_SPECIAL;
    return described;
}

os_error os_list(const char *folder, bool (*on_entry)(void *context, const struct os_entry *entry),
                 void *context)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno;
    os_error error = 0;
    while (!error) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            error = errno;
            break;
        }
        struct os_entry described = describe(listing, entry);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !on_entry(context, &described))
            error = ENOMEM;
    }
    closedir(listing);
    return error;
}

struct os_decoder *os_decoder_new(const char *encoding)
{
    /* To iconv, an empty name means the locale's encoding and a slash starts an option. */
    if (!*encoding || strchr(encoding, '/'))
        return NULL;
    iconv_t converter = iconv_open("UTF-8", encoding);
    return (intptr_t)converter == -1 ? NULL : converter;
}

void os_decoder_free(struct os_decoder *decoder)
{
    if (decoder)
        iconv_close(decoder);
}

bool os_decode(struct os_decoder *decoder, const char *bytes, size_t size, char *utf8,
               size_t *utf8_size)
{
    char *in = (char *)(uintptr_t)bytes, *out = utf8;
    size_t room = size * OS_DECODE_GROWTH;
    bool is_valid = iconv(decoder, &in, &size, &out, &room) != (size_t)-1;
    iconv(decoder, NULL, NULL, &out, &room);
    *utf8_size = (size_t)(out - utf8);
    return is_valid;
}

bool os_md5(const void *bytes, size_t size, uint8_t md5[MD5_SIZE])
{
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, bytes, size);
    MD5Final(md5, &state);
    return true;
}

unsigned os_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : (unsigned)CPU_COUNT(&cores);
}
