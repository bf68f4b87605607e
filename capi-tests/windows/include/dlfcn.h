/* As much of dlfcn.h as the tests use. The only symbols that they look up are the library's. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define dlsym(everywhere, name) ((void *)GetProcAddress(GetModuleHandleA("clFFT.dll"), name))
