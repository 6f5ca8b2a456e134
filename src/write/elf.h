/* An ELF side file, for Linux tools that look at a program under Wine: its code, symbols and DWARF.
 */
#ifndef WRITE_ELF_H
#define WRITE_ELF_H

#include "io/staged.h"
#include "model/model.h"
#include "pe/image.h"

/* The file starts with the ELF header, and has this mark right behind the largest one. */
#define ELF_OWN_MARK "map2dwarf"
enum { ELF_OWN_MARK_AT = 64 };

/* `code` holds the image's bytes, and may be NULL. `placed` says where they lie in the image's
 * file. */
bool elf_write(const struct model *model, struct digest guid, const struct pe_image *code,
               const struct layout *placed, struct staged *staged, m2d_report *report);

#endif
