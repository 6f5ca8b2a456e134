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
        REQUIRE(ARRAY_PUSH(model.lines, (struct line){rvas[i], rvas[i], 0}));
    }
    ck_assert(model_finish(&model, &dropped));
    for (size_t i = 0; i < COUNT_OF(rvas); i++) {
        const struct routine *routine = model_routine_at(&model, rvas[i]);
        REQUIRE(routine && model_line_at(&model, routine, rvas[i])->number == rvas[i]);
    }
    uint32_t reached = 0;
    FOR_EACH (const struct routine, routine, model.routines) {
        REQUIRE(routine->start >= reached && routine->size && routine->name.size);
        reached = routine->start;
        FOR_EACH (const struct line, line, lines_of(&model, routine)) {
            REQUIRE(line->rva >= reached && line->rva < routine_end(routine));
            reached = line->rva + 1;
        }
        reached = routine_end(routine);
    }
    model_free(&model);
}
END_TEST

void add_model_tests(TCase *tests)
{
    tcase_add_test(tests, routines_end_at_the_next_public_or_with_their_range);
    tcase_add_loop_test(tests, lines_in_any_order_reach_their_routines, 0, 20);
}
