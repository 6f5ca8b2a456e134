#include "io/file_digest.h"

#include <stdatomic.h>

#include "base/parallel.h"

enum { BLOCK_SIZE = 128 << 10, BLOCKS_PER_TASK = 32 };

struct hashing {
    const struct view *view;
    struct digest *blocks;
    size_t block_count;
    bool sums_words;
    atomic_uint_fast64_t word_sum;
};

/* 0x10000 is 1 modulo 0xFFFF, so wider words give the same remainder in fewer steps. */
static uint64_t sum_words(uint8_t block[BLOCK_SIZE], size_t size)
{
    uint64_t sum = 0;
    memset(block + size, 0, BLOCK_SIZE - size);
    for (size_t at = 0; at < BLOCK_SIZE; at += 4)
        sum += load32(block + at);
    return sum % 0xFFFF;
}

static bool hash_blocks(void *context, size_t task, m2d_report *report)
{
    struct hashing *hashing = context;
    _Alignas(64) uint8_t block[BLOCK_SIZE];
    size_t end = MIN((task + 1) * BLOCKS_PER_TASK, hashing->block_count);
    for (size_t i = task * BLOCKS_PER_TASK; i < end; i++) {
        uint64_t offset = (uint64_t)i * BLOCK_SIZE;
        size_t size = (size_t)MIN(hashing->view->size - offset, (uint64_t)BLOCK_SIZE);
        if (!view_read(hashing->view, offset, block, size, report))
            return false;
        hashing->blocks[i] = digest_bytes(block, size);
        if (hashing->sums_words)
            atomic_fetch_add(&hashing->word_sum, sum_words(block, size));
    }
    return true;
}

bool digest_view(const struct view *view, unsigned threads, struct digest *digest,
                 uint32_t *word_sum, m2d_report *report)
{
    size_t count = (size_t)(align_up(view->size, BLOCK_SIZE) / BLOCK_SIZE);
    size_t tasks = (size_t)(align_up(count, BLOCKS_PER_TASK) / BLOCKS_PER_TASK);
    struct hashing hashing = {view, array_new(count, sizeof *digest), count, word_sum != NULL, 0};
    bool succeeded = hashing.blocks && parallel_run(tasks, threads, hash_blocks, &hashing, report);
    if (succeeded)
        *digest = digest_bytes(hashing.blocks, count * sizeof *digest);
    if (word_sum)
        *word_sum = (uint32_t)(hashing.word_sum % 0xFFFF);
    free(hashing.blocks);
    return succeeded;
}

bool views_compare(const struct view *a, const struct view *b, bool *are_equal, m2d_report *report)
{
    struct digest first, second;
    *are_equal = false;
    if (a->size != b->size)
        return true;
    if (!digest_view(a, 1, &first, NULL, report) || !digest_view(b, 1, &second, NULL, report))
        return false;
    *are_equal = digest_equal(first, second);
    return true;
}
