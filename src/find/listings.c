#include "find/listings.h"

#include <pthread.h>

#include "base/names.h"

/* Each part is filled when it is first asked for. */
struct listing {
    struct folder own;
    struct file_index below;
};

typedef struct listing *owned_listing;

struct m2d_listings {
    pthread_mutex_t lock;
    struct names folders;
    ARRAY(owned_listing) items; /* for each folder; NULL after a failure */
};

m2d_listings *m2d_listings_new(void)
{
    m2d_listings *listings = array_zeroed(1, sizeof *listings);
    if (listings)
        pthread_mutex_init(&listings->lock, NULL);
    return listings;
}

void m2d_listings_free(m2d_listings *listings)
{
    if (!listings)
        return;
    FOR_EACH (owned_listing, listing, listings->items) {
        if (*listing) {
            folder_free(&(*listing)->own);
            file_index_free(&(*listing)->below);
        }
        free(*listing);
    }
    free(listings->items.items);
    names_free(&listings->folders);
    pthread_mutex_destroy(&listings->lock);
    free(listings);
}

static struct listing *listing_of(m2d_listings *listings, struct text folder)
{
    uint32_t number =
        ARRAY_RESERVE(listings->items, 1) ? names_add(&listings->folders, folder) : NONE;
    if (number == NONE)
        return NULL;
    if (number == listings->items.count)
        listings->items.items[listings->items.count++] = NULL;
    owned_listing *listing = &listings->items.items[number];
    return *listing ? *listing : (*listing = array_zeroed(1, sizeof **listing));
}

const struct folder *listing_around(m2d_listings *listings, const char *path)
{
    pthread_mutex_lock(&listings->lock);
    struct listing *listing = listing_of(listings, path_folder(path));
    bool is_listed =
        listing && (listing->own.prefix || folder_list(&listing->own, path_folder(path)));
    if (listing && !is_listed)
        folder_free(&listing->own);
    pthread_mutex_unlock(&listings->lock);
    return is_listed ? &listing->own : NULL;
}

const struct file_index *listing_below(m2d_listings *listings, const char *root)
{
    pthread_mutex_lock(&listings->lock);
    struct listing *listing = listing_of(listings, text_of(root));
    bool is_listed =
        listing && (listing->below.root_count || file_index_add(&listing->below, root));
    if (listing && !is_listed)
        file_index_free(&listing->below);
    pthread_mutex_unlock(&listings->lock);
    return is_listed ? &listing->below : NULL;
}
