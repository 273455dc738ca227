//! The global allocator: the host's `malloc`, with no assumption beyond 8-byte alignment.
//!
//! Official Fluent Bit builds bundle a jemalloc that aligns small blocks to 8 bytes, where Rust's own allocator
//! counts on 16. And since all memory is `malloc`'s, the host can `free` an output buffer that we hand it uncopied.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::ptr::null_mut;

const MALLOC_ALIGNMENT: usize = 8;

struct HostAllocator;

#[global_allocator]
static ALLOCATOR: HostAllocator = HostAllocator;

/// A block smaller than its alignment is only as aligned as it is large.
fn is_plain(align: usize, size: usize) -> bool {
    align <= MALLOC_ALIGNMENT && align <= size
}

// SAFETY: every block comes from the C allocator with at least the size and alignment asked for, and returns to it.
unsafe impl GlobalAlloc for HostAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_plain(layout.align(), layout.size()) {
            // SAFETY: `malloc` has no preconditions.
            return unsafe { libc::malloc(layout.size()) }.cast();
        }
        let mut block = null_mut();
        // SAFETY: the alignment is a power of two and a multiple of a pointer's size.
        let status = unsafe { libc::posix_memalign(&mut block, layout.align().max(MALLOC_ALIGNMENT), layout.size()) };
        if status == 0 { block.cast() } else { null_mut() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller promises that the block is ours.
        unsafe { libc::free(block.cast()) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if is_plain(layout.align(), size) {
            // SAFETY: the caller promises that the block is ours.
            return unsafe { libc::realloc(block.cast(), size) }.cast();
        }
        // SAFETY: the caller promises a valid new layout, and an old block that is ours with `layout`'s size.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// Gives a buffer to C, which releases it with `free`. An empty one is a null pointer.
pub fn hand_over(buffer: Vec<u8>) -> (*mut c_void, usize) {
    if buffer.is_empty() {
        return (null_mut(), 0);
    }
    let bytes = buffer.leak();
    (bytes.as_mut_ptr().cast(), bytes.len())
}
