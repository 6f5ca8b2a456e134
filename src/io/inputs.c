#include "io/inputs.h"

const struct view *inputs_open(struct inputs *inputs, const char *path, m2d_report *report)
{
    FOR_EACH (owned_input, known, *inputs)
        if (strcmp((*known)->path, path) == 0)
            return &(*known)->file;
    size_t path_size = strlen(path) + 1;
    struct input *input =
        ARRAY_RESERVE(*inputs, 1) ? array_new(sizeof *input + path_size, 1) : NULL;
    if (!input)
        return NULL;
    memcpy(input->path, path, path_size);
    if (!view_open(&input->file, input->path, &input->status, report)) {
        free(input);
        return NULL;
    }
    inputs->items[inputs->count++] = input;
    return &input->file;
}

const struct view *inputs_at(const struct inputs *inputs, const char *path)
{
    struct os_status status;
    if (os_stat(path, &status))
        return NULL;
    FOR_EACH (owned_input, input, *inputs)
        if (status.size == (*input)->status.size && is_same_file(path, (*input)->path))
            return &(*input)->file;
    return NULL;
}

bool inputs_check_unchanged(const struct inputs *inputs, m2d_report *report)
{
    FOR_EACH (owned_input, input, *inputs) {
        struct os_status now, then = (*input)->status;
        if (os_stat((*input)->path, &now) || now.birth != then.birth || now.size != then.size ||
            now.modified != then.modified)
            return FAIL(report, (*input)->path,
                        "another program changed it meanwhile, so nothing was written\n"
                        "Wait until the build has finished, then try again.");
    }
    return true;
}

void inputs_close(struct inputs *inputs)
{
    FOR_EACH (owned_input, input, *inputs)
        view_close(&(*input)->file);
}

void inputs_free(struct inputs *inputs)
{
    inputs_close(inputs);
    FOR_EACH (owned_input, input, *inputs)
        free(*input);
    free(inputs->items);
    *inputs = (struct inputs){0};
}
