/* What the examples that read and write files share. PROGRAM is the example's name. */
#ifndef EXAMPLES_FILES_H
#define EXAMPLES_FILES_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#ifdef _WIN32
#include <windows.h>
#endif

static inline void fail(const char *what, const char *name, const char *why) {
    fprintf(stderr, PROGRAM ": cannot %s %s: %s\n", what, name, why);
    exit(1);
}

static inline void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) fail("hold", "the data", "out of memory");
    return memory;
}

static inline int same_file(const char *a, const char *b) {
#ifdef _WIN32
    /* There `stat` gives no file a number, but a file that is held for reading cannot be written. */
    HANDLE held = CreateFileA(a, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    HANDLE other = CreateFileA(b, GENERIC_WRITE, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    int same = other == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION;
    CloseHandle(held);
    CloseHandle(other);
    return same;
#else
    struct stat one, other;
    return !stat(a, &one) && !stat(b, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
#endif
}

#endif
