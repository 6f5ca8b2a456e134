/* What a new file takes over from another on Windows: its security descriptor, its attributes and
 * its alternate data streams. Paths are in the system's own form. */
#ifndef OS_ACCESS_WINDOWS_H
#define OS_ACCESS_WINDOWS_H

#include <windows.h>

#include "os/os.h"

/* These return a security descriptor from malloc, or NULL where the volume has none. */

/* All that can be kept of a file that is to be replaced. */
void *security_of_path(const wchar_t *path, SECURITY_INFORMATION parts);

/* The access list of an open image. In another folder, it takes nothing from that folder's list. */
void *security_of_image(HANDLE image, bool is_for_same_folder);

/* Gives `to` the streams and attributes of `from`, if that exists. Neither may be open. */
os_error copy_streams_and_attributes(const wchar_t *from, const wchar_t *to);

#endif
