#include "os/access_windows.h"

#include <winioctl.h>

#include "base/array.h"

enum {
    KEPT_ATTRIBUTES = FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM |
                      FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
};

void *security_of_path(const wchar_t *path, SECURITY_INFORMATION parts)
{
    DWORD size = 0;
    GetFileSecurityW(path, parts, NULL, 0, &size);
    void *descriptor = size ? array_new(size, 1) : NULL;
    if (descriptor && GetFileSecurityW(path, parts, descriptor, size, &size))
        return descriptor;
    free(descriptor);
    return NULL;
}

void *security_of_image(HANDLE image, bool is_for_same_folder)
{
    DWORD size = 0;
    GetKernelObjectSecurity(image, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    void *descriptor = size ? array_new(size, 1) : NULL;
    if (descriptor &&
        GetKernelObjectSecurity(image, DACL_SECURITY_INFORMATION, descriptor, size, &size) &&
        (is_for_same_folder ||
         SetSecurityDescriptorControl(descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED)))
        return descriptor;
    free(descriptor);
    return NULL;
}

static HANDLE open_stream(const wchar_t *path, const wchar_t *stream, bool is_new)
{
    size_t path_size = wcslen(path), stream_size = wcslen(stream) + 1;
    wchar_t *name = array_new(path_size + stream_size, sizeof *name);
    if (!name) {
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
        return INVALID_HANDLE_VALUE;
    }
    memcpy(name, path, path_size * sizeof *name);
    memcpy(name + path_size, stream, stream_size * sizeof *name);
    HANDLE handle = CreateFileW(name, is_new ? GENERIC_WRITE : GENERIC_READ,
                                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                is_new ? CREATE_ALWAYS : OPEN_EXISTING, 0, NULL);
    free(name);
    return handle;
}

static os_error copy_stream(const wchar_t *from, const wchar_t *to, const wchar_t *stream)
{
    HANDLE in = open_stream(from, stream, false);
    HANDLE out = in == INVALID_HANDLE_VALUE ? in : open_stream(to, stream, true);
    bool succeeded = out != INVALID_HANDLE_VALUE;
    char block[64 << 10];
    for (DWORD size = 1, written; succeeded && size;)
        succeeded = ReadFile(in, block, sizeof block, &size, NULL) &&
                    WriteFile(out, block, size, &written, NULL);
    os_error error = succeeded ? 0 : (os_error)GetLastError();
    if (in != INVALID_HANDLE_VALUE)
        CloseHandle(in);
    if (out != INVALID_HANDLE_VALUE)
        CloseHandle(out);
    return error;
}

/* A volume with no streams fails the search, and has none to lose. */
static os_error copy_streams(const wchar_t *from, const wchar_t *to)
{
    WIN32_FIND_STREAM_DATA stream;
    HANDLE search = FindFirstStreamW(from, FindStreamInfoStandard, &stream, 0);
    if (search == INVALID_HANDLE_VALUE)
        return 0;
    os_error error = 0;
    do
        if (wcscmp(stream.cStreamName, L"::$DATA") != 0)
            error = copy_stream(from, to, stream.cStreamName);
    while (!error && FindNextStreamW(search, &stream));
    FindClose(search);
    return error;
}

static void compress(const wchar_t *path)
{
    USHORT format = COMPRESSION_FORMAT_DEFAULT;
    DWORD size;
    HANDLE handle =
        CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return;
    DeviceIoControl(handle, FSCTL_SET_COMPRESSION, &format, sizeof format, NULL, 0, &size, NULL);
    CloseHandle(handle);
}

os_error copy_streams_and_attributes(const wchar_t *from, const wchar_t *to)
{
    DWORD attributes = GetFileAttributesW(from);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return 0;
    os_error error = copy_streams(from, to);
    if (attributes & FILE_ATTRIBUTE_COMPRESSED)
        compress(to);
    if (attributes & KEPT_ATTRIBUTES)
        SetFileAttributesW(to, (attributes & KEPT_ATTRIBUTES) | FILE_ATTRIBUTE_ARCHIVE);
    return error;
}
