#include "model/model.h"
#include "random_build.h"
#include "suites.h"

static void start_model(struct model *model)
{
    *model = (struct model){
        .layout = {.count = 1, .items = {{.rva = 0x1000, .size = 0x1000, .flags = SECTION_CODE}}}};
    model_add_unit(model, text_of("A"), LANGUAGE_PASCAL);
    model_add_unit(model, text_of("B"), LANGUAGE_PASCAL);
    names_add(&model->files, text_of("a.pas"));
}

START_TEST(routines_end_at_the_next_public_or_with_their_range)
{
    struct model model;
    struct dropped dropped = {0};
    start_model(&model);
    model_add_range(&model, 1, 0x1100, 0x5000);
    model_add_range(&model, 0, 0x1000, 0x180);
    model_add_routine(&model, 0x1100, 0, text_of("last"));
    model_add_routine(&model, 0x1080, 0, text_of("clipped"));
    model_add_routine(&model, 0x1040, 0, text_of(""));
    model_add_routine(&model, 0x1010, 0x99, text_of("overrunning"));
    model_add_routine(&model, 0x1000, 4, text_of("sized"));
    model_add_routine(&model, 0x3000, 4, text_of("outside"));
    ck_assert(model_finish(&model, &dropped));
    static const uint32_t sizes[] = {4, 0x30, 0x80, 0xF00};
    ck_assert_uint_eq(model.routines.count, COUNT_OF(sizes));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        ck_assert_uint_eq(model.routines.items[i].size, sizes[i]);
    ck_assert_ptr_null(model_routine_at(&model, 0x1040));
    ck_assert_uint_eq(dropped.symbols, 1);
    model_free(&model);
}
END_TEST

/* Whatever their order, each row is found at its address, and the model keeps its promises. */
START_TEST(lines_in_any_order_reach_their_routines)
{
    struct model model;
    struct dropped dropped = {0};
    uint64_t seed = (uint64_t)_i;
    start_model(&model);
    model_add_range(&model, 0, 0x1000, 0x1000);
    for (int i = 0; i < 60; i++)
        model_add_routine(&model, 0x1000 + random_below(&seed, 0x1000), random_below(&seed, 40),
                          text_of(i % 5 ? "r" : ""));
    uint32_t rvas[500];
    for (size_t i = 0; i < COUNT_OF(rvas); i++) {
        rvas[i] = i && random_below(&seed, 4) ? MIN(rvas[i - 1] + random_below(&seed, 9), 0x1FFF)
                                              : 0x1000 + random_below(&seed, 0x1000);
        REQUIRE(line_table_add(&model.lines, (struct line){rvas[i], rvas[i], 0}));
    }
    ck_assert(model_finish(&model, &dropped));
    for (size_t i = 0; i < COUNT_OF(rvas); i++) {
        const struct routine *routine = model_routine_at(&model, rvas[i]);
        REQUIRE(routine && model_line_at(&model, routine, rvas[i]).number == rvas[i]);
    }
    uint32_t reached = 0;
    FOR_EACH (const struct routine, routine, model.routines) {
        REQUIRE(routine->start >= reached && routine->size && routine->name.size);
        reached = routine->start;
        FOR_EACH (const struct line_row, line, lines_of(&model, routine)) {
            REQUIRE(line->rva >= reached && line->rva < routine_end(routine));
            reached = line->rva + 1;
        }
        reached = routine_end(routine);
    }
    model_free(&model);
}
END_TEST

/* One routine, with a local whose type is a pointer to a type of the given name. */
static void add_typed_routine(struct model *model, uint32_t start, const char *type_name)
{
    model_add_range(model, 0, start, 0x10);
    model_add_routine(model, start, 0x10, text_of("routine"));
    uint32_t target = types_add(
        &model->types, (struct type){.kind = TYPE_SIGNED, .size = 4, .name = text_of(type_name)});
    uint32_t pointer = types_add(
        &model->types,
        (struct type){.kind = TYPE_POINTER, .size = 4, .target = target, .name = text_of("")});
    uint32_t scope =
        scopes_add(&model->scopes, (struct scope){.kind = SCOPE_ROUTINE, .name = text_of("")});
    model->routines.items[model->routines.count - 1].scope = scope;
    scopes_add_local(&model->scopes,
                     (struct local){.scope = scope, .type = pointer, .name = text_of("local")});
    scopes_add_location(&model->scopes,
                        (struct location){0, UINT32_MAX, LOCATION_MEMORY, X86_EBP, .value = start});
}

START_TEST(types_and_scopes_are_carried_from_one_model_to_another)
{
    static const char *const names[] = {"First", "Second"};
    struct model models[2];
    struct dropped dropped = {0};
    for (uint32_t i = 0; i < 2; i++) {
        start_model(&models[i]);
        add_typed_routine(&models[i], 0x1000 + 0x100 * i, names[i]);
        ck_assert(!_i || model_finish(&models[i], &dropped));
    }
    ck_assert(_i ? model_merge(models, models + 1)
                 : model_append(models, models + 1) && model_finish(models, &dropped));
    model_free(models + 1);
    for (uint32_t i = 0; i < 2; i++) {
        const struct scope *scope = scope_of(models, model_routine_at(models, 0x1000 + 0x100 * i));
        const struct local *local = locals_of(&models->scopes, scope).items;
        // NOLINTNEXTLINE(*NullDereference): each scope has a local
        uint32_t target = type_numbered(&models->types, local->type)->target;
        ck_assert_str_eq(type_numbered(&models->types, target)->name.at, names[i]);
        // NOLINTNEXTLINE(*NullDereference): each local has a place
        ck_assert_int_eq(locations_of(&models->scopes, local).items->value, 0x1000 + 0x100 * i);
    }
    model_free(models);
}
END_TEST

void add_model_tests(TCase *tests)
{
    tcase_add_loop_test(tests, types_and_scopes_are_carried_from_one_model_to_another, 0, 2);
    tcase_add_test(tests, routines_end_at_the_next_public_or_with_their_range);
    tcase_add_loop_test(tests, lines_in_any_order_reach_their_routines, 0, 20);
}
