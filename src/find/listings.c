#include "find/listings.h"

#include <pthread.h>

#include "base/names.h"

typedef struct folder *owned_folder;

struct m2d_listings {
    pthread_mutex_t lock;
    struct names prefixes;
    ARRAY(owned_folder) folders; /* for each prefix; NULL until it has been listed */
};

m2d_listings *m2d_listings_new(void)
{
    m2d_listings *listings = array_zeroed(1, sizeof *listings);
    if (listings)
        pthread_mutex_init(&listings->lock, NULL);
    return listings;
}

static void release(struct folder *folder)
{
    if (folder)
        folder_free(folder);
    free(folder);
}

void m2d_listings_free(m2d_listings *listings)
{
    if (!listings)
        return;
    FOR_EACH (owned_folder, folder, listings->folders)
        release(*folder);
    free(listings->folders.items);
    names_free(&listings->prefixes);
    pthread_mutex_destroy(&listings->lock);
    free(listings);
}

static const struct folder *list_once(m2d_listings *listings, struct text prefix)
{
    uint32_t number =
        ARRAY_RESERVE(listings->folders, 1) ? names_add(&listings->prefixes, prefix) : NONE;
    if (number == NONE)
        return NULL;
    if (number == listings->folders.count)
        listings->folders.items[listings->folders.count++] = NULL;
    if (listings->folders.items[number])
        return listings->folders.items[number];
    struct folder *folder = array_zeroed(1, sizeof *folder);
    if (folder && folder_list(folder, prefix))
        return listings->folders.items[number] = folder;
    release(folder);
    return NULL;
}

const struct folder *listing_around(m2d_listings *listings, const char *path)
{
    pthread_mutex_lock(&listings->lock);
    const struct folder *folder = list_once(listings, path_folder(path));
    pthread_mutex_unlock(&listings->lock);
    return folder;
}
