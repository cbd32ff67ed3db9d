/* Preloaded into skillgate, it answers the question for Landlock's version with TEST_LANDLOCK.
   skillgate then asks the kernel only for the rights that this version has. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

enum { CREATE_RULESET = 444, ASK_VERSION = 1 };

long syscall(long number, long a, long b, long c, long d, long e, long f) {
    static long (*real)(long, ...);
    if (!real) real = dlsym(RTLD_NEXT, "syscall");
    if (number == CREATE_RULESET && (int)c == ASK_VERSION) return atol(getenv("TEST_LANDLOCK"));
    return real(number, a, b, c, d, e, f);
}
