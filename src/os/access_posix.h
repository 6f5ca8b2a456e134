/* Gives a new file the permissions that a struct os_access asks for. */
#ifndef OS_ACCESS_POSIX_H
#define OS_ACCESS_POSIX_H

#include "os/os.h"

/* `mode` limits a side file further: it is what the umask, or the file to be replaced, allows. */
os_error apply_access(int descriptor, struct os_access access, unsigned mode);

#endif
