/* libelf does not build for Windows, so the options are refused before anything is written. */
#include "write/outputs.h"

const struct output_kind ELF_OUTPUT = {
    .option = "elf",
    .key = "elf",
    .extension = ".elf",
    .option_at = offsetof(m2d_options, elf),
    .outcome_at = offsetof(m2d_outcome, elf),
};
