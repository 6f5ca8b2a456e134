#define _GNU_SOURCE
#include "os/access_posix.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/array.h"

static const char ACCESS_LIST[] = "system.posix_acl_access";

/* The file whose permissions are taken: by its path or, if that is NULL, by its descriptor. */
struct example {
    const char *path;
    int descriptor;
};

static os_error copy_attribute(struct example from, int to, const char *name)
{
    char value[XATTR_SIZE_MAX];
    ssize_t size = from.path ? getxattr(from.path, name, value, sizeof value)
                             : fgetxattr(from.descriptor, name, value, sizeof value);
    if (size < 0)
        return errno == ENODATA || errno == ENOTSUP ? 0 : errno;
    return fsetxattr(to, name, value, (size_t)size, 0) ? errno : 0;
}

/* These vouch for the old content, or are copied in a step of their own. */
static bool is_left_behind(const char *name)
{
    static const char *const names[] = {"security.capability", "security.ima", "security.evm",
                                        ACCESS_LIST};
    return text_starts_any(text_of(name), names, COUNT_OF(names));
}

/* The security labels that the system does not let us set are its own to give. */
static os_error copy_attributes(const char *from, int to)
{
    char names[XATTR_LIST_MAX];
    ssize_t size = listxattr(from, names, sizeof names);
    if (size < 0)
        return errno == ENOTSUP ? 0 : errno;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        os_error error =
            is_left_behind(name) ? 0 : copy_attribute((struct example){from, -1}, to, name);
        if (error && error != ENOTSUP && !text_starts(text_of(name), "security."))
            return error;
    }
    return 0;
}

/* Sets the group, the ACL and the mode. Where one cannot be kept, access narrows. Some file systems
 * have no modes at all, which is no failure. */
static void copy_permissions(struct example from, int to, gid_t group, mode_t mode)
{
    fremovexattr(to, ACCESS_LIST); /* the one that the folder handed down */
    if (fchown(to, (uid_t)-1, group)) {
        mode_t common = mode >> 3 & mode & S_IRWXO; /* what members and others may both do */
        mode = (mode & S_IRWXU) | common << 3 | common;
    }
    if (copy_attribute(from, to, ACCESS_LIST))
        mode &= S_IRWXU;
    fchmod(to, mode);
}

os_error apply_access(int descriptor, struct os_access access, unsigned mode)
{
    struct stat facts;
    if (access.same_as) {
        if (stat(access.same_as, &facts))
            return errno;
        os_error error = copy_attributes(access.same_as, descriptor);
        /* Only root may give a file away. One that changes hands loses its set-id bits. */
        bool keeps_owner = fchown(descriptor, facts.st_uid, facts.st_gid) == 0;
        copy_permissions((struct example){access.same_as, -1}, descriptor, facts.st_gid,
                         facts.st_mode & (keeps_owner ? 07777 : 0777));
        return error;
    }
    if (access.no_wider_than) {
        struct example image = {NULL, os_descriptor(access.no_wider_than)};
        if (fstat(image.descriptor, &facts))
            return errno;
        copy_permissions(image, descriptor, facts.st_gid,
                         (facts.st_mode & mode & 0666) | S_IRUSR | S_IWUSR);
    }
    return 0;
}
