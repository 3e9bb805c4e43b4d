/* Rust's standard library refers to this function, which glibc has only since 2.30. */
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("hidden"))) pid_t gettid(void) { return syscall(SYS_gettid); }
