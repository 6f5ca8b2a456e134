#define _CRT_RAND_S
#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "base/array.h"
#include "os/access_windows.h"
#include "os/wide.h"

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    LARGEST_TRANSFER = 16 << 20
};

struct os_file {
    HANDLE handle;
    wchar_t *temporary;  /* the name of a file that is not yet published */
    bool replaces_image; /* it takes over the streams and attributes of the file at its target */
    bool is_doomed;      /* the system deletes it when the handle closes */
};

static os_error checked(BOOL succeeded)
{
    return succeeded ? 0 : (os_error)GetLastError();
}

/* Virus scanners and indexers hold a file for a moment, new or old. After such an error this pauses
 * and says to try again, for two seconds in all. Start with *waited_ms at 0. */
static bool should_retry(os_error error, unsigned *waited_ms)
{
    enum { PATIENCE_MS = 2000, PAUSE_MS = 25 };
    if ((error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION &&
         error != ERROR_LOCK_VIOLATION) ||
        *waited_ms >= PATIENCE_MS)
        return false;
    Sleep(PAUSE_MS);
    *waited_ms += PAUSE_MS;
    return true;
}

enum os_fault os_explain(os_error error, char text[OS_ERROR_TEXT_SIZE])
{
    static const struct {
        os_error error;
        enum os_fault fault;
        const char *text;
    } known[] = {
        {ERROR_FILE_NOT_FOUND, OS_MISSING, "No such file or directory"},
        {ERROR_PATH_NOT_FOUND, OS_MISSING, "No such file or directory"},
        {ERROR_INVALID_NAME, OS_MISSING, "No such file or directory"},
        {ERROR_DIRECTORY, OS_MISSING, "Not a directory"},
        {ERROR_ACCESS_DENIED, OS_DENIED, "Permission denied"},
        {ERROR_WRITE_PROTECT, OS_DENIED, "The disk is write-protected"},
        {ERROR_SHARING_VIOLATION, OS_IN_USE, "it is in use: running, or locked by another program"},
        {ERROR_LOCK_VIOLATION, OS_IN_USE, "it is in use: locked by another program"},
        {ERROR_USER_MAPPED_FILE, OS_IN_USE, "it is in use: mapped by another program"},
        {ERROR_DISK_FULL, OS_DISK_FULL, "No space left on device"},
        {ERROR_HANDLE_DISK_FULL, OS_DISK_FULL, "No space left on device"},
        {ERROR_HANDLE_EOF, OS_CUT_SHORT, "it was cut short while being read"},
        {ERROR_NOT_ENOUGH_MEMORY, OS_NO_MEMORY, "Cannot allocate memory"},
        {ERROR_TOO_MANY_OPEN_FILES, OS_NO_DESCRIPTORS, "Too many open files"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].error == error) {
            snprintf(text, OS_ERROR_TEXT_SIZE, "%s", known[i].text);
            return known[i].fault;
        }
    }
    wchar_t message[OS_ERROR_TEXT_SIZE] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, (DWORD)error, 0, message, COUNT_OF(message), NULL);
    char *narrow = utf8_of(message);
    snprintf(text, OS_ERROR_TEXT_SIZE, "%.200s(error %d)", narrow ? narrow : "", error);
    free(narrow);
    return OS_OTHER_FAULT;
}

/* The full path in its \\?\ form, which has no limit of 260 characters. NULL sets the last
 * error. */
static wchar_t *system_path(const char *path)
{
    static const wchar_t LOCAL[] = L"\\\\?\\", NETWORK[] = L"\\\\?\\UNC";
    enum { ROOM = COUNT_OF(NETWORK) };
    wchar_t *given = wide_of(path);
    DWORD size = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    wchar_t *result = size ? array_zeroed(ROOM + size, sizeof *result) : NULL,
            *full = result ? result + ROOM : NULL;
    if (result && GetFullPathNameW(given, size, full, NULL) < size) {
        bool is_network = full[0] == '\\' && full[1] == '\\',
             has_prefix = is_network && wcschr(L"?.", full[2]) && full[3] == '\\';
        const wchar_t *prefix = has_prefix ? L"" : is_network ? NETWORK : LOCAL;
        full += is_network && !has_prefix;
        memmove(result + wcslen(prefix), full, (wcslen(full) + 1) * sizeof *full);
        for (size_t i = 0; prefix[i]; i++)
            result[i] = prefix[i];
    }
    free(given);
    if (!result)
        SetLastError(*path ? ERROR_NOT_ENOUGH_MEMORY : ERROR_PATH_NOT_FOUND);
    return result;
}

static os_error open_handle(const char *path, DWORD access, DWORD sharing, HANDLE *handle)
{
    wchar_t *name = system_path(path);
    *handle = name ? CreateFileW(name, access, sharing, NULL, OPEN_EXISTING,
                                 FILE_FLAG_BACKUP_SEMANTICS, NULL)
                   : INVALID_HANDLE_VALUE;
    os_error error = checked(*handle != INVALID_HANDLE_VALUE);
    free(name);
    return error;
}

static os_error try_open(const char *path, DWORD access, DWORD sharing)
{
    HANDLE handle;
    os_error error = open_handle(path, access, sharing, &handle);
    if (!error)
        CloseHandle(handle);
    return error;
}

static uint64_t joined(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

static os_error status_of(HANDLE handle, struct os_status *status)
{
    BY_HANDLE_FILE_INFORMATION facts;
    *status = (struct os_status){.kind = OS_SPECIAL};
    if (GetFileType(handle) != FILE_TYPE_DISK)
        return 0;
    if (!GetFileInformationByHandle(handle, &facts))
        return checked(FALSE);
    *status = (struct os_status){
        .kind = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_FOLDER : OS_FILE,
        .birth = joined(facts.ftCreationTime.dwHighDateTime, facts.ftCreationTime.dwLowDateTime),
        .size = joined(facts.nFileSizeHigh, facts.nFileSizeLow),
        .modified =
            joined(facts.ftLastWriteTime.dwHighDateTime, facts.ftLastWriteTime.dwLowDateTime),
    };
    return 0;
}

os_error os_stat(const char *path, struct os_status *status)
{
    HANDLE handle;
    os_error error = open_handle(path, FILE_READ_ATTRIBUTES, SHARE_ALL, &handle);
    if (error)
        return error;
    error = status_of(handle, status);
    CloseHandle(handle);
    return error;
}

/* File ids would not do: they hold only while a file is open, and some shares reuse them or give
 * zero for all. */
bool is_same_file(const char *a, const char *b)
{
    char *first = NULL, *second = NULL;
    wchar_t *wide_first = os_resolve(a, &first) ? NULL : wide_of(first);
    wchar_t *wide_second = !wide_first || os_resolve(b, &second) ? NULL : wide_of(second);
    bool is_same =
        wide_second && CompareStringOrdinal(wide_first, -1, wide_second, -1, TRUE) == CSTR_EQUAL;
    free(first);
    free(second);
    free(wide_first);
    free(wide_second);
    return is_same;
}

os_error os_open(const char *path, struct os_file **file, struct os_status *status)
{
    *file = array_zeroed(1, sizeof **file);
    if (!*file)
        return ERROR_NOT_ENOUGH_MEMORY;
    /* A file that a linker still holds for writing is not ready. */
    os_error error;
    unsigned waited_ms = 0;
    do
        error =
            open_handle(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, &(*file)->handle);
    while (error != ERROR_ACCESS_DENIED && should_retry(error, &waited_ms));
    if (error || (error = status_of((*file)->handle, status))) {
        os_close(*file);
        *file = NULL;
    }
    return error;
}

static OVERLAPPED place_at(uint64_t offset)
{
    OVERLAPPED place = {0};
    place.Offset = (DWORD)offset;
    place.OffsetHigh = (DWORD)(offset >> 32);
    return place;
}

os_error os_read(struct os_file *file, uint64_t offset, void *bytes, size_t size)
{
    DWORD count;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = place_at(offset + done);
        if (!ReadFile(file->handle, (char *)bytes + done, (DWORD)MIN(size - done, LARGEST_TRANSFER),
                      &count, &place))
            return checked(FALSE);
        if (!count)
            return ERROR_HANDLE_EOF;
    }
    return 0;
}

os_error os_write(struct os_file *file, uint64_t offset, const void *bytes, size_t size)
{
    DWORD count;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = place_at(offset + done);
        if (!WriteFile(file->handle, (const char *)bytes + done,
                       (DWORD)MIN(size - done, LARGEST_TRANSFER), &count, &place))
            return checked(FALSE);
        if (!count)
            return ERROR_DISK_FULL;
    }
    return 0;
}

static os_error delete_file(const wchar_t *name)
{
    os_error error;
    unsigned waited_ms = 0;
    SetFileAttributesW(name, FILE_ATTRIBUTE_NORMAL);
    do
        error = checked(DeleteFileW(name));
    while (should_retry(error, &waited_ms));
    return error;
}

void os_close(struct os_file *file)
{
    if (!file)
        return;
    if (file->handle != INVALID_HANDLE_VALUE)
        CloseHandle(file->handle);
    if (file->temporary)
        delete_file(file->temporary);
    free(file->temporary);
    free(file);
}

os_error os_check_writable(const char *folder)
{
    return try_open(folder, FILE_ADD_FILE, SHARE_ALL);
}

char *os_temporary_name(const char *target)
{
    unsigned high, low;
    if (rand_s(&high) || rand_s(&low))
        return NULL;
    return string_printf("%.*s" OS_TEMPORARY_PREFIX "%08x%08x.tmp", (int)path_folder(target).size,
                         target, high, low);
}

/* Takes the security descriptor, which may be NULL. */
static os_error create_handle(const wchar_t *name, void *descriptor, DWORD attributes,
                              HANDLE *handle)
{
    SECURITY_ATTRIBUTES security = {sizeof security, descriptor, FALSE};
    *handle = CreateFileW(name, GENERIC_READ | GENERIC_WRITE | DELETE, 0, &security, CREATE_NEW,
                          attributes ? attributes : FILE_ATTRIBUTE_NORMAL, NULL);
    os_error error = checked(*handle != INVALID_HANDLE_VALUE);
    free(descriptor);
    return error;
}

/* Only an administrator may name another owner or a higher integrity label. */
static os_error create_replacement(const wchar_t *name, const char *target, HANDLE *handle)
{
    enum {
        ALL_PARTS = OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION |
                    DACL_SECURITY_INFORMATION | LABEL_SECURITY_INFORMATION
    };
    wchar_t *old = system_path(target);
    if (!old)
        return checked(FALSE);
    DWORD attributes = GetFileAttributesW(old);
    DWORD encrypted =
        attributes == INVALID_FILE_ATTRIBUTES ? 0 : attributes & FILE_ATTRIBUTE_ENCRYPTED;
    void *whole = security_of_path(old, ALL_PARTS);
    os_error error = whole ? create_handle(name, whole, encrypted, handle) : ERROR_INVALID_OWNER;
    if (error)
        error = create_handle(name, security_of_path(old, DACL_SECURITY_INFORMATION), encrypted,
                              handle);
    free(old);
    return error;
}

static os_error create_side_file(const wchar_t *name, struct os_access access, HANDLE *handle)
{
    BY_HANDLE_FILE_INFORMATION facts = {0};
    GetFileInformationByHandle(access.no_wider_than->handle, &facts);
    return create_handle(name,
                         security_of_image(access.no_wider_than->handle, access.is_beside_image),
                         facts.dwFileAttributes & FILE_ATTRIBUTE_ENCRYPTED, handle);
}

static BOOL set_doomed(HANDLE handle, BOOLEAN is_doomed)
{
    FILE_DISPOSITION_INFO disposition = {is_doomed};
    return SetFileInformationByHandle(handle, FileDispositionInfo, &disposition,
                                      sizeof disposition);
}

/* Some file servers refuse to write to a file that is marked for deletion. */
static bool is_on_server(const wchar_t *name)
{
    wchar_t volume[MAX_PATH];
    return !GetVolumePathNameW(name, volume, MAX_PATH) || GetDriveTypeW(volume) == DRIVE_REMOTE;
}

os_error os_create(const char *target, struct os_access wanted, struct os_file **file)
{
    char *path = os_temporary_name(target);
    wchar_t *name = path ? system_path(path) : NULL;
    struct os_file *created = name ? array_new(1, sizeof *created) : NULL;
    os_error error = ERROR_NOT_ENOUGH_MEMORY;
    if (created) {
        *created = (struct os_file){.temporary = name,
                                    .replaces_image =
                                        wanted.same_as && strcmp(wanted.same_as, target) == 0};
        if (created->replaces_image)
            error = create_replacement(name, target, &created->handle);
        else if (wanted.no_wider_than)
            error = create_side_file(name, wanted, &created->handle);
        else
            error = create_handle(name, NULL, 0, &created->handle);
        created->is_doomed = !error && !is_on_server(name) && set_doomed(created->handle, TRUE);
    }
    free(path);
    if (error) {
        free(name);
        free(created);
    }
    *file = error ? NULL : created;
    return error;
}

void os_reserve(struct os_file *file, uint64_t size)
{
    FILE_ALLOCATION_INFO allocation = {.AllocationSize.QuadPart = (LONGLONG)size};
    SetFileInformationByHandle(file->handle, FileAllocationInfo, &allocation, sizeof allocation);
}

os_error os_sync(struct os_file *file)
{
    return checked(FlushFileBuffers(file->handle));
}

static os_error move_file(const wchar_t *from, const wchar_t *to, bool may_replace)
{
    os_error error;
    unsigned waited_ms = 0;
    DWORD flags = MOVEFILE_WRITE_THROUGH | (may_replace ? MOVEFILE_REPLACE_EXISTING : 0);
    do
        error = checked(MoveFileExW(from, to, flags));
    while (should_retry(error, &waited_ms));
    return error;
}

/* Windows says "access denied" of a program that runs. Opening it for writing tells the two
 * apart. */
static os_error replace_file(const wchar_t *from, const wchar_t *to, const char *target)
{
    DWORD attributes = GetFileAttributesW(to);
    bool is_read_only =
        attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY);
    if (is_read_only)
        SetFileAttributesW(to, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
    os_error error = move_file(from, to, true);
    if (error == ERROR_ACCESS_DENIED &&
        try_open(target, GENERIC_WRITE, 0) == ERROR_SHARING_VIOLATION)
        error = ERROR_SHARING_VIOLATION;
    if (error && is_read_only)
        SetFileAttributesW(to, attributes);
    return error;
}

os_error os_publish(struct os_file *file, const char *target, bool may_replace)
{
    if (file->is_doomed && !set_doomed(file->handle, FALSE))
        return checked(FALSE);
    os_error error = checked(CloseHandle(file->handle));
    file->handle = INVALID_HANDLE_VALUE;
    wchar_t *to = error ? NULL : system_path(target);
    if (!error && !to)
        error = ERROR_NOT_ENOUGH_MEMORY;
    if (!error && file->replaces_image)
        error = copy_streams_and_attributes(to, file->temporary);
    if (!error)
        error = may_replace ? replace_file(file->temporary, to, target)
                            : move_file(file->temporary, to, false);
    free(to);
    if (!error) {
        free(file->temporary);
        file->temporary = NULL;
    }
    return error;
}

/* An open file could not be replaced, so one mutex serves for all images. */
intptr_t os_lock(const char *path)
{
    (void)path;
    HANDLE mutex = CreateMutexW(NULL, FALSE, L"map2dwarf-publish");
    if (mutex)
        WaitForSingleObject(mutex, OS_LOCK_WAIT_MS);
    return (intptr_t)mutex;
}

void os_unlock(intptr_t lock)
{
    HANDLE mutex = (HANDLE)lock; /* NOLINT(performance-no-int-to-ptr) */
    if (mutex) {
        ReleaseMutex(mutex);
        CloseHandle(mutex);
    }
}

os_error os_rename(const char *from, const char *to)
{
    /* Windows would rename a file that is open, but could then not delete it. */
    os_error error;
    unsigned waited_ms = 0;
    do
        error = try_open(from, GENERIC_READ, 0);
    while (should_retry(error, &waited_ms));
    if (error)
        return error;
    wchar_t *old_name = system_path(from), *new_name = system_path(to);
    error = old_name && new_name ? move_file(old_name, new_name, true) : ERROR_NOT_ENOUGH_MEMORY;
    free(old_name);
    free(new_name);
    return error;
}

os_error os_remove(const char *path)
{
    wchar_t *name = system_path(path);
    os_error error = name ? delete_file(name) : checked(FALSE);
    free(name);
    return error;
}

/* Some RAM disks cannot name an open file. They have no links either. */
static wchar_t *final_path(HANDLE handle, const char *path)
{
    DWORD size = GetFinalPathNameByHandleW(handle, NULL, 0, 0);
    wchar_t *name = size ? array_zeroed(size + 1, sizeof *name) : NULL;
    if (name && GetFinalPathNameByHandleW(handle, name, size + 1, 0))
        return name;
    free(name);
    return system_path(path);
}

os_error os_resolve(const char *path, char **resolved)
{
    HANDLE handle;
    os_error error = open_handle(path, FILE_READ_ATTRIBUTES, SHARE_ALL, &handle);
    *resolved = NULL;
    if (error)
        return error;
    wchar_t *name = final_path(handle, path);
    char *narrow = name ? utf8_of(name) : NULL;
    /* People and profilers read these paths, so they lose the \\?\ again. */
    if (narrow) {
        struct text plain = text_of(narrow);
        bool is_network = text_take(&plain, "\\\\?\\UNC");
        if (!is_network && plain.size > 5 && plain.at[5] == ':')
            text_take(&plain, "\\\\?\\");
        *resolved = string_printf("%s%s", is_network ? "\\" : "", plain.at);
    }
    CloseHandle(handle);
    free(name);
    free(narrow);
    return *resolved ? 0 : ERROR_NOT_ENOUGH_MEMORY;
}

os_error os_make_folder(const char *path)
{
    wchar_t *name = system_path(path);
    os_error error = checked(name && CreateDirectoryW(name, NULL));
    free(name);
    return error;
}

static bool pass_entry(const WIN32_FIND_DATAW *data,
                       bool (*on_entry)(void *context, const struct os_entry *entry), void *context)
{
    if (wcscmp(data->cFileName, L".") == 0 || wcscmp(data->cFileName, L"..") == 0)
        return true;
    char *name = utf8_of(data->cFileName);
    struct os_entry entry = {
        name, data->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_FOLDER : OS_FILE,
        (data->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
            IsReparseTagNameSurrogate(data->dwReserved0),
        data->dwFileAttributes & FILE_ATTRIBUTE_HIDDEN};
    bool is_taken = name && on_entry(context, &entry);
    free(name);
    return is_taken;
}

os_error os_list(const char *folder, bool (*on_entry)(void *context, const struct os_entry *entry),
                 void *context)
{
    WIN32_FIND_DATAW data;
    char *path = path_join(folder, "*");
    wchar_t *pattern = path ? system_path(path) : NULL;
    HANDLE search =
        pattern ? FindFirstFileExW(pattern, FindExInfoBasic, &data, FindExSearchNameMatch, NULL, 0)
                : INVALID_HANDLE_VALUE;
    os_error error = pattern ? checked(search != INVALID_HANDLE_VALUE) : ERROR_NOT_ENOUGH_MEMORY;
    while (!error)
        error = pass_entry(&data, on_entry, context) ? checked(FindNextFileW(search, &data))
                                                     : ERROR_NOT_ENOUGH_MEMORY;
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    free(path);
    free(pattern);
    /* The root of an empty drive has no entry at all. */
    return error == ERROR_NO_MORE_FILES || error == ERROR_FILE_NOT_FOUND ? 0 : error;
}

unsigned os_core_count(void)
{
    SYSTEM_INFO machine;
    GetSystemInfo(&machine);
    return machine.dwNumberOfProcessors;
}
