/* glibc keeps freed blocks that lie below one in use, or in another thread's arena. */
#include <stdlib.h>

#if defined(__GLIBC__)
#include <malloc.h>
static inline void sd_release_heap(void) { malloc_trim(0); }
#else
static inline void sd_release_heap(void) {}
#endif
