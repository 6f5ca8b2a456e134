/* libelf does not build for Windows. */
#include "write/elf.h"

bool elf_write(const struct model *model, struct digest guid, const struct pe_image *code,
               const struct layout *placed, struct staged *staged, m2d_report *report)
{
    (void)model;
    (void)guid;
    (void)code;
    (void)placed;
    return FAIL(report, staged->path,
                "the Windows build writes no ELF files\nUse the Linux build, where the tools that "
                "read them run.");
}
