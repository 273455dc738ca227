/* Makes the stand-in host's allocator count its calls, and misalign small blocks as Fluent Bit's jemalloc may:
 * sizes of 17 to 24, 33 to 40 and 49 to 56 bytes get 8-byte alignment and no more. Needs glibc. */
#include <stdint.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

extern size_t allocations;

static size_t shift_of(void *block) { return (uintptr_t)block % 16; }

void *malloc(size_t size) {
    size_t shift = size > 16 && size <= 56 && (size - 1) % 16 < 8 ? 8 : 0;
    char *block = __libc_malloc(size + shift);
    allocations++;
    return block ? block + shift : NULL;
}

void *realloc(void *block, size_t size) {
    size_t shift = shift_of(block);
    char *moved = __libc_realloc((char *)block - shift, size + shift);
    allocations++;
    return moved ? moved + shift : NULL;
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    allocations++;
    return (*block = __libc_memalign(alignment, size)) ? 0 : 12;
}

void free(void *block) { __libc_free((char *)block - shift_of(block)); }
